// Records the golden log of a new format: `node test/golden/record.mjs format-2`. It is done once, when
// the format is released. The files then stand for what users have stored, and are never written again.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { jetstreamManager } from "@nats-io/jetstream";
import { connect } from "@nats-io/transport-node";
import { createRuntime } from "reprise";
import { scriptedLauncher } from "reprise/testing";

const STREAMS = ["REPRISE", "REPRISE_BLOBS", "KV_reprise_names", "KV_reprise_cache"];
const WORK = [
  { think: "Let me look." },
  { plan: [{ text: "Edit a.txt", status: "in_progress" }] },
  { permission: { title: "Edit a.txt", diff: { path: "a.txt", oldText: "a", newText: "b" } } },
  { usage: { input: 10, output: 5, costUsd: 0.25 } },
  { say: "Done: naïve 👩‍👩‍👧" },
];
const turns = [
  { match: "^work", steps: WORK },
  { match: "^huge", steps: [{ tool: { title: "cat", output: "x".repeat(1_100_000) } }] },
  { match: "^steer", steps: [{ say: "Going. " }, { wait: "steer" }, { report: "echo" }] },
  { match: "^hang", steps: [{ say: "So far" }, { permission: { title: "make" } }] },
  { match: "^die", steps: [{ stderr: "panic\n" }, { exit: 3 }] },
];

const folder = new URL(`${process.argv[2]}/`, import.meta.url);
mkdirSync(folder);
const save = (name, text) => writeFileSync(new URL(`${name}.gz`, folder), gzipSync(text));
const home = mkdtempSync(join(tmpdir(), "reprise-golden-"));
const cli = (...args) =>
  execFileSync(process.execPath, ["dist/bin/reprise.js", ...args], {
    env: { ...process.env, REPRISE_HOME: home },
  });
const launcher = scriptedLauncher({ modes: ["default", "plan"], turns });
const open = () =>
  createRuntime({ home, launcher, agents: { golden: { command: "golden", drain: { quietMs: 0 } } } });
const until = async (turn, type) => {
  for await (const event of turn) if (event.type === type) return event;
};

const first = await open();
const start = (runtime, name, options) =>
  runtime.start({ agent: "golden", cwd: "/project", name, ...options });
const varied = await start(first, "varied", { mode: "plan", approve: "all" });
const { revision } = await varied.prompt("work", { key: "first" }).result();
await varied.prompt("work, denied", { approve: "none" }).result();
await varied
  .prompt("long ".repeat(1000), {
    attachments: [{ type: "image", mimeType: "image/png", data: "iVBORw0KGgo=" }],
  })
  .result();
await until(varied.prompt("steer"), "text");
await varied.prompt("left", { steer: true }).result();
await varied.prompt("die").result();
for (let count = 0; count < 8; count++) await varied.prompt("work").result();
await varied.setTitle("A bit of everything");
await varied.fork({ revision, name: "forked" });
await (await start(first, "huge")).prompt("huge").result();
const paused = await start(first, "paused", { approve: "ask" });
await until(paused.prompt("hang"), "permission");
const { itemId } = await paused.inbox.add("second");
await paused.inbox.add("first", { display: "First!" });
await paused.inbox.move(itemId, 1);
await first.dispose();

// This one is copied mid-turn, as a crash would leave it.
const second = await open();
await until((await start(second, "crashed", { approve: "ask" })).prompt("hang"), "permission");

const snapshots = {};
for (const { name, revision: head } of await second.list()) {
  snapshots[name] = [];
  for (let revision = 1; revision <= head; revision++)
    snapshots[name].push(await second.snapshot(name, { revision }));
}
save("snapshots.json", JSON.stringify(snapshots));
save("varied.jsonl", cli("export", "varied"));

const { url, credentialsFile } = JSON.parse(cli("doctor", "--json")).nats;
const nats = await connect({ servers: url, token: readFileSync(credentialsFile, "utf8").trim() });
const { streams } = await jetstreamManager(nats);
const messages = [];
for (const stream of STREAMS) {
  const { last_seq } = (await streams.info(stream)).state;
  for (let seq = 1; seq <= last_seq; seq++) {
    const message = await streams.getMessage(stream, { seq });
    if (message) messages.push([message.subject, Buffer.from(message.data).toString("base64")]);
  }
}
save("messages.json", JSON.stringify(messages));

await nats.close();
await second.dispose();
cli("stop");
rmSync(home, { recursive: true });
