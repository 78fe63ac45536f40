import { expect, test } from "vitest";
import { cliIn } from "../support/cli.ts";
import { worlds } from "../support/world.ts";

const newWorld = worlds();
const TURNS = [
  { match: "^slow", steps: [{ say: "begun " }, { gate: "go" }, { say: "done" }] },
  { match: "^edit", steps: [{ permission: { title: "rm -r build" } }] },
];

async function busySession() {
  const world = newWorld();
  const agent = world.agent("a", { turns: TURNS });
  const cli = cliIn(world);
  const running = cli.start(["run", "a", "-s", "s", "slow"]);
  await running.prints("begun");
  return { agent, cli, running, session: await (await world.runtime()).get("s") };
}

test("a send to a busy session queues, and takes the session over when its owner leaves", async () => {
  const { agent, cli, running, session } = await busySession();
  const waiting = cli.start(["send", "s", "next"]);
  await expect.poll(() => session.inbox.list()).toMatchObject({ items: [{ input: "next" }] });

  agent.openGate("go");
  expect(await running.ended).toMatchObject({ code: 0, stdout: "begun done\n" });
  expect(await waiting.ended).toMatchObject({ code: 0, stdout: "echo: next\n" });
  expect(agent.prompts()).toEqual(["slow", "next"]);
  expect(agent.alive()).toEqual([]);
});

test("cancel holds the queue, which can be changed, passed by a caller who waits, and resumed", async () => {
  const { agent, cli, running, session } = await busySession();
  const ids: string[] = [];
  for (const text of ["one", "two", "three"]) ids.push((await session.inbox.add(text)).itemId);

  expect(await cli.json("cancel", "s")).toMatchObject({ cancelled: true, paused: true, queued: 3 });
  expect((await running.ended).code).toBe(130);
  await cli.json("inbox", "s", "drop", ids[0]);
  await cli.json("inbox", "s", "edit", ids[1], "second");
  expect((await cli.run("inbox", "s", "move", ids[2], "0")).stdout).toMatch(/three\n.*second\n.*paused/);
  expect(await cli.run("send", "s", "ahead")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("holds 2 prompts"),
  });

  await cli.json("inbox", "s", "resume");
  expect((await cli.run("attach", "s")).code).toBe(0);
  expect(agent.prompts()).toEqual(["slow", "ahead", "three", "second"]);
});

test("a side from a second process sees the running turn, and leaves it alone", async () => {
  const { agent, cli, running, session } = await busySession();
  const { revision } = await session.snapshot();
  expect((await cli.json("side", "s", "why?")).output).toContain("slow");
  expect(await session.snapshot()).toMatchObject({ revision, phase: "executing" });

  agent.openGate("go");
  expect(await running.ended).toMatchObject({ code: 0, stdout: "begun done\n" });
  expect(agent.alive()).toEqual([]);
});

test("log --follow goes on with new records until it is interrupted", async () => {
  const { agent, cli } = await busySession();
  const following = cli.start(["log", "s", "--follow"]);
  await following.prints('text "begun "');
  agent.openGate("go");
  await following.prints('text "done"');
  following.child.kill("SIGINT");
  expect(await following.ended).toMatchObject({ code: 130, stderr: "" });
});

test("a detached turn runs in a background host, which keeps the agent warm until stop", async () => {
  const world = newWorld();
  const agent = world.agent("a", { turns: TURNS });
  const cli = cliIn(world);
  expect(await cli.json("run", "a", "-s", "s", "--detach", "slow")).toMatchObject({
    type: "accepted",
    duplicate: false,
  });
  const attached = cli.start(["attach", "s", "--json"]);
  await attached.prints("begun");
  agent.openGate("go");
  expect((await attached.ended).code).toBe(0);
  const texts = attached.lines().filter(({ type }) => type === "text");
  expect(await cli.run("attach", "s", "--after", texts[0].cursor)).toMatchObject({
    code: 0,
    stdout: "done\n",
  });

  await cli.json("send", "s", "--detach", "edit");
  expect(await cli.run("attach", "s")).toMatchObject({ code: 5, stdout: "begun done\ndenied\n" });
  expect(agent.alive()).toEqual([agent.pids()[0]]);
  expect(await cli.json("stop")).toEqual({ backgroundHosts: 1, localServer: false });
  expect(agent.alive()).toEqual([]);
});

test("a detached request waits for an answer, and of two that race one wins and the other is told", async () => {
  const world = newWorld();
  world.agent("a", { turns: TURNS });
  const cli = cliIn(world);
  await cli.json("run", "a", "-s", "s", "--detach", "--approve", "ask", "edit");
  const attached = cli.start(["attach", "s"]);
  await attached.prints("reprise answer s r1 ", "stderr");

  const [allow, reject] = await Promise.all(
    ["allow_once", "reject_once"].map((option) => cli.run("answer", "s", "r1", option, "--json")),
  );
  expect([allow.code, reject.code].sort()).toEqual([0, 1]);
  expect((allow.code ? allow : reject).lines()[0].error.code).toBe("request-settled");
  expect((await attached.ended).stdout).toBe(allow.code ? "denied\n" : "allowed\n");
});

test("a fork says what it left out, and outlives a parent that rm --older-than prunes", async () => {
  const world = newWorld();
  world.agent("a", { turns: [{ match: "first", steps: [{ think: "hm" }, { say: "one" }] }] });
  world.agent("b", { turns: TURNS });
  const cli = cliIn(world);
  const runtime = await world.runtime();
  const session = await runtime.start({ agent: "a", cwd: world.cwd, name: "s" });
  const { revision } = await session.prompt("first").result();
  await session.prompt("second").result();

  const { stderr } = await cli.run("fork", "s", "--at", `${revision}`, "--agent", "b", "-s", "copy");
  expect(stderr).toMatch(/Left out: The agent's thoughts.*Files are not rewound/s);
  expect(await cli.json("close", "s")).toMatchObject({ phase: "closed" });
  const copy = await runtime.get("copy");
  await copy.inbox.pause();
  await copy.inbox.add("held");

  expect(await cli.run("rm", "--older-than", "1d")).toMatchObject({ code: 0, stdout: "" });
  expect(await cli.json("rm", "--older-than", "0")).toMatchObject({ sessionId: session.id, deleted: true });
  expect(await cli.json("ls")).toMatchObject([{ name: "copy", paused: true }]);
  const { output } = await copy.prompt("and now?").result();
  expect([output.includes("first"), output.includes("second")]).toEqual([true, false]);
});

test("rm keeps a session whose agent refuses, unless it is forced", async () => {
  const world = newWorld();
  world.agent("a", { methods: { delete: { error: { message: "in use" } } } });
  const cli = cliIn(world);
  const runtime = await world.runtime();
  await runtime.start({ agent: "a", cwd: world.cwd, name: "s" });

  expect(await cli.run("rm", "s")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/in use.*--force/s),
  });
  expect(await cli.json("rm", "s", "--force")).toMatchObject({ providerSessionKept: true });
  expect(await runtime.list()).toEqual([]);
});
