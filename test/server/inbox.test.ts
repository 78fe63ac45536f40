import { expect, test } from "vitest";
import { worlds } from "../support/world.ts";
import { refusal, serve } from "./serving.ts";

const newWorld = worlds();

/** A session in the middle of a turn that lasts until the gate "go" opens. */
async function busySession(options = {}) {
  const world = newWorld();
  const agent = world.agent("a", { turns: [{ match: "^wait", steps: [{ gate: "go" }] }] });
  const server = await serve(world, options);
  const id = await server.start({ name: "busy" });
  await server.send(id, "wait");
  await expect.poll(agent.prompts).toEqual(["wait"]);
  const queued = async (session = id) =>
    (await server.get(`/inbox?session=${session}`)).body.items.map(({ input }) => input);
  return { world, agent, server, id, queued };
}

test("follow-ups posted during a turn are kept as sent, and run once and in order", async () => {
  const { agent, server, id } = await busySession();
  const shown = { display: "/review this", invocations: [{ name: "review", kind: "skill", offset: 0 }] };
  const first = await server.send(id, "one", { intent: "followup", ...shown });
  await server.send(id, "two");

  expect(first).toMatchObject({ status: 202, body: { sessionPath: id, status: "queued", duplicate: false } });
  expect((await server.get("/inbox")).body).toMatchObject({
    sessionPath: id,
    paused: false,
    items: [{ id: first.body.itemId, input: "one", ...shown }, { input: "two" }],
  });
  agent.openGate("go");
  await server.untilPhase(id, "idle");
  expect(agent.prompts()).toEqual(["wait", "one", "two"]);
  expect((await server.get(`/sessions/${id}`)).body.turns[1]).toMatchObject(shown);
});

test("a key gives the same item at once, in parallel, after it ran and after a restart", async () => {
  const { world, agent, server, id } = await busySession();
  const again = (through) => through.send(id, "once", { idempotencyKey: "k" });
  const parallel = await Promise.all(Array.from({ length: 8 }, () => again(server)));
  const { itemId } = parallel[0].body;
  expect(parallel).toMatchObject(parallel.map(() => ({ status: 202, body: { itemId } })));
  expect(parallel.filter(({ body }) => !body.duplicate)).toHaveLength(1);

  agent.openGate("go");
  await server.untilPhase(id, "idle");
  expect((await again(server)).body).toMatchObject({ itemId, status: "completed" });

  await server.stop();
  const restarted = await serve(world);
  expect((await again(restarted)).body).toMatchObject({ itemId, duplicate: true });
  expect(await restarted.send(id, "other", { idempotencyKey: "k" })).toMatchObject(
    refusal(409, "idempotency-conflict"),
  );
  expect((await restarted.get("/inbox/receipt?key=k&session=busy")).body).toMatchObject({
    itemId,
    status: "completed",
  });
  expect(await restarted.get("/inbox/receipt?key=j&session=busy")).toMatchObject(
    refusal(404, "item-not-found"),
  );
  expect(agent.prompts()).toEqual(["wait", "once"]);
});

test.each(["Reprise", "Reasonix"])(
  "a request acts on the session that it names or on none (X-%s)",
  async (vendor) => {
    const { server, id, queued } = await busySession();
    const { itemId } = (await server.send(id, "secret", { idempotencyKey: "k" })).body;
    const current = await server.start();
    const [path, fence] = [`X-${vendor}-Session-Path`, `X-${vendor}-Expected-Session-Path`];
    const cursor = await server.runtime.cursor();

    const selections = [
      ["session=nobody", {}],
      ["session=", {}],
      [`session=${id.slice(0, -1)}`, {}],
      [`session=${id}&`, { [path]: current }],
      [`session=${id}`, { [fence]: current }],
      [`session=${id}`, { [fence]: "nobody" }],
      ["", { [fence]: id }],
    ];
    const requests = [
      ["GET", "/status?"],
      ["GET", "/inbox?"],
      ["GET", "/inbox/receipt?key=k&"],
      ["GET", `/inbox/items/${itemId}?`],
      ["POST", "/inbox/items?", { input: "stray" }],
      ["PATCH", `/inbox/items/${itemId}?`, { input: "stray" }],
      ["DELETE", `/inbox/items/${itemId}?`],
      ["POST", `/inbox/items/${itemId}/steer?`],
      ["POST", "/inbox/move?", { id: itemId, toIndex: 0 }],
      ["POST", "/inbox/pause?"],
      ["POST", "/inbox/resume?"],
      ["POST", "/cancel?"],
    ];
    for (const [method, route, body] of requests) {
      for (const [query, headers] of selections) {
        const answer = await server.call(method, route + query, body, headers);
        expect(answer, `${method} ${route}${query}`).toMatchObject(refusal(409, "session-mismatch"));
        expect(answer.text).not.toMatch(new RegExp(`${id}|${current}|secret`));
      }
      if (method !== "GET")
        expect(await server.call(method, route, body)).toMatchObject(refusal(400, "session-required"));
    }
    expect(await server.runtime.cursor()).toBe(cursor);

    await server.post(`/inbox/items?session=${id}`, { input: "by name" }, { [path]: "busy", [fence]: id });
    await server.post("/sessions/busy/select");
    await server.post("/inbox/items", { input: "by fence" }, { [fence]: id });
    expect(await queued()).toEqual(["secret", "by name", "by fence"]);
  },
);

test("nothing runs while the inbox is paused, and what is held can be edited, moved and dropped", async () => {
  const { agent, server, id, queued } = await busySession();
  await server.post("/inbox/pause?session=busy");
  const items = [];
  for (const input of ["one", "two", "three"]) items.push((await server.send(id, input)).body.itemId);
  agent.openGate("go");
  await server.untilPhase(id, "idle");

  await server.call("PATCH", `/inbox/items/${items[0]}?session=busy`, { input: "uno" });
  await server.call("DELETE", `/inbox/items/${items[1]}?session=busy`);
  await server.post("/inbox/move?session=busy", { id: items[2], toIndex: 0 });
  expect(await queued()).toEqual(["three", "uno"]);
  expect((await server.get(`/inbox/items/${items[0]}`)).body.input).toBe("uno");
  expect(await server.get(`/inbox/items/${items[1]}`)).toMatchObject(refusal(404, "item-not-found"));
  expect(agent.prompts()).toEqual(["wait"]);

  await server.post("/inbox/resume?session=busy");
  await server.untilPhase(id, "idle");
  expect(agent.prompts()).toEqual(["wait", "three", "uno"]);
});

test("cancelling ends the turn and keeps the queue, paused", async () => {
  const { agent, server, id } = await busySession();
  await server.send(id, "later");
  await server.post("/cancel?session=busy");
  await server.untilPhase(id, "idle");

  expect((await server.get(`/sessions/${id}`)).body.turns).toMatchObject([{ status: "aborted" }]);
  expect((await server.get("/inbox")).body).toMatchObject({ paused: true, items: [{ input: "later" }] });
  expect(agent.prompts()).toEqual(["wait"]);
});

test("a prompt is steered into the running turn, at once or out of the queue", async () => {
  const world = newWorld();
  const agent = world.agent("a", {
    protocol: "codex",
    turns: [{ steps: [{ say: "working" }, { gate: "go" }] }],
  });
  const server = await serve(world);
  const id = await server.start();
  const stream = await server.events();
  await server.send(id, "work");
  await expect.poll(() => stream.events("text")).toHaveLength(1);

  await server.send(id, "left", { intent: "steer" });
  await expect.poll(() => stream.events("steered")).toHaveLength(1);
  await server.post(`/inbox/items/${(await server.send(id, "right")).body.itemId}/steer?session=${id}`);
  await expect
    .poll(() => stream.events("steered").map(({ prompt }) => prompt.text))
    .toEqual(["left", "right"]);
  expect(agent.prompts()).toEqual(["work"]);
});

test("a full inbox asks the client to come back later", async () => {
  const { server, id, queued } = await busySession({ limits: { queuedPrompts: 1 } });
  await server.send(id, "fits");
  expect(await server.send(id, "does not")).toMatchObject({
    status: 429,
    body: { error: { code: "limit-exceeded", limit: "queuedPrompts" } },
  });
  expect(await queued()).toEqual(["fits"]);
});
