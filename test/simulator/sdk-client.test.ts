// The official ACP client validates what it receives, so it is a judge that owes nothing to our code.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { client, ndJsonStream } from "@agentclientprotocol/sdk/unstable";
import { afterEach, beforeEach, expect, test } from "vitest";
import { programPath } from "../../src/shared/installation.ts";
import { scriptedAgent } from "../support/scripted-agent.ts";

let dir = "";
let children = [];
beforeEach(() => {
  dir = mkdtempSync(join(tmpdir(), "reprise simulator "));
  children = [];
});
afterEach(async () => {
  await Promise.all(children.map(({ child, exited }) => child.kill("SIGKILL") && exited));
  rmSync(dir, { recursive: true });
});

async function connect({ command, args }, choose = "allow_once") {
  const child = spawn(command, args, { env: { ...process.env, REPRISE_HOME: dir } });
  const exited = once(child, "exit");
  children.push({ child, exited });
  const updates = [];
  const { agent } = client({ name: "judge" })
    .onNotification("session/update", ({ params }) => void updates.push(params.update))
    .onRequest("session/request_permission", ({ params }) => ({
      outcome: { outcome: "selected", optionId: params.options.find(({ kind }) => kind === choose).optionId },
    }))
    .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));
  const where = { cwd: dir, mcpServers: [] };
  return {
    child,
    exited,
    updates,
    agent,
    hello: await agent.request("initialize", { protocolVersion: 1, clientCapabilities: {} }),
    open: (method = "session/new", sessionId = undefined) => agent.request(method, { ...where, sessionId }),
    prompt: (sessionId, text) =>
      agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] }),
    text: () =>
      updates
        .map((update) => (update.sessionUpdate === "agent_message_chunk" ? update.content.text : ""))
        .join(""),
  };
}

test("the official client understands a turn with every kind of update, cut into small frames", async () => {
  const diff = { path: "/a.txt", oldText: "a", newText: "b" };
  const steps = [
    { think: "hm" },
    { plan: [{ text: "edit" }] },
    { permission: { title: "Edit", diff } },
    { mode: "plan" },
    { usage: { input: 7, output: 3, costUsd: 0.5 } },
    { say: " 🙂\u2028é" },
  ];
  const script = { version: "2.0.0", modes: ["ask", "plan"], options: { model: ["s", "l"] }, frameBytes: 3 };
  const acp = await connect(scriptedAgent({ ...script, turns: [{ steps }] }, dir).config);
  const { sessionId, modes } = await acp.open();
  const configured = await acp.agent.request("session/set_config_option", {
    sessionId,
    configId: "model",
    value: "l",
  });

  expect(acp.hello.agentInfo.version).toBe("2.0.0");
  expect(modes.currentModeId).toBe("ask");
  expect(configured.configOptions).toMatchObject([{ id: "model", category: "model", currentValue: "l" }]);
  expect(await acp.prompt(sessionId, "go")).toMatchObject({
    stopReason: "end_turn",
    usage: { totalTokens: 10 },
  });
  await expect.poll(acp.text).toBe("allowed 🙂\u2028é");
  expect(acp.updates).toMatchObject([
    { sessionUpdate: "agent_thought_chunk" },
    { sessionUpdate: "plan", entries: [{ content: "edit", status: "pending" }] },
    { sessionUpdate: "tool_call", kind: "edit", status: "pending", content: [{ type: "diff", ...diff }] },
    { sessionUpdate: "tool_call_update", status: "completed" },
    { sessionUpdate: "agent_message_chunk" },
    { sessionUpdate: "current_mode_update", currentModeId: "plan" },
    { sessionUpdate: "usage_update", cost: { amount: 0.5 } },
    { sessionUpdate: "agent_message_chunk" },
  ]);
});

test("the session, the journal and the count of faults all survive a kill", async () => {
  const scripted = scriptedAgent(
    {
      turns: [{ turn: 1, steps: [{ gate: "die" }, { kill: "SIGKILL" }] }, { steps: [{ report: "recall" }] }],
      methods: { resume: { times: 1, error: { message: "held by another process" } } },
    },
    dir,
  );
  const first = await connect(scripted.config);
  const { sessionId } = await first.open();
  const lost = expect(first.prompt(sessionId, "one")).rejects.toThrow();
  scripted.openGate("die");
  expect(await first.exited).toEqual([null, "SIGKILL"]);
  await lost;

  const second = await connect(scripted.config);
  await expect(second.open("session/load", sessionId)).rejects.toMatchObject({ code: -32603 });
  const third = await connect(scripted.config);
  await third.open("session/load", sessionId);
  await third.prompt(sessionId, "two");

  await expect.poll(third.text).toBe('recall: ["one"]');
  expect(third.updates[0]).toMatchObject({ sessionUpdate: "user_message_chunk", content: { text: "one" } });
  expect(scripted.prompts()).toEqual(["one", "two"]);
  expect(scripted.alive()).toEqual([second.child.pid, third.child.pid]);
});

test("a cancel is heard in the middle of a stream that is as fast as its reader", async () => {
  const acp = await connect(scriptedAgent({ turns: [{ steps: [{ stream: 1e12 }] }] }, dir).config);
  const { sessionId } = await acp.open();
  const reply = acp.prompt(sessionId, "go");
  await expect.poll(acp.text).toMatch(/^chunk1 chunk2 /);
  await acp.agent.notify("session/cancel", { sessionId });
  expect(await reply).toEqual({ stopReason: "cancelled" });
});

test("a stubborn agent outlives its input and SIGTERM, and its children outlive it", async () => {
  const scripted = scriptedAgent(
    {
      ignore: ["end-input", "terminate"],
      onStart: [{ child: "attached" }, { child: "detached" }],
      turns: [{ steps: [{ gate: "speak" }, { say: "still here" }] }],
    },
    dir,
  );
  try {
    const acp = await connect(scripted.config);
    const reply = acp.prompt((await acp.open()).sessionId, "go");
    await expect.poll(scripted.prompts).toEqual(["go"]);
    acp.child.kill("SIGTERM");
    await new Promise((closed) => acp.child.stdin.end(closed));
    scripted.openGate("speak");
    expect(await reply).toEqual({ stopReason: "end_turn" });

    acp.child.kill("SIGKILL");
    await acp.exited;
    expect(scripted.alive()).toHaveLength(2);
  } finally {
    for (const pid of scripted.alive()) process.kill(pid, "SIGKILL");
  }
});

test("an agent can close its pipes and live on", async () => {
  const steps = [{ close: "stdin" }, { close: "stdout" }, { gate: "exit" }, { exit: 7 }];
  const scripted = scriptedAgent({ onStart: steps }, dir);
  const child = spawn(scripted.config.command, scripted.config.args);
  const exited = once(child, "exit");
  children.push({ child, exited });
  await once(child.stdout.resume(), "end");
  child.stdin.write("{}\n");
  expect(await once(child.stdin, "error")).toMatchObject([{ code: "EPIPE" }]);
  scripted.openGate("exit");
  expect(await exited).toEqual([7, null]);
});

test("the demo says what it is, remembers across processes, and only pretends to edit", async () => {
  const demo = { command: process.execPath, args: [programPath("simulator"), "demo"] };
  const first = await connect(demo);
  const { sessionId } = await first.open();
  await first.prompt(sessionId, "What is Reprise?");
  expect(first.text()).toMatch(/simulator.*durable host/s);
  first.child.stdin.end();
  expect(await first.exited).toEqual([0, null]);

  const second = await connect(demo);
  await second.open("session/resume", sessionId);
  await second.prompt(sessionId, "recall");
  await second.prompt(sessionId, "edit something");
  expect(second.text()).toMatch(/“What is Reprise\?”.*You allowed it/s);
  expect(readdirSync(dir)).toEqual(["demo"]);
});
