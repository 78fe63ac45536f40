import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cliIn } from "../support/cli.ts";
import { worlds } from "../support/world.ts";

const newWorld = worlds();

/** Knows how to start a thread and a turn, and nothing else. It says its prompt's parts back, joined. */
const BARE_CODEX = `
const send = (message) => console.log(JSON.stringify(message));
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  if (method === "initialize") return send({ id, result: {} });
  if (method === "thread/start") return send({ id, result: { thread: { id: "t" } } });
  if (method === "thread/fork" && process.argv[2]) return require("node:fs").writeFileSync(process.argv[2], "");
  if (method !== "turn/start") return send({ id, error: { code: -32601, message: "Method not found" } });
  const delta = params.input.map(({ text }) => text).join("");
  send({ id, result: { turn: { id: "u" } } });
  send({ method: "item/agentMessage/delta", params: { threadId: "t", turnId: "u", itemId: "i", delta } });
  send({ method: "turn/completed", params: { threadId: "t", turn: { id: "u", status: "completed" } } });
});`;

test("with a bare agent, neither advice nor a prompt runs on from what stands before it", async () => {
  const world = newWorld();
  writeFileSync(join(world.cwd, "bare.cjs"), BARE_CODEX);
  const cli = cliIn(world);
  await cli.json("run", `codex:"${process.execPath}" bare.cjs`, "-s", "s", "first");

  expect((await cli.run("send", "s", "again")).stderr).toContain("Method not found. To carry");
  await cli.json("fork", "s", "-s", "forked");
  expect(await cli.json("rm", "s")).toMatchObject({ deleted: true, providerSessionKept: true });
  expect((await cli.json("send", "forked", "next")).output).toMatch(/history\.\n\nnext$/);
});

test("Ctrl-C while a side is opening is an abort, not a failure", async () => {
  const world = newWorld();
  writeFileSync(join(world.cwd, "bare.cjs"), BARE_CODEX);
  const cli = cliIn(world);
  await cli.json("run", `codex:"${process.execPath}" bare.cjs stalled`, "-s", "s", "first");

  const side = cli.start(["side", "s", "why?", "--json"]);
  await expect.poll(() => existsSync(join(world.cwd, "stalled"))).toBe(true);
  side.child.kill("SIGINT");
  const { code, stderr, lines } = await side.ended;
  expect([code, stderr]).toEqual([130, ""]);
  expect(lines()).toMatchObject([{ type: "result", status: "aborted", error: { code: "aborted" } }]);
});

test.runIf(process.platform === "linux").each(["ls", "doctor"])(
  "%s names a home that the file system will not make, instead of trying for ever",
  async (command) => {
    const env = { REPRISE_HOME: "/proc/reprise/home", REPRISE_NATS_URL: undefined };
    const { code, stdout, stderr } = await cliIn(newWorld()).start([command], { env }).ended;
    expect(code).toBeGreaterThan(0);
    expect(stdout + stderr).toContain("/proc/reprise");
    expect(stderr).not.toMatch(/^\s+at /m);
  },
);

test("the last line suggests a fork where the agent could not resume for a send", async () => {
  const world = newWorld();
  world.agent("forgetful", { capabilities: { load: false, resume: false } });

  expect((await cliIn(world).run("run", "forgetful", "-s", "s", "hi")).stderr).toContain(
    "carry on: reprise fork s",
  );
});
