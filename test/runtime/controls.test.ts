import { describe, expect, test } from "vitest";
import { createRuntime, RepriseError } from "../../src/index.ts";
import { openJetStreamLog } from "../../src/log/jetstream/open.ts";
import { createMemoryLog, scriptedLauncher } from "../../src/testing.ts";
import { firstOf, worlds } from "../support/world.ts";

const newWorld = worlds();
const IMAGE = { type: "image", name: "red.png", mimeType: "image/png", data: "iVBORw0KGgo=" } as const;

async function sessionOf(script = {}, options = {}) {
  const world = newWorld();
  const agent = world.agent("a", script);
  const runtime = await world.runtime();
  return { world, agent, runtime, session: await runtime.start({ agent: "a", cwd: world.cwd, ...options }) };
}

test("of two answers to a request one wins, the other is told, and both can ask what became of it", async () => {
  const { world, agent, session } = await sessionOf(
    { turns: [{ steps: [{ permission: { title: "make" } }] }] },
    { approve: "ask" },
  );
  const remote = await (await world.runtime()).get(session.id);
  const turn = session.prompt("go");
  const { requestId, options } = await firstOf(turn, "permission");
  expect(await remote.request(requestId)).toEqual({ requestId, outcome: "pending" });
  await expect(remote.answer(requestId, "maybe")).rejects.toMatchObject({
    code: "invalid-argument",
    message: expect.stringContaining(options[0].id),
  });
  await expect(remote.answer("r9", "allow_once")).rejects.toMatchObject({ code: "request-not-found" });

  const answers = await Promise.allSettled([
    session.answer(requestId, options[0].id),
    remote.answer(requestId, options[0].id),
  ]);

  expect(answers.map((answer) => answer.reason?.code ?? "won").sort()).toEqual(["request-settled", "won"]);
  await turn.result();
  expect(await remote.request(requestId)).toEqual({
    requestId,
    outcome: "answered",
    by: "user",
    optionId: options[0].id,
  });
  expect(agent.received().filter(({ result }) => result)).toHaveLength(1);
});

test("a title and visibility show in the listing", async () => {
  const { runtime, session } = await sessionOf();

  await session.setTitle("Fix the build");
  await session.setVisible(false);

  expect(await runtime.list()).toEqual([]);
  expect(await runtime.list({ hidden: true })).toMatchObject([{ title: "Fix the build", visible: false }]);
});

test("settings asked for during a turn apply from the next", async () => {
  const turns = [{ turn: 1, steps: [{ say: "busy" }, { gate: "go" }] }, { steps: [{ report: "settings" }] }];
  const { agent, session } = await sessionOf({ modes: ["default", "plan"], turns });
  await firstOf(session.prompt("one"), "text");

  expect(await session.configure({ mode: "plan" })).toEqual({ applied: false });
  agent.openGate("go");

  expect((await session.prompt("two").result()).output).toContain("plan");
});

test("cancelling when nothing runs succeeds and appends nothing, also on a stopped session", async () => {
  const { world, runtime, session } = await sessionOf();
  await runtime.dispose();
  const later = await world.runtime();
  const before = await later.cursor();

  await (await later.get(session.id)).cancel();

  expect(await later.cursor()).toBe(before);
});

describe("an attachment", () => {
  test("reaches the agent", async () => {
    const { agent, session } = await sessionOf();
    const file = {
      type: "file",
      name: "notes.txt",
      uri: "file:///notes.txt",
      text: "remember the milk",
    } as const;

    await session.prompt("look", { attachments: [IMAGE, file] }).result();

    const sent = JSON.stringify(agent.received("session/prompt"));
    expect(sent).toContain(IMAGE.data);
    expect(sent).toContain(file.text);
  });

  test("that the agent cannot take is refused before it is accepted, or fails its turn if that was not known", async () => {
    const { agent, session } = await sessionOf({ capabilities: { image: false } }, { lazy: true });

    expect(await session.prompt("look", { attachments: [IMAGE] }).result()).toMatchObject({
      status: "failed",
      error: { code: "unsupported" },
    });
    await expect(session.inbox.add("look", { attachments: [IMAGE] })).rejects.toMatchObject({
      code: "unsupported",
    });

    expect(agent.prompts()).toEqual([]);
    expect((await session.snapshot()).turns).toHaveLength(1);
  });
});

describe("deleting a session", () => {
  test("starts its agent to delete the provider session, frees its name, and leaves nothing stored", async () => {
    const { world, agent, runtime, session } = await sessionOf({}, { name: "old" });
    const { providerSessionId } = await session.prompt("x".repeat(10_000), { attachments: [IMAGE] }).result();
    for (let count = 0; count < 70; count++) await session.setTitle(`title ${count}`);
    await session.close();
    const deleted = firstOf(runtime.watch(), "deleted");

    expect(await session.delete()).toEqual({ providerSessionKept: false });

    expect(await deleted).toMatchObject({ sessionId: session.id });
    expect(agent.received("session/delete")).toMatchObject([{ params: { sessionId: providerSessionId } }]);
    expect(agent.alive()).toEqual([]);
    await expect(session.prompt("anyone?").result()).rejects.toMatchObject({ code: "session-not-found" });
    expect(Object.values(await world.messagesByStream()).filter(Boolean)).toEqual([]);
    expect((await runtime.start({ agent: "a", cwd: world.cwd, name: "old", lazy: true })).id).not.toBe(
      session.id,
    );
  });

  test("that the agent refuses to delete fails, and claims nothing", async () => {
    const { runtime, session } = await sessionOf({
      methods: { delete: { error: { message: "it is pinned" } } },
    });

    await expect(session.delete()).rejects.toMatchObject({
      code: "delete-refused",
      message: expect.stringContaining("it is pinned"),
    });

    expect((await session.prompt("still here").result()).status).toBe("completed");
    expect(await session.delete({ force: true })).toEqual({ providerSessionKept: true });
    expect(await runtime.list()).toEqual([]);
  });

  test("on a Codex server that has no delete keeps the agent's copy, and says so", async () => {
    const { runtime, session } = await sessionOf({ protocol: "codex", capabilities: { delete: false } });
    await session.prompt("one").result();

    expect(await session.delete()).toEqual({ providerSessionKept: true });
    expect(await runtime.list()).toEqual([]);
  });

  test("mid-turn aborts the turn first", async () => {
    const { agent, session } = await sessionOf({
      turns: [{ steps: [{ say: "busy" }, { wait: "forever" }] }],
    });
    const turn = session.prompt("go");
    await firstOf(turn, "text");

    await session.delete();

    expect((await turn.result()).status).toBe("aborted");
    expect(agent.alive()).toEqual([]);
  });

  test("that was adopted leaves the agent's own session", async () => {
    const { world, agent, runtime, session } = await sessionOf();
    const { providerSessionId } = await session.prompt("one").result();
    await session.close();
    const adopted = await runtime.start({ agent: "a", cwd: world.cwd, providerSessionId });

    expect(await adopted.delete()).toEqual({ providerSessionKept: true });
    expect(agent.received("session/delete")).toEqual([]);
  });
});

test.each([
  ["bytes that are no commit", { commit: "x", what: "garbage" }, "is not a Reprise commit"],
  ["a newer format", { commit: "x", format: 2 }, "Upgrade Reprise"],
  [
    "a revision out of order",
    {
      commit: "x",
      format: 1,
      epoch: 9,
      records: [
        {
          kind: "transition",
          at: 1,
          revision: 99,
          machine: 1,
          phase: "idle",
          event: {},
          state: "x",
          changed: {},
        },
      ],
    },
    "revision 99",
  ],
])("%s sets its session aside and leaves the others working", async (_, commit, cause) => {
  const { world, runtime, session } = await sessionOf({}, { name: "hurt" });
  const { revision } = await session.prompt("one").result();
  const healthy = await runtime.start({ agent: "a", cwd: world.cwd, name: "well", lazy: true });
  await runtime.dispose();
  const log = await openJetStreamLog({ servers: world.nats.url, namespace: world.namespace });
  const address = { scope: "log", kind: "session", id: session.id } as const;
  await log.append(address, (await log.last(address)).seq, commit);
  await log.close();

  const later = await world.runtime();
  const hurt = await later.get("hurt");

  const damage = { code: "session-damaged", message: expect.stringContaining(cause) };
  await expect(hurt.prompt("two").result()).rejects.toMatchObject(damage);
  expect((await (await later.get(healthy.id)).prompt("hi").result()).status).toBe("completed");
  expect(await later.list()).toMatchObject([{ name: "well" }, { name: "hurt", error: damage }]);
  expect((await later.verify("hurt"))[0].difference.message).toContain(cause);
  expect((await (await hurt.fork({ revision, agent: "a" })).snapshot()).turns).toMatchObject([
    { output: "echo: one" },
  ]);
  await hurt.delete({ force: true });
  expect((await later.list()).map(({ name }) => name)).not.toContain("hurt");
});

test("two namespaces with the same ids never see each other", async () => {
  const world = newWorld();
  world.agent("a");
  const [one, two] = [await world.runtime(), await world.runtime({ namespace: "elsewhere" })];
  const [first, second] = await Promise.all(
    [one, two].map((runtime) => runtime.start({ agent: "a", cwd: world.cwd, id: "same", name: "same" })),
  );
  const [side, twin] = await Promise.all([first, second].map((session) => session.side({ id: "same" })));

  await first.prompt("only here").result();
  await side.close();
  await first.delete();

  expect((await twin.prompt("alive").result()).status).toBe("completed");
  expect(await second.snapshot()).toMatchObject({ turns: [], phase: "idle" });
});

test("a transport that fails to close surfaces the error, stays owned, and can be closed again", async () => {
  const launcher = scriptedLauncher({ protocol: "codex" }, { failedStops: 1 });
  const agents = { a: { protocol: "codex", command: "unused", stopGraceMs: 3_600_000 } } as const;
  const runtime = await createRuntime({ log: createMemoryLog(), launcher, agents });
  const session = await runtime.start({ agent: "a" });

  await expect(session.close()).rejects.toMatchObject({ name: "RepriseError" });
  expect(launcher.alive()).toHaveLength(1);

  await session.close();
  expect(launcher.alive()).toEqual([]);
  await runtime.dispose();
});

test("a deletion that fails halfway is finished, and leaves no claim on the name", async () => {
  const log = createMemoryLog();
  const connection = log.connect();
  const { delete: remove } = connection.names;
  connection.names.delete = async () => {
    connection.names.delete = remove;
    throw new RepriseError("log-unavailable", "The log is away.");
  };
  const runtime = await createRuntime({
    log: { ...log, connect: () => connection },
    launcher: scriptedLauncher({}),
  });
  const session = await runtime.start({ agent: "demo", name: "old", lazy: true });

  await session.delete();

  expect(connection.names.delete).toBe(remove);
  expect(await log.names.list("session")).toEqual([]);
  await runtime.dispose();
});
