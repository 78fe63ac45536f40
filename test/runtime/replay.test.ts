import { expect, test } from "vitest";
import { openJetStreamLog } from "../../src/log/jetstream/open.ts";
import { cliIn } from "../support/cli.ts";
import { all, worlds } from "../support/world.ts";

const newWorld = worlds();
const WORK = [
  { think: "hm" },
  { plan: [{ text: "edit" }] },
  { permission: { title: "edit a.txt", diff: { path: "a.txt", newText: "b" } } },
  { usage: { input: 1, output: 1 } },
  { report: "echo" },
];

async function sessionOfTurns(count) {
  const world = newWorld();
  const agent = world.agent("a", { turns: [{ steps: WORK }] });
  const runtime = await world.runtime();
  const session = await runtime.start({ agent: "a", cwd: world.cwd, approve: "all" });
  for (let turn = 1; turn <= count; turn++) await session.prompt(`turn ${turn}`).result();
  await session.close();
  return { world, agent, runtime, session };
}

test("the snapshot at each revision, from the library and from reprise replay, is the one that was live just after it", async () => {
  const world = newWorld();
  const agent = world.agent("a", { turns: [{ steps: WORK }] });
  const runtime = await world.runtime();
  const session = await runtime.start({ agent: "a", cwd: world.cwd, approve: "ask", lazy: true });
  const live = new Map();
  const look = async () => {
    const snapshot = await session.snapshot();
    if (!live.has(snapshot.revision)) live.set(snapshot.revision, snapshot);
  };
  const seen = new Map();
  const sofar = { outputs: [], requests: [], statuses: [] };
  const stop = new AbortController();
  const watching = (async () => {
    for await (const event of runtime.watch({ after: "0", signal: stop.signal })) {
      if (event.type === "turn")
        [sofar.outputs, sofar.statuses] = [
          [...sofar.outputs, ""],
          [...sofar.statuses, "running"],
        ];
      if (event.type === "text") sofar.outputs = sofar.outputs.with(-1, sofar.outputs.at(-1) + event.text);
      if (event.type === "turn_end") sofar.statuses = sofar.statuses.with(-1, event.status);
      if (event.type === "answered") sofar.requests = [];
      if (event.type === "permission") sofar.requests = [event.requestId];
      if (event.type === "state")
        seen.set(event.revision, { ...sofar, phase: event.phase, state: event.state, cursor: event.cursor });
      if (event.type === "state" && event.phase === "closed") stop.abort();
    }
  })();
  await look();
  for (const prompt of ["one", "two"]) {
    for await (const event of session.prompt(prompt)) {
      if (event.type === "permission") await look().then(() => session.answer(event.requestId, "allow_once"));
    }
    await look();
  }
  await session.close();
  await look();
  await watching;
  const [cursor, launches] = [await runtime.cursor(), agent.pids().length];

  const cli = cliIn(world);
  const { revision: head } = await session.snapshot();
  expect([...seen.keys()]).toEqual(Array.from({ length: head }, (_, index) => index + 1));
  for (const [revision, expected] of seen) {
    const snapshot = await runtime.snapshot(session.id, { revision });
    const { phase, state, turns, requests } = snapshot;
    const [outputs, statuses] = [turns.map(({ output }) => output), turns.map(({ status }) => status)];
    expect({
      phase,
      state,
      cursor: snapshot.cursor,
      outputs,
      statuses,
      requests: requests.map(({ requestId }) => requestId),
    }).toEqual(expected);
    expect(await cli.json("replay", session.id, "--at", `${revision}`)).toEqual(snapshot);
    if (live.has(revision)) expect(snapshot).toEqual(live.get(revision));
  }
  expect(live.size).toBe(6);
  expect([await runtime.cursor(), agent.pids().length]).toEqual([cursor, launches]);
});

test("a revision out of range names the range", async () => {
  const { session } = await sessionOfTurns(1);
  const { revision: head } = await session.snapshot();
  for (const revision of [0, head + 1, 2 ** 40]) {
    await expect(session.snapshot({ revision })).rejects.toMatchObject({
      code: "revision-not-found",
      message: expect.stringContaining(`1 to ${head}`),
    });
  }
  await expect(session.snapshot({ revision: 1.5 })).rejects.toMatchObject({ code: "invalid-argument" });
});

test("checkpoints and windows change nothing but speed", async () => {
  const { world, runtime, session } = await sessionOfTurns(60);
  await runtime.dispose();
  const reader = await world.runtime();
  const { revision: head } = await reader.snapshot(session.id);
  const revisions = [1, 63, 64, 65, 127, 128, 129, 200, head, undefined];
  const everything = async () => ({
    rows: await reader.list(),
    windows: await Promise.all(
      revisions.flatMap((revision) =>
        [0, 1, 25].map((turns) => reader.snapshot(session.id, { revision, turns })),
      ),
    ),
  });
  const cached = await everything();
  const log = await openJetStreamLog({ servers: world.nats.url, namespace: world.namespace });
  expect((await log.cache.list("index")).length).toBeGreaterThan(2);

  await Promise.all([log.cache.clear("head"), log.cache.clear("index")]);
  await log.close();

  expect(await everything()).toEqual(cached);
  const whole = await Promise.all(revisions.map((revision) => reader.snapshot(session.id, { revision })));
  expect(cached.windows).toEqual(
    whole.flatMap((snapshot) =>
      [[], snapshot.turns.slice(-1), snapshot.turns.slice(-25)].map((turns) => ({ ...snapshot, turns })),
    ),
  );
});

test("a watch goes on from any cursor with no gap and no repeat", async () => {
  const { runtime, session } = await sessionOfTurns(1);
  const { cursor: last } = await session.snapshot();
  const from = async (after) => {
    const events = [];
    for await (const event of runtime.watch({ after }))
      if (events.push(event) && event.cursor === last) break;
    return events;
  };
  const events = await from("0");

  for (const [index, { cursor }] of events.slice(0, -1).entries())
    expect(await from(cursor)).toEqual(events.slice(index + 1));
  await expect(all(runtime.watch({ after: "soon" }))).rejects.toMatchObject({ code: "invalid-argument" });
});

test("what a caller does to an event or a result does not reach the session", async () => {
  const { runtime, session } = await sessionOfTurns(0);
  const turn = session.prompt("one", { approve: "ask" });

  for await (const event of turn) {
    if (event.type !== "permission") continue;
    const [{ id }] = event.options.splice(0);
    await turn.answer(event.requestId, id);
  }
  (await turn.result()).usage.inputTokens = 999;

  expect((await runtime.verify())[0].difference).toBeUndefined();
});
