import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { played } from "../archive/played.ts";
import { all, worlds } from "../support/world.ts";

const newWorld = worlds();
const PROMPTS = ["hello 🙂", "RUN touch a.txt", "FAIL", "RECALL"];

async function converse(runtime, agent, cwd) {
  const session = await runtime.start({ agent, cwd, approve: "all" });
  const turns = [];
  for (const prompt of PROMPTS) turns.push(played(await all(session.prompt(prompt))));
  await session.close();
  return { id: session.id, turns };
}

test.each(["claude", "codex", "gemini", "opencode"])(
  "a recording of %s imports, and plays back to the same events",
  async (agent) => {
    const [world, elsewhere] = [newWorld(), newWorld()];
    const runtime = await world.runtime();
    const real = await converse(runtime, agent, world.cwd);
    expect(real.turns[1].map(({ type }) => type)).toEqual(
      expect.arrayContaining(["tool", "permission", "answered"]),
    );
    const file = join(world.root, "recording.jsonl");
    await writeFile(file, runtime.export(real.id));

    const other = await elsewhere.runtime();
    const imported = await (await other.import(runtime.export(real.id))).snapshot();
    expect(imported).toEqual({ ...(await runtime.snapshot(real.id)), cursor: imported.cursor });
    expect((await converse(other, `replay:${file}`, elsewhere.cwd)).turns).toEqual(real.turns);
  },
);
