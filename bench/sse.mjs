// Many SSE clients follow one streaming session, and one of them stops reading.
// Alone: npm run build && node bench/sse.mjs
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { createRuntime } from "reprise";

const TOKEN = "benchmark";
const HEADERS = { authorization: `Bearer ${TOKEN}`, "content-type": "application/json" };
const LONGEST_RUN_MS = 10 * 60_000;
/** After every 20 events. Unpaced, the server outruns this one process, which reads for all the clients. */
const PAUSE_MS = 40;
const MIB = 1024 * 1024;
const program = (name) => fileURLToPath(new URL(`../dist/bin/${name}.js`, import.meta.url));

/** Throws unless every reading client got every event once and in order, and the stalled one was dropped. */
export async function benchSse({ clients = 200, chunks = 20_000, chunkBytes = 800 } = {}) {
  assert(!process.env.REPRISE_NATS_URL, "Unset REPRISE_NATS_URL: the benchmark runs a server of its own.");
  const home = mkdtempSync(join(tmpdir(), "reprise-bench-"));
  const script = join(home, "script.json");
  // Text and thoughts take turns, because adjacent text would be stored as one event.
  const steps = Array.from({ length: chunks }, (_, index) =>
    index % 2 ? { say: "x".repeat(chunkBytes) } : { think: "y".repeat(chunkBytes) },
  ).flatMap((step, index) => (index % 20 ? [step] : [step, { wait: PAUSE_MS }]));
  writeFileSync(script, JSON.stringify({ turns: [{ steps }] }));
  const streamer = { protocol: "acp", command: process.execPath, args: [program("simulator"), script] };
  writeFileSync(join(home, "config.json"), JSON.stringify({ agents: { streamer } }));
  const env = { ...process.env, REPRISE_HOME: home, REPRISE_TOKEN: TOKEN };
  const server = spawn(process.execPath, [program("reprise"), "serve", "--port", "0"], {
    env,
    stdio: ["ignore", "pipe", "ignore"],
    timeout: LONGEST_RUN_MS,
  });
  const exited = once(server, "exit");
  try {
    const { value: url } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
    assert(url, "reprise serve did not start. Run npm run build first.");
    return {
      clients,
      chunks,
      ...(await measure({ url, pid: server.pid, home, clients, chunks, chunkBytes })),
    };
  } finally {
    server.kill();
    await exited;
    execFileSync(process.execPath, [program("reprise"), "stop"], { env });
    rmSync(home, { recursive: true, force: true });
  }
}

async function measure({ url, pid, home, clients, chunks, chunkBytes }) {
  const post = async (path, body) =>
    (await fetch(url + path, { method: "POST", headers: HEADERS, body: JSON.stringify(body) })).json();
  const metric = async (name) => {
    const text = await (await fetch(`${url}/metrics`, { headers: HEADERS })).text();
    return Number(new RegExp(`^${name} (.*)`, "m").exec(text)[1]);
  };
  const connect = async () =>
    (await once(get(`${url}/events`, { headers: HEADERS, agent: false }), "response"))[0];

  const { sessionPath } = await post("/sessions", { agent: "streamer", cwd: home });
  const [stalled, ...readers] = await Promise.all(Array.from({ length: clients }, connect));
  stalled.on("error", () => {});
  const samples = [];
  const sample = () => metric("process_resident_memory_bytes").then((bytes) => samples.push(bytes), noop);
  const sampler = setInterval(sample, 250).unref();
  const began = performance.now();
  const reading = readAlike(readers);
  await post(`/inbox/items?session=${sessionPath}`, { input: "go" });
  const received = await reading.finally(() => clearInterval(sampler));
  const seconds = (performance.now() - began) / 1000;
  await sample();
  const dropped = await metric("reprise_sse_dropped_total");
  assert.equal(dropped, 1, "The stalled client, and no other, should have been dropped.");
  stalled.destroy();

  const [opening, ...messages] = received.toString().trimEnd().split("\n\n");
  const idOf = (message) => /^id: (.*)/m.exec(message)[1];
  const stored = await storedTurn(home, idOf(opening));
  assert.deepEqual(messages.map(idOf), stored.cursors);
  assert.equal(stored.characters, chunks * chunkBytes);
  return {
    events: messages.length,
    mibPerClient: received.length / MIB,
    seconds,
    deliveriesPerSecond: (messages.length * readers.length) / seconds,
    dropped,
    serverPeakRssMib: (kernelPeakRss(pid) ?? Math.max(...samples)) / MIB,
  };
}

/** Reads each stream to the end of the turn. All must hold the same bytes, so only those need parsing. */
async function readAlike(streams) {
  let shared = Buffer.alloc(32 * MIB);
  let known = 0;
  let end = Number.POSITIVE_INFINITY;
  function extend(bytes) {
    if (known + bytes.length > shared.length) shared = Buffer.concat([shared], 2 * shared.length);
    const from = Math.max(0, known - 4096);
    known += bytes.copy(shared, known);
    const tail = shared.subarray(from, known);
    const last = tail.indexOf('"type":"turn_end"');
    if (last >= 0 && tail.includes("\n\n", last)) end = from + tail.indexOf("\n\n", last) + 2;
  }
  async function read(stream) {
    let at = 0;
    for await (const chunk of stream) {
      const bytes = withoutHeartbeats(chunk);
      const overlap = Math.min(bytes.length, known - at);
      assert.equal(
        shared.compare(bytes, 0, overlap, at, at + overlap),
        0,
        "Two clients got different events.",
      );
      if (overlap < bytes.length) extend(bytes.subarray(overlap));
      at += bytes.length;
      if (at >= end) return;
    }
    assert.fail("A stream ended before the turn did.");
  }
  await Promise.all(streams.map(read)).catch((error) => {
    throw error.code === "ECONNRESET"
      ? new Error("A reading client fell behind and was dropped. Is the machine busy?")
      : error;
  });
  return shared.subarray(0, end);
}

function withoutHeartbeats(chunk) {
  const heartbeat = ": heartbeat\n\n";
  return chunk.includes(heartbeat)
    ? Buffer.from(chunk.toString("latin1").replaceAll(heartbeat, ""), "latin1")
    : chunk;
}

async function storedTurn(home, after) {
  const runtime = await createRuntime({ home });
  const stored = { cursors: [], characters: 0 };
  try {
    for await (const event of runtime.watch({ after })) {
      stored.cursors.push(event.cursor);
      stored.characters += event.text?.length ?? 0;
      if (event.type === "turn_end") return stored;
    }
  } finally {
    await runtime.dispose();
  }
}

/** Exact, where samples can miss the peak. Linux only. */
function kernelPeakRss(pid) {
  const file = `/proc/${pid}/status`;
  return existsSync(file) ? 1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync(file, "utf8"))[1]) : undefined;
}

function noop() {}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.log(await benchSse());
