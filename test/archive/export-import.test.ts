import { spawn } from "node:child_process";
import { once } from "node:events";
import { createReadStream, readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { createRuntime } from "../../src/index.ts";
import { openJetStreamLog } from "../../src/log/jetstream/open.ts";
import { createMemoryLog, scriptedLauncher } from "../../src/testing.ts";
import { serve } from "../server/serving.ts";
import { all, firstOf, worlds } from "../support/world.ts";
import { exported, parsed, resealed } from "./files.ts";

const newWorld = worlds();
const TEXT = "é 🙂 \u2028 \ufeff \u0000 \u009b";
const turns = [
  {
    match: "^work",
    steps: [
      { think: "hm" },
      { plan: [{ text: "edit" }] },
      { permission: { title: "Edit", diff: { path: "/a", oldText: "a", newText: "b" } } },
      { usage: { input: 7, output: 3, costUsd: 0.5 } },
      { say: TEXT },
    ],
  },
  { match: "^fail", steps: [{ fail: { message: "no" } }] },
  { match: "^hang", steps: [{ say: "so far" }, { permission: { title: "rm" } }] },
];
const mcpServers = [{ name: "db", command: "db-server", env: { KEY: "hunter2" } }];
const image = { type: "image" as const, mimeType: "image/png", data: "AAAA" };

async function storeOf(world) {
  const log = await openJetStreamLog({
    servers: world.nats.url,
    namespace: world.namespace,
    patienceMs: 10_000,
  });
  onTestFinished(() => log.close());
  return async () => [...(await log.counts("log", "session")), ...(await log.counts("log", "provider"))];
}

async function inMemory(options = {}) {
  const runtime = await createRuntime({ log: createMemoryLog(), ...options });
  onTestFinished(() => runtime.dispose());
  return runtime;
}

async function smallExport() {
  const runtime = await inMemory({
    launcher: scriptedLauncher({ turns }),
    agents: { a: { command: "a", drain: { quietMs: 0 } } },
  });
  const session = await runtime.start({ agent: "a", name: "story", approve: "all" });
  await session.prompt("work", { attachments: [image] }).result();
  await session.close();
  return exported(runtime, "story");
}

test.each(["acp", "codex"] as const)(
  "an empty home shows the same snapshot at every revision (%s)",
  async (protocol) => {
    const [here, there] = [newWorld(), newWorld()];
    here.agent("a", { protocol, turns });
    const [source, target] = [await here.runtime(), await there.runtime()];
    const parent = await source.start({ agent: "a", cwd: here.cwd, approve: "all", mcpServers });
    await parent.prompt("work").result();
    const { endRevision } = (await parent.snapshot()).turns[0];
    await parent.prompt("later").result();
    const session = await parent.fork({ revision: endRevision, name: "story" });
    await session.prompt(`work ${"long ".repeat(2000)}`, { attachments: [image] }).result();
    await session.close();
    await session.prompt("fail").result();
    await session.inbox.pause();
    const { itemId } = await session.inbox.add("held ".repeat(2000));
    await session.inbox.edit(itemId, "edited ".repeat(2000));
    // Past the first checkpoint, once.
    for (let count = 0; count < (protocol === "acp" ? 64 : 0); count++)
      await session.setTitle(`title ${count}`);
    await session.close();

    const file = await exported(source, "story");
    expect(file).toMatch(/^[\n -~]+$/);
    expect(file).not.toMatch(/hunter2|db-server/);
    const { id } = await target.import(file);

    const { revision } = await session.snapshot();
    if (protocol === "acp") expect(revision).toBeGreaterThan(64);
    for (const at of [undefined, ...Array.from({ length: revision }, (_, index) => index + 1)]) {
      const [was, is] = await Promise.all(
        [source, target].map((one) => one.snapshot("story", { revision: at })),
      );
      expect(is).toEqual({ ...was, cursor: is.cursor });
    }
    expect(await target.verify(id)).toEqual(await source.verify(id));
    const stored = async (runtime) =>
      (await all<{ kind: string }>(runtime.records(id, { provider: true })))
        .filter(({ kind }) => kind !== "imported")
        .map((record) => ({ ...record, cursor: "" }));
    expect(await stored(target)).toEqual(await stored(source));
  },
);

test("a file that went through Windows imports, cut at any byte", async () => {
  const file = await smallExport();
  const windows = `\ufeff${file.replaceAll("\n", "\r\n")}\r\n`;
  const utf16 = Buffer.from(windows, "utf16le");
  const forms = [
    Buffer.from(file.trimEnd()),
    Buffer.from(windows),
    utf16,
    utf16.subarray(2),
    Buffer.from(utf16).swap16(),
  ];
  for (const bytes of forms) {
    const runtime = await inMemory();
    const cuts = [0, 1, ...fc.sample(fc.nat(bytes.length), { seed: 1, numRuns: 20 })].sort((a, b) => a - b);
    const session = await runtime.import(cuts.map((cut, index) => bytes.subarray(cut, cuts[index + 1])));
    expect((await session.snapshot()).turns[0].output).toBe(`allowed${TEXT}`);
  }
});

describe("a file that is refused imports nothing", () => {
  test("wherever it is cut short or altered", async () => {
    const file = await smallExport();
    const runtime = await inMemory();
    const damage = fc.tuple(fc.nat(file.length - 2), fc.boolean());
    await fc.assert(
      fc.asyncProperty(damage, async ([at, cut]) => {
        const bad = file.slice(0, at) + (cut ? "" : (file[at] === "1" ? "2" : "1") + file.slice(at + 1));
        await expect(runtime.import(bad)).rejects.toMatchObject({ code: "import-invalid" });
        expect(await runtime.list({ hidden: true })).toEqual([]);
      }),
      { seed: 1, numRuns: 60 },
    );
    await runtime.import(file);
  });

  test("and the message says why", async () => {
    const world = newWorld();
    const [runtime, store, file] = [await world.runtime(), await storeOf(world), await smallExport()];
    const last = (records) => records.findLast(({ kind }) => kind === "transition");
    const edited = (edit) => resealed(file, edit);
    const set = (changed) => edited((_, records) => Object.assign(last(records).changed, changed));
    const refusals = [
      ["", /empty/],
      ['{"hello":1}\n', /not a Reprise export/],
      [Buffer.alloc(200_000, 0x89), /not a Reprise export/],
      [file.slice(0, -40), /cut short/],
      [file.replace("hm", "ha"), /checksum/],
      [file + file, /follows the trailer/],
      [edited(([header]) => header.version++), /newer Reprise/],
      [edited(([, commit]) => commit.format++), /newer Reprise/],
      [edited((_, records) => (last(records).machine = 999)), /newer Reprise/],
      [edited(([header]) => (header.sessionId = "a.>")), /header/],
      [edited(([header]) => (header.sessionId = "another")), /not the one that the header names/],
      [edited((lines) => lines.splice(2, 1)), /does not follow/],
      [
        edited((lines) =>
          lines.splice(
            lines.findIndex(({ type }) => type === "blob"),
            1,
          ),
        ),
        /is missing/,
      ],
      [
        edited((lines) => lines.push({ type: "blob", name: "../x", value: 1 })),
        /not one that a record names/,
      ],
      [edited((lines) => (lines.at(-1).provider = 2)), /not one that the session started/],
      [edited((_, records) => (last(records).state = "nowhere")), /no session can be in/],
      [edited((_, records) => (last(records).state = "deleted")), /no session can be in/],
      [
        edited((_, records) => (records.find(({ type }) => type === "text").sessionId = "other")),
        /not its own/,
      ],
      [edited((lines) => (lines[1].deep = JSON.parse("[".repeat(500) + "]".repeat(500)))), /jsonDepth/],
      [
        set({ turn: { id: "t", prompt: { text: "run me" }, acceptedAt: 1, approve: "all" } }),
        /no session can be in/,
      ],
      [set({ inbox: null }), /changed.inbox/],
      [set({ secrets: "../../config" }), /changed.secrets/],
      [set({ createdAt: 1e300 }), /changed.createdAt/],
      [set({ launches: 1e9 }), /jumps/],
    ] as const;
    for (const [bad, why] of refusals) {
      await expect(runtime.import(bad)).rejects.toMatchObject({
        code: "import-invalid",
        message: expect.stringMatching(why),
      });
      expect(await store()).toEqual([]);
    }
  });
});

test("an id or a name that is taken is a conflict, and another name resolves the second", async () => {
  const [file, other] = [await smallExport(), await smallExport()];
  const runtime = await inMemory();
  const both = await Promise.allSettled([runtime.import(file), runtime.import(file)]);
  expect(both.map((one) => (one.status === "rejected" ? one.reason.code : "ok")).sort()).toEqual([
    "ok",
    "session-conflict",
  ]);
  await expect(runtime.import(other)).rejects.toMatchObject({
    code: "session-conflict",
    message: /named story/,
  });
  const shadow = resealed(other.replaceAll(parsed(other)[0].sessionId, "story"), () => {});
  await expect(runtime.import(shadow, { name: "x" })).rejects.toMatchObject({ code: "session-conflict" });

  await runtime.import(other, { name: "second" });
  expect((await runtime.list()).map(({ name }) => name).sort()).toEqual(["second", "story"]);
  expect(await runtime.verify("second")).toEqual([
    expect.not.objectContaining({ difference: expect.anything() }),
  ]);
});

test("half an import is never seen, and is cleared away after a kill", async () => {
  const world = newWorld();
  const [runtime, store, file] = [await world.runtime(), await storeOf(world), await smallExport()];
  const { sessionId } = parsed(file)[0];
  const news = runtime.watch();
  const unseen = async () => {
    expect(await runtime.list({ hidden: true })).toEqual([]);
    expect(await runtime.verify()).toEqual([]);
    for (const reference of [sessionId, sessionId.slice(0, 10), "story"])
      await expect(runtime.snapshot(reference, { revision: 1 })).rejects.toMatchObject({
        code: "session-not-found",
      });
  };
  const killHalfway = async () => {
    const options = JSON.stringify({ home: world.home, nats: world.nats.url, namespace: world.namespace });
    const child = spawn(process.execPath, [join(import.meta.dirname, "importer.mjs"), options]);
    onTestFinished(() => void child.kill("SIGKILL"));
    child.stdin.write(file.slice(0, file.lastIndexOf('{"type":"trailer"')));
    await expect.poll(store).toHaveLength(2);
    await unseen();
    child.kill("SIGKILL");
    await once(child, "exit");
    await unseen();
  };

  await killHalfway();
  const server = await world.runtime({ adopt: true });
  await expect.poll(store).toEqual([]);
  await server.dispose();

  await killHalfway();
  await runtime.import(file);
  expect((await runtime.snapshot("story")).turns).toHaveLength(1);
  for await (const { type } of news) {
    if (type === "imported") break;
    expect(type).toBe("deleted");
  }
});

describe("an imported session", () => {
  test("never runs the command line that it names, nor ends the process that it names", async () => {
    const [here, there, further] = [newWorld(), newWorld(), newWorld()];
    const agent = here.agent("a", { turns });
    const source = await here.runtime();
    const original = await source.start({
      agent: agent.commandLine,
      cwd: here.cwd,
      approve: "ask",
      name: "story",
    });
    await firstOf(original.prompt("hang"), "permission");
    await original.inbox.add("queued", { approve: "all" });
    let file = await exported(source, "story");

    for (const world of [there, further]) {
      world.agent("mine");
      const target = await world.runtime({ adopt: true });
      const session = await target.import(file);
      expect(await session.snapshot()).toMatchObject({
        phase: world === there ? "interrupted" : "idle",
        paused: true,
        requests: [],
      });
      expect((await session.snapshot()).turns[0]).toMatchObject({ status: "interrupted", output: "so far" });

      const refusal = { code: "unsupported", message: expect.stringContaining("never run from a file") };
      await expect(session.side()).rejects.toMatchObject(refusal);
      await expect(session.fork()).rejects.toMatchObject(refusal);
      await expect(session.fork({ revision: 1 })).rejects.toMatchObject(refusal);
      await expect(target.resume("story")).rejects.toMatchObject(refusal);
      expect(await session.prompt("go on").result()).toMatchObject({ status: "failed", error: refusal });
      expect(await session.inbox.list()).toMatchObject({ paused: true, items: [{ input: "queued" }] });
      const fork = await session.fork({ agent: "mine" });
      expect((await fork.prompt("go on").result()).output).toContain("so far");

      // The second home gets a file that claims not to have been imported.
      file = resealed(await exported(target, "story"), (_, records) => {
        for (const { changed } of records) if (changed?.imported) changed.imported = false;
      });
      await session.delete();
    }
    expect(agent.pids()).toHaveLength(1);
    expect(agent.alive()).toEqual(agent.pids());
    expect(await original.snapshot()).toMatchObject({ phase: "executing" });
  });

  test("carries on with a named agent, under this home's policy and without another session's secrets", async () => {
    const world = newWorld();
    world.agent("a", { turns });
    const runtime = await world.runtime();
    const start = { agent: "a", cwd: world.cwd };
    const original = await runtime.start({ ...start, id: "original", approve: "all", mcpServers });
    await original.prompt("work").result();
    await original.close();
    const secrets = () => readdirSync(join(world.home, `secrets-${world.namespace}`));
    const before = secrets();

    const file = resealed((await exported(runtime, "original")).replaceAll('"original"', '"copy"'), () => {});
    const copy = await runtime.import(file);
    const side = await copy.side();
    expect(side.capabilities.providerFork).toBe(false);
    await side.close();
    expect(await copy.prompt("work").result()).toMatchObject({ error: { code: "secret-unavailable" } });
    await runtime.start({ ...start, id: "copy", mcpServers });
    expect(await copy.prompt("work").result()).toMatchObject({
      status: "completed",
      denied: [{ title: "Edit" }],
    });

    await copy.delete();
    expect(secrets()).toEqual(before);
    expect(await original.prompt("still here").result()).toMatchObject({ status: "completed" });
  });
});

test("a running server shows an imported session, also one that it has seen deleted", async () => {
  const world = newWorld();
  const [server, runtime, file] = [await serve(world), await world.runtime(), await smallExport()];
  const phases = async () =>
    (await server.get("/runtime-states")).body.sessions.map(({ state }) => state.phase);
  for (let round = 0; round < 2; round++) {
    const session = await runtime.import(file);
    await expect.poll(phases).toEqual(["closed"]);
    await session.delete();
    await expect.poll(phases).toEqual([]);
  }
});

// Frozen: when this fails, the reader is wrong, and the file is not to be made again.
test("an export of version 1 opens", async () => {
  const runtime = await inMemory();
  const session = await runtime.import(
    createReadStream(join(import.meta.dirname, "../golden/export-v1.jsonl")),
  );
  expect(await session.snapshot()).toMatchObject({
    name: "golden",
    phase: "closed",
    inbox: [{ input: "held" }],
    turns: [
      { prompt: "edit", output: "allowed é 🙂", attachments: [{ type: "image" }], usage: { inputTokens: 7 } },
      { prompt: "long ".repeat(1000), status: "failed" },
    ],
  });
});

test("a session imports whatever it was doing when it was exported", async () => {
  const methods = { resume: { times: 1, error: { message: "not now" } } };
  const launcher = scriptedLauncher({ turns, methods, modes: ["ask", "plan"] });
  const source = await inMemory({ launcher, agents: { a: { command: "a", drain: { quietMs: 1 } } } });
  const session = await source.start({ agent: "a", approve: "ask", mode: "plan" });
  const hanging = session.prompt("hang", { timeout: 60_000 });
  await firstOf(hanging, "permission");
  await session.inbox.add("steer ".repeat(1000), { steer: true });
  await session.inbox.add("queued");
  await session.configure({ mode: "ask" });
  await hanging.cancel();
  await hanging.result();
  await session.close();
  for (const prompt of ["unheard", "fail"]) await session.prompt(prompt).result();
  await session.close();

  const file = await exported(source, session.id);
  const ends = [...parsed(file).entries()].filter(
    ([at, line]) => at > 1 && line.type === "commit" && !line.provider,
  );
  expect(ends.length).toBeGreaterThan(20);
  const target = await inMemory();
  for (const [end] of ends) {
    const copy = await target.import(resealed(file, (lines) => lines.splice(end)));
    expect(["idle", "interrupted", "closed"]).toContain((await copy.snapshot()).phase);
    await copy.setTitle("taken over");
    await copy.delete();
  }
});
