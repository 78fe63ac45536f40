import { expect, test } from "vitest";
import { cliIn } from "../support/cli.ts";
import { worlds } from "../support/world.ts";

const newWorld = worlds();

test.each(["codex", "claude"])(
  "a side beside the real %s's slow turn sees the history and leaves no trace",
  async (agent) => {
    const cli = cliIn(newWorld());
    await cli.json("run", agent, "-s", "s", "the word is marzipan");
    const parent = cli.start(["send", "s", "SLOW 3000"]);
    await parent.prints("chunk1");

    expect((await cli.json("side", "s", "RECALL, and think of nougat")).output).toMatch(
      /^recall: .*marzipan/s,
    );
    expect(await cli.json("replay", "s")).toMatchObject({ phase: "executing" });
    await cli.json("cancel", "s");
    expect((await parent.ended).code).toBe(130);

    const { output } = await cli.json("send", "s", "RECALL");
    expect(output).toMatch(/^recall: .*marzipan/s);
    expect(output).not.toContain("nougat");
  },
);

test("a session of the real claude, forked at an earlier revision to the real codex, holds only what came before", async () => {
  const cli = cliIn(newWorld());
  const { revision } = await cli.json("run", "claude", "-s", "s", "the word is marzipan");
  await cli.json("send", "s", "the next word is nougat");

  const fork = await cli.json("fork", "s", "--at", `${revision}`, "--agent", "codex", "-s", "other");
  expect(fork).toMatchObject({ agent: "codex", origin: { revision, method: "transcript" } });
  const { output } = await cli.json("send", "other", "RECALL");
  expect(output).toMatch(/^recall: .*marzipan/s);
  expect(output).not.toContain("nougat");
});
