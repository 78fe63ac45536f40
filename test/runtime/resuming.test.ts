import { describe, expect, test } from "vitest";
import { all, worlds } from "../support/world.ts";

const newWorld = worlds();
const HELD = { code: -32603, message: "Session is held by another process" };

/** The built-in `dim` entry, run against a scripted agent that can do what dim can. */
async function dimWorld(script = {}, entry = {}) {
  const world = newWorld();
  const capabilities = { resume: false, delete: false, fork: false };
  const agent = world.agent(
    "dim",
    { version: "0.3.10", capabilities, ...script },
    { retry: { delayMs: 20 }, ...entry },
  );
  const runtime = await world.runtime();
  const start = (options = {}) => runtime.start({ agent: "dim", cwd: world.cwd, lazy: true, ...options });
  return { agent, runtime, start };
}

async function stoppedAfterOneTurn(script, entry?) {
  const { agent, start } = await dimWorld(script, entry);
  const session = await start({ name: "old" });
  const { providerSessionId } = await session.prompt("one").result();
  await session.close();
  return { agent, session, providerSessionId };
}

const calls = (agent) =>
  agent
    .received()
    .map(({ method, params: { configId, value, modelId } }) =>
      [method, configId, value, modelId].filter(Boolean).join(" "),
    );

const CONFIGURED = [
  "session/set_config_option permission full-access",
  "session/set_config_option mode agent",
  "session/set_model big",
];

describe("the dim profile", () => {
  test("configures a new session in order, and loads and configures it again in a new process", async () => {
    const { agent, start } = await dimWorld({ methods: { resume: { omit: ["sessionId"] } } });
    const session = await start({ model: "big" });

    const first = await session.prompt("one").result();
    await session.close();
    const second = await session.prompt("two").result();

    expect(calls(agent)).toEqual([
      ...["initialize", "session/new", ...CONFIGURED, "session/prompt", "session/close"],
      ...["initialize", "session/load", ...CONFIGURED, "session/prompt"],
    ]);
    expect(second).toMatchObject({
      status: "completed",
      output: "echo: two",
      providerSessionId: first.providerSessionId,
    });
  });

  test("refuses a policy that cannot bind it, and warns under the default", async () => {
    const { start } = await dimWorld();
    await expect(start({ approve: "reads" })).rejects.toMatchObject({ code: "invalid-argument" });
    const session = await start();
    await expect(session.prompt("one", { approve: "none" }).result()).rejects.toMatchObject({
      code: "invalid-argument",
    });

    const types = async (options) => (await all(session.prompt("hi", options))).map(({ type }) => type);
    expect(await types({})).toContain("warning");
    expect(await types({ approve: "all" })).not.toContain("warning");
  });
});

describe("a session that the agent cannot load", () => {
  test("fails as rejected, never becomes a fresh one, and says how to go on", async () => {
    const { agent, session } = await stoppedAfterOneTurn({
      methods: { resume: { error: { code: -32002, message: "Not found" } } },
    });

    const result = await session.prompt("two").result();

    expect(result).toMatchObject({
      status: "failed",
      resumeRejected: true,
      error: { code: "resume-rejected" },
    });
    expect(result.error.message).toContain("reprise fork old");
    expect(agent.received("session/new")).toHaveLength(1);
    expect(agent.prompts()).toEqual(["one"]);
  });

  test("because another process holds it is tried four times in all", async () => {
    const { agent, session } = await stoppedAfterOneTurn({ methods: { resume: { error: HELD, times: 7 } } });

    expect(await session.prompt("two").result()).toMatchObject({ status: "failed", resumeRejected: false });
    expect(agent.received("session/load")).toHaveLength(4);

    expect(await session.prompt("three").result()).toMatchObject({ status: "completed" });
    expect(agent.received("session/load")).toHaveLength(8);
  });

  test("can be cancelled during the delay before the next try", async () => {
    const { agent, session } = await stoppedAfterOneTurn(
      { methods: { resume: { error: HELD } } },
      { retry: { delayMs: 3_600_000 } },
    );
    const turn = session.prompt("two");
    await expect
      .poll(async () => (await session.snapshot()).state)
      .toEqual({ live: { starting: "waitingToRetry" } });

    await turn.cancel();

    expect((await turn.result()).status).toBe("aborted");
    expect(agent.alive()).toEqual([]);
  });
});

test("history that a load replays, even after its reply, is neither stored again nor shown", async () => {
  const { agent, session } = await stoppedAfterOneTurn(
    { lateReplay: 1 },
    { drain: { quietMs: 200, capMs: 5000 } },
  );

  expect((await session.prompt("two").result()).output).toBe("echo: two");

  expect(agent.received("session/load")).toHaveLength(1);
  const output = (await all(session.records())).filter(
    (record) => record.kind === "output" && record.type === "text",
  );
  expect(output.map(({ text }) => text)).toEqual(["echo: one", "echo: two"]);
});

describe.each(["acp", "codex"] as const)("an agent that speaks %s and is started again", (protocol) => {
  const script = {
    protocol,
    models: ["small", "big"],
    options: { effort: ["low", "high"] },
    turns: [{ steps: [{ report: "settings" }] }],
  };

  test("has the settings that the user left it with", async () => {
    const world = newWorld();
    world.agent("a", script);
    const session = await (await world.runtime()).start({ agent: "a", cwd: world.cwd, model: "big" });
    expect(await session.configure({ config: { effort: "high" } })).toEqual({ applied: true });
    const before = (await session.prompt("settings").result()).output;

    await session.close();

    expect((await session.prompt("settings").result()).output).toBe(before);
    expect(before).toMatch(/big/);
    expect(before).toMatch(/high/);
  });

  test("is stopped when idle and resumed on demand", async () => {
    const world = newWorld();
    const agent = world.agent("a", { protocol, turns: [{ turn: 2, steps: [{ report: "recall" }] }] });
    const session = await (await world.runtime({ idleTimeout: 1 })).start({
      agent: "a",
      cwd: world.cwd,
      lazy: true,
    });
    await session.prompt("one").result();

    await expect.poll(agent.alive).toEqual([]);

    expect((await session.prompt("two").result()).output).toBe('recall: ["one"]');
  });
});

test("a mode that the agent switched to is the mode after a restart", async () => {
  const world = newWorld();
  const agent = world.agent("a", {
    modes: ["default", "plan", "edit"],
    turns: [{ turn: 1, steps: [{ mode: "edit" }] }],
  });
  const session = await (await world.runtime()).start({ agent: "a", cwd: world.cwd, mode: "plan" });
  await session.prompt("go ahead").result();
  await session.close();

  await session.prompt("again").result();

  expect(agent.received("session/set_mode").map(({ params }) => params.modeId)).toEqual(["plan", "edit"]);
});

test("a Codex thread with no turn yet has nothing to lose, and is started afresh", async () => {
  const world = newWorld();
  const agent = world.agent("a", { protocol: "codex" });
  const session = await (await world.runtime()).start({ agent: "a", cwd: world.cwd });
  await session.close();

  expect((await session.prompt("first").result()).status).toBe("completed");
  expect(agent.received("thread/start")).toHaveLength(2);
});

test("over the cap on live agents, idle ones make room and the rest wait their turn", async () => {
  const world = newWorld();
  const agent = world.agent("a", { turns: [{ match: "hold", steps: [{ say: "holding" }, { gate: "go" }] }] });
  const runtime = await world.runtime({ limits: { liveAgents: 1 } });
  const [one, two] = await Promise.all(
    [1, 2].map(() => runtime.start({ agent: "a", cwd: world.cwd, lazy: true })),
  );
  const holding = one.prompt("hold");
  await expect.poll(agent.prompts).toEqual(["hold"]);

  const waiting = two.prompt("next");
  await expect
    .poll(async () => (await all(two.records({ provider: true }))).map(({ state }) => state))
    .toEqual(["waitingForSlot"]);
  agent.openGate("go");

  expect((await Promise.all([holding.result(), waiting.result()])).map(({ status }) => status)).toEqual([
    "completed",
    "completed",
  ]);
  expect(agent.alive()).toEqual([agent.pids()[1]]);
});
