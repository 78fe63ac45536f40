import { expect, test } from "vitest";
import { worlds } from "../support/world.ts";

const newWorld = worlds();
const TURNS = [{ match: "recall$", steps: [{ report: "recall" }] }];

async function parentOf(script = {}) {
  const world = newWorld();
  const agent = world.agent("a", { turns: TURNS, ...script });
  const other = world.agent("b", { turns: TURNS, protocol: "codex" });
  const runtime = await world.runtime();
  const parent = await runtime.start({ agent: "a", cwd: world.cwd, name: "parent" });
  const revisions = [];
  for (const fruit of ["apple", "banana", "cherry"])
    revisions.push((await parent.prompt(fruit).result()).revision);
  return { agent, other, runtime, parent, revisions };
}

/** The scripted agent recalls earlier prompts only, and a transcript comes with the first. */
async function recall(session) {
  await session.prompt("hello").result();
  return (await session.prompt("recall").result()).output;
}

test.each(["acp", "codex"])("a fork at the head is the agent's own copy, over %s", async (protocol) => {
  const { parent } = await parentOf({ protocol });
  const before = await parent.snapshot();

  const fork = await parent.fork({ name: "child" });

  expect(await recall(fork)).toBe('recall: ["apple","banana","cherry","hello"]');
  expect(await fork.snapshot()).toMatchObject({
    name: "child",
    origin: { sessionId: parent.id, revision: before.revision, method: "provider", omitted: [] },
    turns: [{ prompt: "apple", inherited: true }, {}, {}, { prompt: "hello" }, { prompt: "recall" }],
  });
  expect(await parent.snapshot()).toEqual(before);
});

test("a fork at an earlier revision, to another agent, knows what came before and nothing after", async () => {
  const { parent, revisions } = await parentOf();

  const fork = await parent.fork({ revision: revisions[1], agent: "b" });

  const recalled = await recall(fork);
  expect(recalled).toMatch(/apple.*banana/s);
  expect(recalled).not.toContain("cherry");
  expect(await fork.snapshot()).toMatchObject({
    agent: "b",
    origin: { method: "transcript", revision: revisions[1] },
  });
});

test("the transcript is handed over once, within its budget, and says what it left out", async () => {
  const { other, parent } = await parentOf();

  const fork = await parent.fork({ agent: "b", transcriptBudget: 80 });
  await fork.prompt("first").result();
  await fork.prompt("second").result();

  const [first, second] = other.prompts();
  expect(first).toMatch(/banana.*cherry.*first$/s);
  expect(first).not.toContain("apple");
  expect(second).toBe("second");
  expect((await fork.snapshot()).origin.omitted).toEqual(["The first 1 of 3 turns, to fit 80 characters."]);
});

test("a fork stays whole when its parent is deleted, and can be forked in turn", async () => {
  const { parent, revisions } = await parentOf();
  const fork = await parent.fork({ revision: revisions[1] });

  await parent.delete();

  expect((await fork.snapshot()).turns.map(({ output }) => output)).toEqual(["echo: apple", "echo: banana"]);
  expect(await recall(await fork.fork())).toContain("banana");
  expect(await recall(fork)).toContain("banana");
});

test("a copy that the agent fails to make becomes a transcript, and the origin says so", async () => {
  const { parent } = await parentOf({ methods: { fork: { error: { message: "no" } } } });

  const fork = await parent.fork();

  expect((await fork.snapshot()).origin.method).toBe("transcript");
  expect(await recall(fork)).toContain("cherry");
});

test("a fork that cannot be made gets a typed error, and leaves no session and no process", async () => {
  const { agent, runtime, parent } = await parentOf({ modes: ["default"] });
  const before = await parent.snapshot();
  const refusals = [
    [{ revision: 9999 }, "revision-not-found"],
    [{ agent: "nobody" }, "agent-not-found"],
    [{ name: "parent" }, "session-conflict"],
    [{ mode: "yolo" }, "initial-config"],
  ];

  for (const [options, code] of refusals) await expect(parent.fork(options)).rejects.toMatchObject({ code });

  expect(await runtime.list()).toHaveLength(1);
  expect(await parent.snapshot()).toEqual(before);
  expect(agent.alive()).toHaveLength(1);
});
