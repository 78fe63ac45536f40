import { expect, test } from "vitest";
import { firstOf, worlds, worldWithOwnServer } from "../support/world.ts";
import { refusal, serve } from "./serving.ts";

const newWorld = worlds();
const gated = { turns: [{ match: "^wait", steps: [{ say: "working" }, { gate: "go" }] }] };

test("states are the same until something changes, and begin a new epoch with a restart", async () => {
  const world = newWorld();
  world.agent("a");
  const server = await serve(world);
  const id = await server.start();
  const first = await server.get("/runtime-states");
  expect(first.body).toMatchObject({
    schemaVersion: 1,
    sessions: [{ sessionPath: id, current: true, state: { phase: "idle", running: false } }],
  });
  expect((await server.get("/runtime-states")).text).toBe(first.text);

  await server.send(id, "hello");
  const second = (await server.get("/runtime-states")).body;
  expect(second.revision).toBeGreaterThan(first.body.revision);
  expect(second.epoch).toBe(first.body.epoch);

  await server.untilPhase(id, "idle");
  await server.stop();
  const third = (await (await serve(world)).get("/runtime-states")).body;
  expect(third.epoch).not.toBe(first.body.epoch);
  expect(third.sessions).toMatchObject([{ sessionPath: id, current: false, state: { running: false } }]);
});

test("each session has its own state, whichever host runs it", async () => {
  const world = newWorld();
  const agent = world.agent("a", gated);
  const other = await world.runtime();
  const early = await other.start({ agent: "a", cwd: world.cwd, name: "early" });
  await firstOf(early.prompt("wait"), "text");
  const server = await serve(world);
  const [background, current] = [await server.start(), await server.start()];
  await server.send(background, "wait");
  const late = await other.start({ agent: "a", cwd: world.cwd, lazy: true });

  expect(await server.phaseOf(late.id)).toBe("idle");
  expect((await server.get("/status?runtime=1")).body).toMatchObject({
    sessionPath: current,
    running: false,
  });
  expect((await server.get("/status?runtime=1&session=early")).body).toMatchObject({
    sessionPath: early.id,
    running: true,
    runtimeState: { schemaVersion: 1, phase: "executing", running: true },
  });
  const listed = async () =>
    (await server.get("/runtime-states")).body.sessions.map((one) => [
      one.sessionPath,
      one.state.phase,
      one.current,
    ]);
  await expect.poll(listed).toEqual([
    [early.id, "executing", false],
    [background, "executing", false],
    [current, "idle", true],
    [late.id, "idle", false],
  ]);

  agent.openGate("go");
  await server.untilPhase(early.id, "idle");
  await early.delete();
  await late.delete({ force: true });
  await expect.poll(listed).toEqual([
    [background, "idle", false],
    [current, "idle", true],
  ]);
});

test("a turn that is being wound up is finishing, still runs, and takes follow-ups", async () => {
  const world = newWorld();
  const agent = world.agent("a", { turns: [{ ...gated.turns[0], onCancel: "ignore" }] });
  const server = await serve(world);
  const id = await server.start();
  await server.send(id, "wait");
  await expect.poll(agent.prompts).toEqual(["wait"]);

  await server.post(`/cancel?session=${id}`);
  expect((await server.get("/status")).body).toMatchObject({
    running: true,
    runtimeState: { phase: "finishing" },
  });
  expect((await server.send(id, "next")).status).toBe(202);
  agent.openGate("go");
  await server.post(`/inbox/resume?session=${id}`);
  await expect.poll(agent.prompts).toEqual(["wait", "next"]);
});

test("a client's next read shows its own change, even when the watch lags", async () => {
  const world = newWorld();
  world.agent("a", gated);
  const server = await serve(world, {}, (runtime) => ({
    ...runtime,
    async *watch(options) {
      for await (const event of runtime.watch(options)) {
        await new Promise((resolve) => setTimeout(resolve, 30));
        yield event;
      }
    },
  }));

  const id = await server.start();
  expect((await server.get("/runtime-states")).body.sessions).toMatchObject([{ sessionPath: id }]);
  await server.send(id, "wait");
  expect(await server.phaseOf(id)).toBe("executing");
  await server.call("DELETE", `/sessions/${id}?force=1`);
  expect((await server.get("/runtime-states")).body.sessions).toEqual([]);
});

test("with the log away nothing is acknowledged, states come from memory, and work goes on once it is back", async () => {
  const world = await worldWithOwnServer();
  const agent = world.agent("a");
  const server = await serve(world, { logTimeout: 1500 });
  const id = await server.start();
  const stream = await server.events("?all=1");
  const before = await server.get("/runtime-states");

  await world.nats.kill();
  const refused = await Promise.all([
    server.send(id, "during", { idempotencyKey: "k" }),
    server.post("/sessions", { agent: "a", cwd: world.cwd }),
    server.get("/healthz"),
  ]);
  expect(refused).toMatchObject(refused.map(() => refusal(503, "log-unavailable")));
  expect((await server.get("/runtime-states")).text).toBe(before.text);
  expect(await server.phaseOf(id)).toBe("idle");
  expect(agent.prompts()).toEqual([]);

  await world.nats.restart();
  await expect.poll(async () => (await server.send(id, "during", { idempotencyKey: "k" })).status).toBe(202);
  await stream.untilTurns(1);
  expect(agent.prompts()).toEqual(["during"]);
  expect((await server.get("/healthz")).status).toBe(200);
});

test("metrics count sessions, turns and requests, with no id in a label", async () => {
  const world = newWorld();
  world.agent("a");
  const server = await serve(world);
  const id = await server.start();
  await server.send(id, "hello");
  await server.untilPhase(id, "idle");
  await server.get(`/sessions/${id}`);
  await server.get(`/nowhere/${id}`);

  expect(await server.metric('reprise_sessions{phase="idle"}')).toBe(1);
  expect(await server.metric('reprise_turns_total{status="completed"}')).toBe(1);
  expect(await server.metric('reprise_http_requests_total{route="GET /sessions/:id",status="200"}')).toBe(1);
  expect(await server.metric('reprise_http_requests_total{route="other",status="404"}')).toBe(1);
  expect((await server.get("/metrics")).text).not.toContain(id);
});
