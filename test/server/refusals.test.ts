import fc from "fast-check";
import { expect, test } from "vitest";
import { readJson } from "../../src/server/body.ts";
import { createHandler } from "../../src/server.ts";
import { worlds } from "../support/world.ts";
import { answerOf, refusal, serve } from "./serving.ts";

const newWorld = worlds();

async function idleSession(options = {}) {
  const world = newWorld();
  const agent = world.agent("a");
  const server = await serve(world, options);
  const id = await server.start();
  const cursor = await server.runtime.cursor();
  async function expectNoChange() {
    expect(await server.runtime.cursor()).toBe(cursor);
    expect(await server.runtime.list()).toHaveLength(1);
    expect(agent.pids()).toEqual([]);
  }
  return { world, agent, server, id, expectNoChange };
}

test("every route but the health check needs the token, and none answers a foreign page", async () => {
  const { server, id, expectNoChange } = await idleSession();
  const { paths } = (await server.get("/openapi.json")).body;
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => [method.toUpperCase(), path.replace(/\{\w+\}/g, id)]),
  );
  expect(routes.length).toBeGreaterThan(35);
  const { port } = new URL(server.url);
  const foreign = [
    { host: `rebound.example:${port}` },
    { origin: "https://page.example" },
    { origin: "http://127.0.0.1:1" },
    { origin: "null" },
  ];

  for (const [method, path] of routes) {
    const call = (headers) => server.call(method, `${path}?session=${id}`, undefined, headers);
    for (const headers of foreign) expect(await call(headers), path).toMatchObject(refusal(403, "forbidden"));
    for (const authorization of [undefined, "Bearer wrong", "test-token"]) {
      const expected = path === "/healthz" ? { status: 200 } : refusal(401, "unauthorized");
      expect(await call({ authorization }), path).toMatchObject(expected);
    }
  }
  await expectNoChange();
});

test("the cookie counts for the server's own pages only, and outlives a restart", async () => {
  const { world, server, id, expectNoChange } = await idleSession();
  const [given] = (await server.post("/auth/cookie")).headers["set-cookie"];
  expect(given).toMatch(/; HttpOnly; SameSite=Strict$/);
  expect(given).not.toContain("test-token");
  const page = { authorization: undefined, cookie: given.split(";")[0] };
  const pause = (headers) => server.post(`/inbox/pause?session=${id}`, {}, { ...page, ...headers });

  expect((await server.get("/sessions", page)).status).toBe(200);
  expect(await server.get("/sessions", { ...page, cookie: `${page.cookie}x` })).toMatchObject(
    refusal(401, "unauthorized"),
  );
  expect(await server.get("/sessions", { ...page, "sec-fetch-site": "same-site" })).toMatchObject(
    refusal(403, "forbidden"),
  );
  expect(await pause({})).toMatchObject(refusal(403, "forbidden"));
  expect(await pause({ origin: "http://127.0.0.1:1" })).toMatchObject(refusal(403, "forbidden"));
  await expectNoChange();
  expect((await pause({ origin: server.url })).status).toBe(200);

  const restarted = await serve(world);
  expect((await restarted.get("/sessions", { ...page, host: new URL(server.url).host })).status).toBe(200);
});

test("a command line is never taken for an agent", async () => {
  const { world, agent, server, id, expectNoChange } = await idleSession();
  const bodies = [
    { agent: agent.commandLine },
    { agent: "replay:recording.jsonl" },
    { agent: "a", mcpServers: [{ name: "tool", command: "true" }] },
  ];
  for (const path of ["/sessions", `/sessions/${id}/fork`]) {
    for (const body of bodies) {
      expect(await server.post(path, { cwd: world.cwd, ...body })).toMatchObject(
        refusal(400, "invalid-argument"),
      );
    }
    expect(await server.post(path, { agent: "unheard-of" })).toMatchObject(refusal(400, "agent-not-found"));
  }
  await expectNoChange();
});

test("a malformed request is told the cause, and changes nothing", async () => {
  const { server, id, expectNoChange } = await idleSession();
  const add = `POST /inbox/items?session=${id}`;
  const cases = [
    [add, '{"input": ', 400, /not JSON/],
    [add, Buffer.from('{"input": "\xff"}', "latin1"), 400, /not JSON/],
    [add, "[]", 400, /expected object/],
    [add, {}, 400, /body\.input/],
    [add, { input: " " }, 400, /empty/],
    [add, { input: "x", intent: "shout" }, 400, /body\.intent/],
    [add, { input: "x", idempotency_key: "k" }, 400, /idempotency_key/],
    [add, { input: "x", idempotencyKey: "k".repeat(300) }, 400, /key/],
    [add, { input: "x", invocations: [{ name: "n", kind: "k", offset: -1 }] }, 400, /invocations\.0\.offset/],
    [add, "[".repeat(100_000), 400, /jsonDepth/],
    [`${add}&session=${id}`, { input: "x" }, 400, /query\.session/],
    ["POST /sessions", { agent: "a", cwd: "/no/such/folder" }, 400, /\/no\/such\/folder/],
    [`PATCH /sessions/${id}`, { model: "large", title: "two\nlines" }, 400, /body\.title/],
    [`POST /sessions/${id}/permissions/r`, { optionId: "a", answers: {} }, 400, /either/],
    [`GET /sessions/${id}?revision=-1`, undefined, 400, /query\.revision/],
    [`GET /sessions/${id}/records?after=soon`, undefined, 400, /cursor/],
    ["GET /sessions/%E0%A4%A", undefined, 404, /no session/],
    ["PUT /inbox", {}, 404, /no route/],
  ];
  for (const [line, body, status, cause] of cases) {
    const [method, path] = line.split(" ");
    expect(await server.call(method, path, body), line).toMatchObject({
      status,
      body: { error: { code: expect.any(String), message: expect.stringMatching(cause) } },
    });
  }
  const form = { "content-type": "text/plain" };
  expect(await server.post("/sessions", { agent: "a" }, form)).toMatchObject(
    refusal(415, "invalid-argument"),
  );
  await expectNoChange();
});

test("a body that is too large is refused before its end has come", async () => {
  const { server, id, expectNoChange } = await idleSession({ limits: { promptBytes: 1000 } });
  const path = `/inbox/items?session=${id}`;
  const declared = server.open("POST", path, { "content-length": 1e9 });
  declared.outgoing.flushHeaders();
  const chunked = server.open("POST", path, { connection: "keep-alive" });
  chunked.outgoing.write(`{"input": "${"x".repeat(1_100_000)}`);

  for (const { outgoing, response } of [declared, chunked]) {
    expect(await answerOf(await response)).toMatchObject(refusal(413, "limit-exceeded"));
    outgoing.destroy();
  }
  expect(await server.send(id, "x".repeat(1001))).toMatchObject(refusal(413, "limit-exceeded"));
  await expectNoChange();
});

test("JSON is taken up to its exact depth, whatever brackets its strings hold", async () => {
  const depthOf = (value) =>
    typeof value === "object" && value ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;
  const tricky = fc.string({ unit: fc.constantFrom(...'[]{}"\\é') });
  const property = fc.asyncProperty(tricky, fc.jsonValue(), async (text, value) => {
    const body = JSON.stringify([text, value]);
    const headers = { "content-type": "application/json" };
    const read = (depth) =>
      readJson(new Request("http://localhost", { method: "POST", body, headers }), { bytes: 1e6, depth });
    expect(await read(depthOf([value]))).toEqual(JSON.parse(body));
    await expect(read(depthOf([value]) - 1)).rejects.toMatchObject({ code: "limit-exceeded" });
  });
  await fc.assert(property, { seed: 4, numRuns: 100 });
});

test("an embedded handler answers to the hosts that it is given, and refuses work once closed", async () => {
  const runtime = await newWorld().runtime();
  await expect(createHandler(runtime, { token: "" })).rejects.toMatchObject({ code: "invalid-argument" });
  const { fetch, close } = await createHandler(runtime, { token: "t", hosts: ["agents.example"] });
  const statusAt = async (origin) =>
    (await fetch(new Request(`${origin}/sessions`, { headers: { authorization: "Bearer t", origin } })))
      .status;

  expect(await statusAt("https://agents.example")).toBe(200);
  expect(await statusAt("https://other.example")).toBe(403);
  await close();
  expect(await statusAt("https://agents.example")).toBe(503);
  expect(await runtime.list()).toEqual([]);
});
