import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cliIn } from "../support/cli.ts";
import { all, worlds } from "../support/world.ts";

const newWorld = worlds();
const STALLS = { steps: [{ say: "begun" }, { wait: "forever" as const }] };

test("the answer goes to stdout and progress to stderr, with no control sequence in either", async () => {
  const world = newWorld();
  const steps = [
    { say: "red\x1b[3" },
    { say: "1m text\x1b]0;ti" },
    { say: "tle\x07\u009b2J" },
    { tool: { title: "npm \x1b[2Ktest", kind: "read" as const } },
    { usage: { input: 1200, output: 34 } },
  ];
  world.agent("a", { turns: [{ steps }] });
  const { code, stdout, stderr } = await cliIn(world).run("run", "a", "-s", "my work", "hi");
  expect({ code, stdout }).toEqual({ code: 0, stdout: "red text\n" });
  expect(stderr).toMatch(
    /^✓ npm test\n✓ completed · .+ · 1\.2k in, 34 out · continue: reprise send 'my work' "…"\n$/,
  );
});

test("a prompt comes from stdin or from a file as Windows saves it, with attachments", async () => {
  const world = newWorld();
  const agent = world.agent("a");
  const cli = cliIn(world);
  writeFileSync(join(world.cwd, "task.txt"), Buffer.from("\ufeffzwölf\r\nlines\r\n", "utf16le"));
  writeFileSync(join(world.cwd, "shot"), Buffer.from("\x89PNG\r\n\x1a\n", "latin1"));

  const piped = await cli.start(["run", "a", "-s", "s", "-q", "-f", "-"], { stdin: "piped\n" }).ended;
  expect(piped).toMatchObject({ code: 0, stdout: "echo: piped\n", stderr: "" });
  await cli.json("send", "s", "-f", "task.txt", "--attach", "shot");
  expect(agent.received("session/prompt")[1].params.prompt).toMatchObject([
    { type: "text", text: "zwölf\nlines" },
    { type: "image", mimeType: "image/png" },
  ]);
});

test("with no terminal a change is denied and reported, and the exit code is 5", async () => {
  const world = newWorld();
  world.agent("a", { turns: [{ steps: [{ permission: { title: "rm -r build" } }] }] });
  const cli = cliIn(world);
  expect((await cli.json("run", "a", "-s", "s", "hi", "--approve", "all")).output).toBe("allowed");
  const ended = await cli.run("send", "s", "again", "--json");
  expect(ended.code).toBe(5);
  expect(ended.lines().at(-1)).toMatchObject({
    status: "completed",
    output: "denied",
    denied: [{ title: "rm -r build" }],
  });
});

test("a plain number is a timeout in seconds, and the exit code is 3", async () => {
  const world = newWorld();
  const agent = world.agent("a", { turns: [STALLS] });
  const ended = await cliIn(world).run("run", "a", "hi", "--timeout", "0.2", "--json");
  expect(ended.code).toBe(3);
  expect(ended.lines().at(-1)).toMatchObject({ type: "result", status: "timeout" });
  expect(agent.alive()).toEqual([]);
});

test.each(["SIGINT", "SIGTERM", "SIGHUP"] as const)(
  "%s cancels the turn and leaves no agent",
  async (signal) => {
    const world = newWorld();
    const agent = world.agent("a", { turns: [STALLS] });
    const running = cliIn(world).start(["run", "a", "hi", "--json"]);
    await running.prints("begun");
    running.child.kill(signal);
    expect((await running.ended).code).toBe(130);
    expect(running.lines().at(-1)).toMatchObject({ type: "result", status: "aborted", output: "begun" });
    expect(agent.alive()).toEqual([]);
  },
);

test("a second Ctrl-C kills an agent that ignores the first", async () => {
  const world = newWorld();
  const agent = world.agent(
    "a",
    {
      turns: [
        {
          steps: [
            { say: "begun" },
            { wait: "cancel" },
            { wait: 100 },
            { say: "ignored" },
            { wait: "forever" },
          ],
          onCancel: "ignore",
        },
      ],
    },
    { cancelGraceMs: 600_000 },
  );
  const running = cliIn(world).start(["run", "a", "hi"]);
  await running.prints("begun");
  running.child.kill("SIGINT");
  await running.prints("ignored");
  running.child.kill("SIGINT");
  expect((await running.ended).code).toBe(130);
  expect(agent.alive()).toEqual([]);
});

test("a reader that leaves ends the command quietly", async () => {
  const world = newWorld();
  const agent = world.agent("a", { turns: [{ steps: [{ stream: 100_000, everyMs: 5 }] }] });
  const running = cliIn(world).start(["run", "a", "hi", "-q"]);
  await running.prints("chunk1");
  running.child.stdout.destroy();
  expect(await running.ended).toMatchObject({ code: 130, stderr: "" });
  expect(agent.alive()).toEqual([]);
});

test("a reader that stalls loses nothing, and does not hold the turn up", async () => {
  const world = newWorld();
  world.agent("a", { turns: [{ steps: [{ stream: 500, text: "x".repeat(10_000) }] }] });
  const runtime = await world.runtime();
  const running = cliIn(world).start(["run", "a", "hi"]);
  running.child.stdout.pause();
  await expect.poll(() => runtime.list()).toMatchObject([{ phase: "idle", turnCount: 1 }]);
  running.child.stdout.resume();
  const { code, stdout } = await running.ended;
  expect([code, stdout.length]).toEqual([0, 5_000_001]);
});

test("the same key gives the first result again, and other content under it is refused", async () => {
  const world = newWorld();
  const agent = world.agent("a");
  const cli = cliIn(world);
  const first = await cli.json("run", "a", "-s", "s", "--key", "k", "once");
  expect(await cli.json("run", "a", "-s", "s", "--key", "k", "once")).toEqual(first);
  const other = await cli.run("send", "s", "--key", "k", "twice", "--json");
  expect([other.code, other.lines()[0].error.code]).toEqual([2, "idempotency-conflict"]);
  expect(agent.prompts()).toEqual(["once"]);
});

test("inside another agent the child starts, without our credentials, and no secret reaches the log", async () => {
  const world = newWorld();
  const turns = [{ match: "environment", steps: [{ report: "environment" as const }] }];
  const agent = world.agent("a", { turns }, { env: { API_KEY: "secret-of-config" } });
  const cli = cliIn(world);
  const servers = { docs: { command: "docs-server", env: { TOKEN: "secret-of-mcp" } } };
  writeFileSync(join(world.cwd, "mcp.json"), JSON.stringify({ mcpServers: servers }));
  const env = { CLAUDECODE: "1", REPRISE_TOKEN: "secret-of-server", OTHER_KEY: "secret-of-shell" };

  const first = await cli.start(["run", "a", "-s", "s", "--mcp-config", "mcp.json", "hi"], { env }).ended;
  expect(first.code).toBe(0);
  expect(JSON.stringify(agent.received("session/new"))).toContain("secret-of-mcp");
  const runtime = await world.runtime();
  const stored = [await all(runtime.records("s")), await all(runtime.records("s", { provider: true }))];
  expect(JSON.stringify(stored)).not.toContain("secret-of");

  const { stdout } = await cli.start(["send", "s", "environment"], { env }).ended;
  expect(stdout).toContain("secret-of-shell");
  expect(stdout).not.toMatch(/"(CLAUDECODE|REPRISE_TOKEN|REPRISE_NATS_URL)"/);
});
