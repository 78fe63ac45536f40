import { expect, onTestFinished, test, vi } from "vitest";
import { worlds } from "../support/world.ts";
import { refusal, serve } from "./serving.ts";

const newWorld = worlds();

/** The cursor of every event in the log, up to the last one that the stream has had. */
async function storedUpTo(runtime, { lastId }, options) {
  const cursors = [];
  for await (const { cursor } of runtime.watch(options)) {
    cursors.push(cursor);
    if (cursor === lastId) return cursors;
  }
}

test("a stream carries the current session, one session or all, and says which each frame is of", async () => {
  const world = newWorld();
  world.agent("a");
  const server = await serve(world);
  const [background, current] = [await server.start({ name: "back" }), await server.start()];
  const [plain, one, all] = await Promise.all(
    ["", "?session=back", "?all=1"].map((query) => server.events(query)),
  );
  const tags = ({ frames }) => new Set(frames.map((frame) => `${frame.sessionPath} ${frame.sessionCurrent}`));

  await server.send(background, "behind");
  await all.untilTurns(1);
  await server.send(current, "in front");
  await Promise.all([plain.untilTurns(1), one.untilTurns(1), all.untilTurns(2)]);
  expect(tags(plain)).toEqual(new Set([`${current} true`]));
  expect(tags(one)).toEqual(new Set([`${background} false`]));
  expect(tags(all)).toEqual(new Set([`${background} false`, `${current} true`]));
  expect(plain.events("text")).toMatchObject([{ text: "echo: in front" }]);
  expect(plain.frames).toContainEqual(
    expect.objectContaining({
      kind: "runtime_state",
      runtimeState: expect.objectContaining({ running: true }),
    }),
  );

  await server.post("/sessions/back/select");
  await expect
    .poll(() => plain.frames.at(-1))
    .toMatchObject({ kind: "runtime_state", sessionPath: background });
  await server.call("DELETE", "/sessions/back");
  await expect.poll(() => plain.events("deleted")).toMatchObject([{ sessionId: background }]);
});

test.each(["?all=1", "?session=story"])(
  "a client of %s that keeps reconnecting to a streaming turn gets every event once",
  async (query) => {
    const world = newWorld();
    const burst = { stream: 200, everyMs: 1 };
    const agent = world.agent("a", { turns: [{ steps: [burst, { gate: "go" }, burst] }] });
    const server = await serve(world);
    const id = await server.start({ name: "story" });
    const after = await server.runtime.cursor();
    await server.send(id, "go");

    const streams = [];
    while (!streams.at(-1)?.events("turn_end").length) {
      const stream = await server.events(`${query}&after=${after}`, {
        "last-event-id": streams.at(-1)?.lastId,
      });
      await expect.poll(() => stream.frames.length).toBeGreaterThan(0);
      stream.close();
      await stream.ended;
      streams.push(stream);
      agent.openGate("go");
    }
    expect(streams.length).toBeGreaterThan(1);
    expect(streams.flatMap((stream) => stream.ids())).toEqual(
      await storedUpTo(server.runtime, streams.at(-1), { after }),
    );
  },
);

test("a client resumes over a restart, even one that has had no event yet", async () => {
  const world = newWorld();
  world.agent("a");
  const server = await serve(world);
  const id = await server.start();
  const before = await server.events("?all=1");
  await server.stop();
  await before.ended;
  expect(before.frames).toEqual([]);

  const other = await world.runtime();
  await (await other.get(id)).prompt("while it was down").result();
  const restarted = await serve(world);
  const resumed = await restarted.events("?all=1", { "last-event-id": before.lastId });
  await restarted.send(id, "afterwards");
  await resumed.untilTurns(2);

  expect(resumed.events("text").map(({ text }) => text)).toEqual([
    "echo: while it was down",
    "echo: afterwards",
  ]);
  expect(resumed.ids()).toEqual(await storedUpTo(other, resumed, { after: before.lastId }));
});

test("a client that stops reading is dropped, holds nobody up, and resumes by id", async () => {
  const world = newWorld();
  // Enough to fill the kernel's socket buffers as well as ours.
  world.agent("a", { turns: [{ steps: [{ stream: 300, text: "x".repeat(50_000), everyMs: 2 }] }] });
  const server = await serve(world, { limits: { sseBufferBytes: 4 * 1024 * 1024 } });
  const id = await server.start();
  const [reader, stalled] = [await server.events(), await server.events()];
  const characters = (stream) => stream.events("text").reduce((sum, { text }) => sum + text.length, 0);
  stalled.stall();

  await server.send(id, "go");
  await reader.untilTurns(1);
  expect(characters(reader)).toBe(15_000_000);
  expect(await server.metric("reprise_sse_dropped_total")).toBe(1);
  expect(await server.metric("reprise_sse_clients")).toBe(1);

  stalled.readOn();
  await stalled.ended;
  const resumed = await server.events("", { "last-event-id": stalled.lastId });
  await resumed.untilTurns(1);
  await expect.poll(() => [...stalled.ids(), ...resumed.ids()].join()).toBe(reader.ids().join());
});

test("a quiet stream gets heartbeats, and is forgotten when its client leaves", async () => {
  const world = newWorld();
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  const server = await serve(world);
  const stream = await server.events();
  vi.advanceTimersByTime(15_000);
  vi.useRealTimers();
  await expect.poll(() => stream.comments).toEqual([": heartbeat"]);

  await server.call("HEAD", "/events");
  stream.close();
  await expect.poll(() => server.metric("reprise_sse_clients")).toBe(0);
});

test("a cursor that is malformed, or of another log, is refused", async () => {
  const server = await serve(newWorld());
  for (const cursor of ["soon", "999999"]) {
    expect(await server.get("/events", { "last-event-id": cursor })).toMatchObject(
      refusal(400, "invalid-argument"),
    );
  }
});
