import { describe, expect, test } from "vitest";
import { scriptedLauncher } from "../../src/simulator/index.ts";

const WORDS = {
  acp: { new: "session/new", resume: "session/load", fork: "session/fork", delete: "session/delete" },
  codex: { new: "thread/start", resume: "thread/resume", fork: "thread/fork", delete: "thread/delete" },
};

/** The least client that can drive either protocol. */
async function connect(launcher, protocol) {
  const id = `launch-${launcher.launches().length + 1}`;
  const transport = await launcher.launch({
    id,
    command: "agent",
    args: [],
    cwd: "/project",
    env: { A: "b" },
  });
  const seen = [];
  const listeners = new Set();
  const exited = (async () => {
    let rest = "";
    for await (const frame of transport.frames) {
      if (frame.type === "exit") return frame;
      const lines = (rest + Buffer.from(frame.data)).split("\n");
      rest = lines.pop();
      seen.push(...lines.map((line) => JSON.parse(line)));
      for (const listener of listeners) listener();
    }
  })();
  const next = (fits, from = 0) =>
    new Promise((resolve) => {
      const look = () => {
        const found = seen.slice(from).find(fits);
        if (found && listeners.delete(look)) resolve(found);
      };
      listeners.add(look);
      look();
    });
  const send = (message) => transport.send(`${JSON.stringify(message)}\n`);
  let ids = 0;
  const call = async (method, params) => {
    const id = ids++;
    await send({ id, method, params });
    return next((message) => message.id === id && !message.method);
  };
  const codex = protocol === "codex";
  let session = "";
  let turnId = "";
  const scope = () => (codex ? { threadId: session } : { sessionId: session });
  await call("initialize", codex ? { clientInfo: { name: "test" } } : { protocolVersion: 1 });
  return {
    ...{ transport, seen, exited, next, send, call },
    async open(how = "new", source = undefined, more = {}) {
      session = source;
      const { result, error } = await call(WORDS[protocol][how], {
        ...scope(),
        cwd: "/w",
        mcpServers: [],
        ...more,
      });
      session = result?.sessionId ?? result?.thread?.id ?? source;
      return error ?? session;
    },
    async prompt(text) {
      const from = seen.length;
      const blocks = [{ type: "text", text }];
      if (!codex)
        return (await call("session/prompt", { ...scope(), prompt: blocks })).result?.stopReason ?? "failed";
      turnId = (await call("turn/start", { ...scope(), input: blocks })).result.turn.id;
      const end = await next(
        ({ method, params }) => method === "turn/completed" && params.threadId === session,
        from,
      );
      return { completed: "end_turn", interrupted: "cancelled", failed: "failed" }[end.params.turn.status];
    },
    steer(text) {
      const blocks = [{ type: "text", text }];
      return codex
        ? call("turn/steer", { ...scope(), expectedTurnId: turnId, input: blocks })
        : call("_session/steering", { ...scope(), prompt: blocks });
    },
    cancel: () =>
      codex
        ? call("turn/interrupt", { ...scope(), turnId })
        : send({ method: "session/cancel", params: scope() }),
    text: () =>
      seen
        .map(({ method, params }) => {
          if (method === "item/agentMessage/delta" && params.threadId === session) return params.delta;
          return params?.update?.sessionUpdate === "agent_message_chunk" ? params.update.content.text : "";
        })
        .join(""),
  };
}

async function begin(script, options) {
  const launcher = scriptedLauncher(script, options);
  const agent = await connect(launcher, script.protocol ?? "acp");
  return { launcher, agent, session: await agent.open() };
}

describe.each(["acp", "codex"])("in %s", (protocol) => {
  const playing = (steps, more = {}) => ({ protocol, turns: [{ steps, ...more }] });

  test("a prompt runs the first turn that fits it, or is echoed", async () => {
    const turns = [
      { match: "^b", steps: [{ say: "[b]" }] },
      { turn: 3, steps: [{ fail: { message: "no" } }] },
    ];
    const { agent, launcher } = await begin({ protocol, turns });
    const ends = [await agent.prompt("ab"), await agent.prompt("ba"), await agent.prompt("c")];
    expect(ends).toEqual(["end_turn", "end_turn", "failed"]);
    expect(agent.text()).toBe("echo: ab[b]");
    expect(launcher.prompts()).toEqual(["ab", "ba", "c"]);
  });

  test("a later launch can fork a session without changing it, and delete it", async () => {
    const { agent, launcher, session } = await begin(playing([{ report: "recall" }]));
    await agent.prompt("one");
    await launcher.reap("launch-1");
    const later = await connect(launcher, protocol);
    await later.open("fork", session);
    await later.prompt("aside");
    expect(later.text()).toBe('recall: ["one"]');
    await later.open("resume", session);
    await later.prompt("two");
    expect(later.text()).toMatch(/recall: \["one"\]$/);
    await later.open("delete", session);
    expect(await later.open("resume", session)).toHaveProperty("code", protocol === "acp" ? -32002 : -32600);
    expect(launcher.alive()).toEqual(["launch-2"]);
  });

  test.each([
    [undefined, "cancelled", "a"],
    ["end_turn", "end_turn", "a"],
    ["ignore", "end_turn", "ab"],
  ])("with onCancel %s, a cancelled turn ends as %s", async (onCancel, reason, text) => {
    const { agent, launcher } = await begin(
      playing([{ say: "a" }, { gate: "on" }, { say: "b" }], { onCancel }),
    );
    const end = agent.prompt("go");
    await expect.poll(agent.text).toBe("a");
    await agent.cancel();
    await agent.call("anything");
    launcher.openGate("on");
    expect([await end, agent.text()]).toEqual([reason, text]);
  });

  test("a turn can wait for a steer and a cancel, and talk after its end", async () => {
    const steps = [
      { say: "a " },
      { wait: "steer" },
      { report: "echo" },
      { wait: "cancel" },
      { end: "cancelled" },
    ];
    const { agent } = await begin(playing([...steps, { say: " late" }]));
    const end = agent.prompt("go");
    await expect.poll(agent.text).toBe("a ");
    await agent.steer("left");
    await agent.cancel();
    expect(await end).toBe("cancelled");
    await expect.poll(agent.text).toBe("a echo: left late");
  });

  test("a denial takes the other branch", async () => {
    const { agent } = await begin(
      playing([{ permission: { title: "rm" }, requestId: "x", denied: [{ say: "no" }] }]),
    );
    const end = agent.prompt("go");
    await agent.next(({ id }) => id === "x");
    await agent.send({
      id: "x",
      result: { decision: "decline", outcome: { outcome: "selected", optionId: "reject" } },
    });
    await end;
    expect(agent.text()).toBe("no");
  });

  test("a capability that is off has no method, and a reply can lack a field", async () => {
    const methods = { new: { omit: ["sessionId", "thread.id"] } };
    const { agent, session } = await begin({ protocol, methods, capabilities: { fork: false } });
    expect(session).toBeUndefined();
    expect(await agent.open("fork", "any")).toHaveProperty(
      "message",
      expect.stringMatching(/(session|thread)\/fork/),
    );
  });

  test("timed steps run on the given clock, and death leaves nothing on it", async () => {
    const timers = new Set();
    let now = 0;
    const after = (ms, callback) => {
      const timer = { ms, callback };
      timers.add(timer);
      return () => timers.delete(timer);
    };
    const script = playing([{ stream: 3, everyMs: 50, stamp: true }]);
    const { agent } = await begin(script, { clock: { now: () => now, after } });
    void agent.prompt("go");
    await expect.poll(() => timers.size).toBe(1);
    const [first] = timers;
    timers.clear();
    now += first.ms;
    first.callback();
    await expect.poll(() => timers.size).toBe(1);
    await agent.transport.stop("terminate");
    expect(await agent.exited).toEqual({ type: "exit", signal: "SIGTERM" });
    expect([agent.text(), timers.size]).toEqual(["0.000 50.000 ", 0]);
  });

  test("the same calls give the same messages", async () => {
    const run = async () => {
      const { agent } = await begin(playing([{ tool: { title: "ls" } }, { wait: 5 }, { stream: 600 }]));
      await agent.prompt("go");
      return agent.seen;
    };
    const first = await run();
    expect(first.length).toBeGreaterThan(600);
    expect(await run()).toEqual(first);
  });
});

test("Codex saves neither a thread with no turn nor an ephemeral fork", async () => {
  const { agent, launcher, session } = await begin({ protocol: "codex" });
  const other = await connect(launcher, "codex");
  expect(await other.open("resume", session)).toHaveProperty(
    "message",
    expect.stringContaining("no rollout"),
  );
  await agent.prompt("one");
  const side = await other.open("fork", session, { ephemeral: true, excludeTurns: true });
  expect(await other.prompt("aside")).toBe("end_turn");
  expect(await agent.open("resume", side)).toHaveProperty("message", expect.stringContaining("no rollout"));
});

test("a Codex turn goes on after a sub-agent's end, a retry and a question", async () => {
  const steps = [{ subAgent: "other" }, { retry: "busy" }, { question: "Which?", choices: ["a", "b"] }];
  const { agent } = await begin({ protocol: "codex", turns: [{ steps }] });
  const end = agent.prompt("go");
  const { id } = await agent.next(({ method }) => method === "item/tool/requestUserInput");
  await agent.send({ id, result: { answers: { q1: { answers: ["b"] } } } });
  expect([await end, agent.text()]).toEqual(["end_turn", "answer: b"]);
  expect(agent.seen.filter(({ method }) => method === "turn/completed")).toHaveLength(2);
  expect(agent.seen.find(({ method }) => method === "error").params.willRetry).toBe(true);
});

test("part of a replay can come after the reply to session/load", async () => {
  const { agent, session } = await begin({ lateReplay: 1 });
  await agent.prompt("one");
  const from = agent.seen.length;
  await agent.open("resume", session);
  const order = agent.seen.slice(from).map(({ params }) => params?.update.content.text ?? "reply");
  expect(order).toEqual(["one", "reply", "echo: one"]);
});

test("an endless line waits for its reader, and a failed stop can be tried again", async () => {
  const launcher = scriptedLauncher({ onStart: [{ stdout: "x", repeat: "forever" }] }, { failedStops: 1 });
  const transport = await launcher.launch({ id: "a", command: "agent", args: [], cwd: "/", env: {} });
  await new Promise(setImmediate);
  await expect(transport.stop("kill")).rejects.toThrow("could not be stopped");
  await transport.stop("kill");
  const frames = [];
  for await (const frame of transport.frames) frames.push(frame.data?.length ?? frame.signal);
  expect(frames).toEqual([65_536, "SIGKILL"]);
  await expect(transport.send("{}\n")).rejects.toThrow("closed");
});

test("a misspelt script is refused, with the place", () => {
  expect(() => scriptedLauncher({ turns: [{ steps: [{ sya: "hi" }] }] })).toThrow("script.turns[0].steps[0]");
  expect(() => scriptedLauncher({ methods: { new: { eror: {} } } })).toThrow('no field "eror"');
});
