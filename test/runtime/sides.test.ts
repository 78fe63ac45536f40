import { describe, expect, test } from "vitest";
import { all, firstOf, worlds } from "../support/world.ts";

const newWorld = worlds();
const TURNS = [
  { match: "slow$", steps: [{ say: "working" }, { gate: "go" }, { say: " done" }] },
  { match: "recall$", steps: [{ report: "recall" }] },
  { match: "write$", steps: [{ permission: { title: "touch a" } }] },
];

async function parentOf(script = {}, entry = {}) {
  const world = newWorld();
  const agent = world.agent("a", { turns: TURNS, ...script }, entry);
  const runtime = await world.runtime();
  const parent = await runtime.start({ agent: "a", cwd: world.cwd, approve: "all" });
  await parent.prompt("the password is tangerine").result();
  return { world, agent, runtime, parent };
}

/** The scripted agent recalls earlier prompts only, and a transcript comes with the first. */
async function recall(side) {
  await side.prompt("hello").result();
  return (await side.prompt("recall").result()).output;
}

const heard = (agent) => JSON.stringify(agent.received());

describe.each([
  ["Codex's ephemeral fork", { protocol: "codex" }, { providerFork: true, ephemeral: true }],
  ["an ACP fork that is deleted afterwards", {}, { providerFork: true, ephemeral: true }],
  [
    "a fresh ACP session seeded from the log",
    { capabilities: { fork: false, delete: false } },
    { providerFork: false, ephemeral: false },
  ],
])("a side on %s", (_, script, promises) => {
  test("leaves the canonical stream as it was, and says truthfully what it is", async () => {
    const { world, agent, parent } = await parentOf(script);
    const before = await world.streamState("REPRISE");
    const offered = await parent.sideCapabilities();

    const side = await parent.side({ require: { hideInheritedTurns: true, modelBoundaryInjected: true } });
    await side.prompt("my name is Ada").result();
    const { output } = await side.prompt("recall").result();
    await side.close();

    expect(output).toMatch(/tangerine.*Ada/s);
    expect(side.capabilities).toEqual({ ...offered, ...promises, supported: true });
    expect(await world.streamState("REPRISE")).toMatchObject({
      last_seq: before.last_seq,
      messages: before.messages,
    });
    expect(agent.alive()).toHaveLength(1);
    expect(agent.received("session/delete")).toHaveLength(promises.ephemeral && !script.protocol ? 1 : 0);
  });

  test("from another host sees the history and the running prompt, and disturbs nothing", async () => {
    const { world, agent, runtime, parent } = await parentOf(script);
    const running = parent.prompt("be slow");
    await firstOf(running, "text");
    await parent.inbox.add("queued");
    const before = await parent.snapshot();

    const side = await (await (await world.runtime()).get(parent.id)).side();
    await side.prompt("a secret aside").result();
    const { output } = await side.prompt("recall").result();

    expect(output).toMatch(/tangerine.*be slow/s);
    expect(heard(agent)).toContain("inherited history ends here");
    expect(side.scope).toBe("side");
    expect((await side.snapshot()).turns.map(({ prompt }) => prompt)).toEqual(["a secret aside", "recall"]);
    expect(await runtime.list()).toHaveLength(1);
    await expect(runtime.resume(side.id)).rejects.toMatchObject({ code: "session-not-found" });
    await side.close();
    expect(await parent.snapshot()).toEqual(before);
    agent.openGate("go");
    expect((await running.result()).output).toBe("working done");
    expect((await parent.prompt("recall").result()).output).not.toContain("aside");
  });

  test("opens from what is stored without resuming the parent", async () => {
    const { agent, parent } = await parentOf(script);
    await parent.close();
    const before = await parent.snapshot();

    expect(await recall(await parent.side())).toContain("tangerine");

    expect(await parent.snapshot()).toEqual(before);
    expect(agent.methods().filter((method) => /resume|load/.test(method))).toEqual([]);
  });
});

test("a side may not change the workspace unless the caller says so", async () => {
  const { parent } = await parentOf();
  expect((await (await parent.side()).prompt("write").result()).output).toBe("denied");
  expect((await (await parent.side({ approve: "all" })).prompt("write").result()).output).toBe("allowed");
});

test("a side that cannot meet what is required is refused, and starts nothing", async () => {
  const { agent, parent } = await parentOf({ capabilities: { delete: false } }, { asksPermission: false });

  for (const require of [{ ephemeral: true }, ["readOnlyEnforced"]]) {
    await expect(parent.side({ require })).rejects.toMatchObject({ code: "side-unsupported" });
  }
  expect(agent.pids()).toHaveLength(1);
});

test("a fork that the agent fails to make falls back to the log, unless the caller required it", async () => {
  const { agent, parent } = await parentOf({
    protocol: "codex",
    methods: { fork: { error: { message: "no" } } },
  });

  await expect(parent.side({ require: ["providerFork"] })).rejects.toMatchObject({
    code: "side-unsupported",
  });
  expect(agent.alive()).toHaveLength(1);

  const side = await parent.side();
  expect(side.capabilities.providerFork).toBe(false);
  expect(await recall(side)).toContain("tangerine");
});

test("the same request gives the same side, from any host, and another request for its id conflicts", async () => {
  const { world, agent, parent } = await parentOf();
  const remote = await (await world.runtime()).get(parent.id);

  const [first, ...repeats] = await Promise.all(
    [parent, parent, remote].map((session) => session.side({ id: "why", requestId: "r" })),
  );
  await first.prompt("one").result();

  for (const side of repeats) expect((await side.snapshot()).turns).toHaveLength(1);
  expect(agent.pids()).toHaveLength(2);
  await expect(remote.side({ id: "why", requestId: "other" })).rejects.toMatchObject({
    code: "idempotency-conflict",
  });
});

test("a request id alone gives the same side too", async () => {
  const { parent } = await parentOf();
  const [one, same, other] = await Promise.all(
    ["r", "r", "s"].map((requestId) => parent.side({ requestId })),
  );
  expect([same.id === one.id, other.id === one.id]).toEqual([true, false]);
});

test("a close during creation waits for it, and the side never becomes ready", async () => {
  const { agent, parent } = await parentOf({ methods: { fork: { before: [{ gate: "forked" }] } } });
  const opening = parent.side({ id: "why" }).catch((error) => error);
  const side = await parent.getSide("why");
  await expect.poll(agent.methods).toContain("session/fork");

  const closing = side.close();
  await expect
    .poll(async () => (await all(side.records())).some(({ event }) => event?.type === "close"))
    .toBe(true);
  agent.openGate("forked");
  await closing;

  expect(await opening).toMatchObject({ code: "side-expired" });
  expect(agent.received("session/delete")).toHaveLength(1);
  expect((await all(side.records())).map(({ state }) => state?.live)).not.toContain("ready");
  await expect(side.prompt("hello?").result()).rejects.toMatchObject({ code: "side-expired" });
  expect(agent.alive()).toHaveLength(1);
});

test("a stale handle reaches neither a session nor a later side that has its id", async () => {
  const { world, runtime, parent } = await parentOf();
  const stale = await parent.side({ id: "x" });
  await stale.prompt("old").result();
  await stale.close();
  const heirs = [
    await runtime.start({ agent: "a", cwd: world.cwd, id: "x" }),
    await parent.side({ id: "x" }),
  ];

  await expect(stale.prompt("hello?").result()).rejects.toMatchObject({ code: "side-expired" });
  await stale.close();

  for (const heir of heirs)
    expect(await heir.snapshot()).toMatchObject({ state: { live: "ready" }, turns: [] });
});
