import { mkdirSync, writeFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { recordedAgent } from "../../src/testing.ts";
import { all, firstOf, worlds } from "../support/world.ts";
import { exported, resealed } from "./files.ts";
import { played } from "./played.ts";

const newWorld = worlds();
const diff = { path: "/a.txt", oldText: "a\n", newText: "b\n" };
const usage = { input: 7, output: 3, costUsd: 0.5 };
const image = { type: "image" as const, mimeType: "image/png", data: "AAAA" };
const turns = [
  {
    match: "^work",
    steps: [
      { think: "hm" },
      { plan: [{ text: "edit" }] },
      { permission: { title: "Edit", diff } },
      { usage },
      { tool: { title: "ls", output: "a.txt" } },
      { say: " 🙂" },
    ],
  },
  { match: "^ask", steps: [{ question: "Which?", choices: ["red", "blue"] }] },
  { match: "^long", steps: [{ usage }, { say: "and" }, { end: "max_tokens" }] },
  { match: "^quit", steps: [{ end: "cancelled" }] },
  { match: "^fail", steps: [{ say: "so" }, { fail: { message: "The model is away." } }] },
  { match: "^stop", steps: [{ say: "so far" }, { wait: "cancel" as const }] },
  { match: "^dismiss", steps: [{ permission: { title: "rm" } }] },
  {
    match: "^steer",
    steps: [{ say: "so far" }, { wait: "steer" as const }, { wait: 20 }, { report: "echo" as const }],
  },
  { match: "^die", steps: [{ say: "last" }, { stderr: "out of memory" }, { exit: 3 }] },
];

/** What a product under test might do, the same with the agent and with its recording. */
async function use(session, prompt) {
  const turn = session.prompt(prompt, { attachments: prompt.startsWith("work") ? [image] : [] });
  const events = [];
  for await (const event of turn) {
    events.push(event);
    if (event.type === "permission" && prompt === "dismiss") await turn.cancel();
    else if (event.type === "permission")
      await turn.answer(event.requestId, event.questions ? "blue" : "allow_once");
    if (event.text === "so far")
      await (prompt === "stop" ? turn.cancel() : session.inbox.add("left", { steer: true }));
  }
  return played(events);
}

async function record(world, protocol, prompts) {
  world.agent("a", { protocol, turns });
  const runtime = await world.runtime();
  const session = await runtime.start({ agent: "a", cwd: world.cwd, approve: "ask", name: "original" });
  const events = [];
  for (const prompt of prompts) events.push(await use(session, prompt));
  const file = join(world.root, "my recording.jsonl");
  await writeFile(file, runtime.export(session.id));
  return { runtime, file, events };
}

test.each([
  [
    "acp",
    ["work", "long", "quit", "fail", "stop", "dismiss", "steer", "die", `work ${"long ".repeat(2000)}`],
  ],
  ["codex", ["work", "ask", "fail", "stop", "steer", "work"]],
])("a recording of an agent that speaks %s plays back to the same events", async (protocol, prompts) => {
  const world = newWorld();
  const { file, events } = await record(world, protocol, prompts);
  const runtime = await world.runtime({ agents: { recorded: recordedAgent(file) } });
  const session = await runtime.start({ agent: "recorded", cwd: world.cwd, approve: "ask" });
  for (const [index, prompt] of prompts.entries())
    expect(await use(session, prompt), prompt).toEqual(events[index]);
});

test("a turn that departs from the recording fails, and says how", async () => {
  const world = newWorld();
  const { runtime, file } = await record(world, "acp", ["hello\nthere", "work"]);
  const session = await runtime.start({ agent: `replay:${file}`, cwd: world.cwd, approve: "none" });
  const failure = async (prompt, attachments = []) =>
    (await session.prompt(prompt, { attachments }).result()).error?.message;

  expect(await failure("hello\nthen")).toContain(
    'Turn 1 departs from the recording: the prompt differs at line 2, column 4.\n  recorded: "hello\\nthere"\n  received: "hello\\nthen"',
  );
  expect(await failure("hello\nthere")).toBeUndefined();
  expect(await failure("work")).toContain("the attachments differ.\n  recorded: image\n  received: none");
  expect(await failure("work", [{ ...image, data: "AABB" }])).toContain("attachment 1 differs");
  expect(await failure("work", [image])).toMatch(
    /the answer to "Edit" differs.\n {2}recorded: "allow.*"\n {2}received: "reject/,
  );
  expect(await failure("more")).toContain("it has only 2 turns");
});

test("a relative path holds in another folder, and a new process carries on at the next turn", async () => {
  const world = newWorld();
  const { runtime, file } = await record(world, "acp", ["again", "again", "last"]);
  const cwd = join(world.cwd, "deep", "down");
  mkdirSync(cwd, { recursive: true });
  const session = await runtime.start({ agent: `replay:${relative(process.cwd(), file)}`, cwd });
  await session.prompt("again").result();
  await session.prompt("again").result();
  await runtime.dispose();

  const later = await (await world.runtime()).get(session.id);
  expect((await later.snapshot()).agent).toBe(`replay:${file}`);
  expect(await later.prompt("last").result()).toMatchObject({ status: "completed", output: "echo: last" });
});

test("a pause of an hour is kept at recorded speed, and left out otherwise", async () => {
  const world = newWorld();
  const { runtime, file } = await record(world, "acp", ["work"]);
  const slow = resealed(await exported(runtime, "original"), (_, records) => {
    for (const record of records.slice(records.findIndex(({ type }) => type === "plan")))
      record.at += 3_600_000;
  });
  writeFileSync(file, slow);
  const play = async (spelling) =>
    (await runtime.start({ agent: `replay:${spelling}`, cwd: world.cwd, approve: "all" })).prompt("work", {
      attachments: [image],
    });

  const paced = await play(`${file}@1x`);
  await firstOf(paced, "thought");
  expect(await (await play(file)).result()).toMatchObject({ status: "completed" });
  await paced.cancel();
  expect(await paced.result()).toMatchObject({ status: "aborted", stopReason: "cancelled" });
  expect((await all(paced)).map(({ type }) => type)).not.toContain("plan");
});

test("a file that is no recording fails the start, with the cause", async () => {
  const world = newWorld();
  const runtime = await world.runtime();
  const file = join(world.root, "notes.txt");
  writeFileSync(file, "hello");
  await expect(runtime.start({ agent: `replay:${file}`, cwd: world.cwd })).rejects.toThrow(
    /not a Reprise export/,
  );
  for (const agent of ["replay:", `replay:${file}@0x`])
    await expect(runtime.start({ agent, cwd: world.cwd })).rejects.toMatchObject({
      code: "invalid-argument",
    });
});
