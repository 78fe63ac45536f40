import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { RepriseError } from "../../src/index.ts";
import { all, worlds } from "../support/world.ts";

const newWorld = worlds();
const MODES = ["default", "plan"];

describe("a start that fails", () => {
  test("on a mode that the agent did not advertise deletes the new provider session and leaves no process", async () => {
    const world = newWorld();
    const agent = world.agent("a", { modes: MODES });
    const runtime = await world.runtime();

    const error = await runtime.start({ agent: "a", cwd: world.cwd, mode: "yolo" }).catch((thrown) => thrown);

    expect(error).toBeInstanceOf(RepriseError);
    expect(error).toMatchObject({ code: "initial-config", cleanupStatus: "succeeded" });
    expect(error.cleanupError).toBeUndefined();
    expect(error.message).toMatch(/yolo.*default.*plan/);
    expect(agent.received("session/delete").map(({ params }) => params.sessionId)).toEqual([
      error.providerSessionId,
    ]);
    expect(agent.alive()).toEqual([]);
  });

  test("keeps its first error when the clean-up fails too", async () => {
    const world = newWorld();
    world.agent("a", { modes: MODES, methods: { delete: { error: { message: "disk on fire" } } } });
    const runtime = await world.runtime();

    await expect(runtime.start({ agent: "a", cwd: world.cwd, mode: "yolo" })).rejects.toMatchObject({
      code: "initial-config",
      cleanupStatus: "failed",
      cleanupError: expect.stringContaining("disk on fire"),
    });
  });

  test("never deletes an existing session, whether or not its creator is still open", async () => {
    const world = newWorld();
    const agent = world.agent("a", {
      modes: MODES,
      methods: { close: { error: { message: "will not close" } } },
    });
    const [creator, other] = [await world.runtime(), await world.runtime()];
    const session = await creator.start({ agent: "a", cwd: world.cwd });
    const { providerSessionId } = await session.prompt("one").result();
    const refusal = { code: "initial-config", providerSessionId, cleanupStatus: "not_attempted" };

    await expect(other.resume(session.id, { mode: "yolo" })).rejects.toMatchObject(refusal);
    await expect(
      other.start({ agent: "a", cwd: world.cwd, providerSessionId, mode: "yolo" }),
    ).rejects.toMatchObject(refusal);
    await creator.dispose();
    await expect(other.resume(session.id, { mode: "yolo" })).rejects.toMatchObject({
      ...refusal,
      cleanupError: expect.stringContaining("will not close"),
    });

    expect(agent.received("session/delete")).toEqual([]);
    expect(await (await other.resume(session.id)).prompt("two").result()).toMatchObject({
      status: "completed",
      providerSessionId,
    });
  });

  test("sends no prompt, closes a session that it cannot delete, and lets the next resume work", async () => {
    const world = newWorld();
    const methods = { "session/set_model": { error: { message: "no such model" } } };
    const agent = world.agent("a", { capabilities: { delete: false }, methods });
    const runtime = await world.runtime();
    const session = await runtime.start({ agent: "a", cwd: world.cwd, model: "huge", lazy: true });

    const failed = await session.prompt("one").result();

    expect(failed).toMatchObject({
      status: "failed",
      error: { code: "initial-config" },
      providerSessionId: expect.any(String),
    });
    expect(agent.methods()).toEqual(["initialize", "session/new", "session/set_model", "session/close"]);
    expect(await session.prompt("two").result()).toMatchObject({
      status: "completed",
      providerSessionId: failed.providerSessionId,
    });
  });

  test("holds what is queued, rather than failing it one prompt after another", async () => {
    const world = newWorld();
    const agent = world.agent("a", { onStart: [{ gate: "die" }, { stderr: "no licence" }, { exit: 3 }] });
    const session = await (await world.runtime()).start({ agent: "a", cwd: world.cwd, lazy: true });
    const first = session.prompt("one");
    await session.inbox.add("two");

    agent.openGate("die");

    expect((await first.result()).error).toMatchObject({
      code: "agent-exited",
      exitCode: 3,
      stderr: "no licence",
    });
    expect(await session.inbox.list()).toMatchObject({ paused: true, items: [{ input: "two" }] });
  });

  test.each([
    ["0.3.9", "0.3.9"],
    [null, "no version"],
    ["", '""'],
    ["abc", "abc"],
    ["0.3", "0.3"],
  ])("on version %j, below 0.3.10, makes no provider session", async (version, named) => {
    const world = newWorld();
    const agent = world.agent("a", { version }, { minVersion: "0.3.10" });

    const error = await (await world.runtime())
      .start({ agent: "a", cwd: world.cwd })
      .catch((thrown) => thrown);

    expect(error.code).toBe("agent-version");
    expect(error.message).toContain("0.3.10");
    expect(error.message.replace("0.3.10", "")).toContain(named);
    expect(agent.methods()).toEqual(["initialize"]);
    expect(agent.alive()).toEqual([]);
  });

  test("for want of a login says so, with what the agent said", async () => {
    const world = newWorld();
    world.agent("refuses", { methods: { new: { error: { code: -32000, message: "Please run /login" } } } });
    const onStart = [{ stdout: "Open the browser to sign in\n" }, { gate: "never" }];
    const waits = world.agent("waits", { onStart }, { requestTimeoutMs: 3000 });
    const runtime = await world.runtime();

    await expect(runtime.start({ agent: "refuses", cwd: world.cwd })).rejects.toMatchObject({
      code: "auth-required",
      message: expect.stringContaining("Please run /login"),
    });
    await expect(runtime.start({ agent: "waits", cwd: world.cwd })).rejects.toMatchObject({
      code: "agent-timeout",
      message: expect.stringContaining("Open the browser to sign in"),
    });
    expect(waits.alive()).toEqual([]);
  });
});

test.each(["0.3.10", "0.3.11", "1.0.0"])("version %s meets a minVersion of 0.3.10", async (version) => {
  const world = newWorld();
  world.agent("a", { version }, { minVersion: "0.3.10" });
  const session = await (await world.runtime()).start({ agent: "a", cwd: world.cwd });
  expect((await session.prompt("hi").result()).status).toBe("completed");
});

test("bad input is refused with its cause, and stores nothing", async () => {
  const world = newWorld();
  const agent = world.agent("a");
  const runtime = await world.runtime({ agents: { ...world.agents, gone: { command: "no-such-program" } } });
  const refusals = [
    [{ agent: "cluade" }, "agent-not-found", "claude"],
    [{ agent: "gone" }, "agent-not-found", "no-such-program"],
    [{ agent: "a", cwd: join(world.cwd, "missing") }, "invalid-argument", "missing does not exist"],
    [{ agent: "a", id: "a.b" }, "invalid-argument", "a.b"],
    [{ agent: "a", name: "" }, "invalid-argument", "name"],
    [{ agent: "a", approve: "some" }, "invalid-argument", "some"],
    [{ agent: "a", mcpServers: [{}] }, "invalid-argument", "mcpServers"],
  ];

  for (const [options, code, cause] of refusals) {
    await expect(runtime.start({ cwd: world.cwd, ...options })).rejects.toMatchObject({
      code,
      message: expect.stringContaining(cause),
    });
  }
  await expect(runtime.get("nobody")).rejects.toMatchObject({ code: "session-not-found" });
  expect(await runtime.cursor()).toBe("0");
  expect(agent.pids()).toEqual([]);
});

describe("a name", () => {
  test("continues its session with the same agent and folder, however the folder is spelt, and refuses another", async () => {
    const world = newWorld();
    world.agent("a");
    world.agent("b");
    const [spaced, link] = [join(world.cwd, "my project"), join(world.root, "link")];
    mkdirSync(spaced);
    symlinkSync(spaced, link);
    const runtime = await world.runtime();
    const { id } = await runtime.start({ agent: "a", cwd: spaced, name: "fix ci" });

    expect((await runtime.start({ agent: "a", cwd: link, name: "fix ci" })).id).toBe(id);
    expect((await runtime.get(id.slice(0, 20).toLowerCase())).id).toBe(id);
    for (const other of [
      { agent: "b", cwd: spaced },
      { agent: "a", cwd: world.cwd },
    ]) {
      await expect(runtime.start({ ...other, name: "fix ci" })).rejects.toMatchObject({
        code: "session-conflict",
        sessionId: id,
      });
    }
  });

  test("that several hosts start at the same moment makes one session", async () => {
    const world = newWorld();
    world.agent("a");
    const hosts = await Promise.all([1, 2, 3].map(() => world.runtime()));

    const sessions = await Promise.all(
      [...hosts, ...hosts].map((host) => host.start({ agent: "a", cwd: world.cwd, name: "one", lazy: true })),
    );

    expect(new Set(sessions.map(({ id }) => id)).size).toBe(1);
    expect(await hosts[0].list()).toHaveLength(1);
  });
});

describe("MCP settings", () => {
  const mcpServers = [
    { name: "db", type: "http", url: "http://127.0.0.1/mcp", headers: { Authorization: "hunter2" } },
  ];

  test("reach the agent, like its environment, and never the log", async () => {
    const world = newWorld();
    const agent = world.agent("a", {}, { env: { API_KEY: "swordfish" } });
    const runtime = await world.runtime();
    const session = await runtime.start({ agent: "a", cwd: world.cwd, mcpServers });
    await session.prompt("a prompt to find").result();
    await runtime.dispose();

    expect(JSON.stringify(agent.received("session/new"))).toContain("hunter2");
    const files = readdirSync(world.nats.directory, { recursive: true }).map((file) =>
      join(world.nats.directory, file),
    );
    const stored = files
      .filter((file) => file.endsWith(".blk"))
      .map((file) => readFileSync(file, "latin1"))
      .join();
    expect(stored).toContain("a prompt to find");
    expect(stored).not.toMatch(/hunter2|swordfish/);
    const folder = join(world.home, `secrets-${world.namespace}`);
    expect(readdirSync(folder).map((file) => statSync(join(folder, file)).mode & 0o777)).toEqual([0o600]);
  });

  test("can be given again by several callers at once", async () => {
    const world = newWorld();
    world.agent("a");
    const runtime = await world.runtime();
    const start = () => runtime.start({ agent: "a", cwd: world.cwd, name: "s", mcpServers, lazy: true });
    const { id } = await start();

    const again = await Promise.all(Array.from({ length: 8 }, start));

    expect(again.map((session) => session.id)).toEqual(Array(8).fill(id));
    expect(readdirSync(join(world.home, `secrets-${world.namespace}`))).toHaveLength(1);
  });

  test("that are gone fail the resume, which says so, and go when their session does", async () => {
    const world = newWorld();
    world.agent("a");
    const runtime = await world.runtime();
    const options = { agent: "a", cwd: world.cwd, name: "s", mcpServers };
    const session = await runtime.start(options);
    await session.close();
    const folder = join(world.home, `secrets-${world.namespace}`);
    rmSync(folder, { recursive: true });

    await expect(runtime.resume("s")).rejects.toMatchObject({
      code: "secret-unavailable",
      message: expect.stringContaining("fork"),
    });
    await runtime.start(options);
    expect(existsSync(folder)).toBe(true);
    await session.delete();
    expect(readdirSync(folder)).toEqual([]);
  });
});

test("a disposed runtime refuses work and ends its watchers", async () => {
  const world = newWorld();
  world.agent("a");
  const runtime = await world.runtime();
  const session = await runtime.start({ agent: "a", cwd: world.cwd, lazy: true });
  const watching = all(runtime.watch());

  await runtime.dispose();

  await expect(watching).resolves.toEqual([]);
  await expect(runtime.list()).rejects.toMatchObject({ code: "disposed" });
  await expect(session.prompt("late").result()).rejects.toMatchObject({ code: "disposed" });
  await expect(session.snapshot()).rejects.toMatchObject({ code: "disposed" });
});
