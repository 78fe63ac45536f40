import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cliIn } from "../support/cli.ts";
import { worlds } from "../support/world.ts";

const newWorld = worlds();
const STACK_TRACE = /^\s+at /m;

test.each([
  ["an unknown agent", ["run", "cladue", "hi"], 2, "agent-not-found", 'Did you mean "claude"?'],
  ["a missing folder", ["run", "demo", "hi", "--cwd", "nowhere"], 2, "invalid-argument", "nowhere"],
  ["an empty prompt", ["run", "demo", " "], 2, "invalid-argument", "The prompt is empty"],
  [
    "a missing prompt file",
    ["run", "demo", "-f", "task.md"],
    2,
    "invalid-argument",
    "task.md: there is no such file",
  ],
  ["a prompt without end", ["run", "demo", "-f", "/dev/zero"], 2, "limit-exceeded", "promptBytes"],
  ["a key with no session", ["run", "demo", "hi", "--key", "k"], 2, "invalid-argument", "needs -s"],
  ["a bad duration", ["run", "demo", "hi", "--timeout", "soon"], 2, "invalid-argument", "such as 500ms"],
  ["a misspelt command", ["repaly"], 2, "invalid-argument", "Did you mean replay?"],
  ["an unknown session", ["send", "nobody", "hi"], 4, "session-not-found", "nobody"],
])("%s is refused with its cause, and makes no session", async (_, args, code, errorCode, cause) => {
  const world = newWorld();
  const ended = await cliIn(world).run(...args, "--json");
  expect(ended).toMatchObject({ code, stderr: expect.stringContaining(cause) });
  expect(ended.stderr).not.toMatch(STACK_TRACE);
  expect(ended.lines()).toMatchObject([
    { type: "error", error: { code: errorCode, message: expect.stringContaining(cause) } },
  ]);
  expect(await (await world.runtime()).list()).toEqual([]);
});

test("a broken config is named with its line, and doctor still checks the rest", async () => {
  const world = newWorld();
  const cli = cliIn(world);
  writeFileSync(join(world.home, "config.json"), '{\n  "agents": { "a": }\n}');
  expect(await cli.run("run", "demo", "hi")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("config.json, line 2"),
  });

  const doctor = await cli.run("doctor", "--json");
  expect(doctor.code).toBe(1);
  const [{ checks, nats }] = doctor.lines();
  expect(checks.filter(({ status }) => status === "problem")).toMatchObject([{ name: "config" }]);
  expect(nats).toMatchObject({ url: world.nats.url, stream: `REPRISE-${world.namespace}` });
});

test("a revision out of range and a name in use elsewhere are refused, and change nothing", async () => {
  const world = newWorld();
  world.agent("a");
  const cli = cliIn(world);
  const session = await (await world.runtime()).start({ agent: "a", cwd: world.cwd, name: "s", lazy: true });
  const before = await session.snapshot();

  expect(await cli.run("replay", "s", "--at", "999")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("999"),
  });
  expect(await cli.run("run", "demo", "-s", "s", "hi")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("exists already"),
  });
  expect(await session.snapshot()).toEqual(before);
});

test("an agent that prints garbage and dies fails the turn with what it said, and the output is kept", async () => {
  const world = newWorld();
  const steps = [
    { stdout: "not json\n" },
    { say: "so far" },
    { stderr: "\x1b[2Jout of memory\n" },
    { exit: 7 },
  ];
  const agent = world.agent("a", { turns: [{ steps }] });
  const ended = await cliIn(world).run("run", "a", "hi");
  expect(ended).toMatchObject({
    code: 1,
    stdout: "so far\n",
    stderr: expect.stringContaining("out of memory"),
  });
  expect(ended.stderr).not.toContain("\x1b");
  expect(ended.stderr).not.toMatch(STACK_TRACE);
  expect(agent.alive()).toEqual([]);
});

test("a start that fails still ends with a result line", async () => {
  const world = newWorld();
  const agent = world.agent("a", { modes: ["default"] });
  const ended = await cliIn(world).run("run", "a", "hi", "--mode", "reckless", "--json");
  expect(ended.code).toBe(1);
  expect(ended.lines().at(-1)).toMatchObject({
    type: "result",
    status: "failed",
    error: { code: "initial-config" },
  });
  expect(agent.prompts()).toEqual([]);
  expect(agent.alive()).toEqual([]);
});

test("an agent that does not ask gets a warning by default, and refuses a policy that was chosen", async () => {
  const world = newWorld();
  world.agent("bold", {}, { asksPermission: false });
  const cli = cliIn(world);
  expect(await cli.run("run", "bold", "hi")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("warning:"),
  });
  expect(await cli.run("run", "bold", "hi", "--approve", "reads")).toMatchObject({ code: 2, stdout: "" });
});
