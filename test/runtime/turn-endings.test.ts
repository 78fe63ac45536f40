// What only one of the protocols can say about a turn.
import { expect, test } from "vitest";
import { all, firstOf, worlds } from "../support/world.ts";

const newWorld = worlds();

async function turnOf(steps, { protocol = "acp", entry = {}, approve = undefined } = {}) {
  const world = newWorld();
  const agent = world.agent("a", { protocol, turns: [{ steps }] }, entry);
  const session = await (await world.runtime()).start({ agent: "a", cwd: world.cwd, approve });
  return { agent, session, turn: session.prompt("go") };
}

test("a reply with no stop reason completes the turn", async () => {
  const { turn } = await turnOf([{ say: "done" }, { end: null }]);
  expect(await turn.result()).toMatchObject({ status: "completed", output: "done" });
});

test.each(["refusal", "max_tokens", "max_turn_requests"])(
  "the stop reason %s fails the turn and keeps its output",
  async (stopReason) => {
    const { turn } = await turnOf([{ say: "part" }, { end: stopReason }]);
    expect(await turn.result()).toMatchObject({
      status: "failed",
      stopReason,
      output: "part",
      error: { message: expect.stringContaining(stopReason) },
    });
  },
);

test("a chunk that trails the reply is part of the output", async () => {
  const steps = [{ say: "early" }, { end: "end_turn" }, { wait: 100 }, { say: " late" }];
  const { turn } = await turnOf(steps, { entry: { drain: { quietMs: 2000, capMs: 30_000 } } });

  const states = (await all(turn)).filter(({ type }) => type === "state");

  expect((await turn.result()).output).toBe("early late");
  expect(states).toContainEqual(
    expect.objectContaining({ phase: "finishing", state: { live: { turn: "draining" } } }),
  );
});

test("an agent that never falls quiet is drained only up to the cap", async () => {
  const steps = [{ end: "end_turn" }, { stream: 1_000_000, everyMs: 5 }];
  const { turn } = await turnOf(steps, { entry: { drain: { quietMs: 3_600_000, capMs: 100 } } });
  expect((await turn.result()).status).toBe("completed");
});

test("neither a Codex sub-agent's end nor an error that will be retried ends the turn", async () => {
  const { turn } = await turnOf(
    [{ say: "a" }, { subAgent: "not ours" }, { retry: "overloaded" }, { say: "b" }],
    { protocol: "codex" },
  );
  expect(await turn.result()).toMatchObject({ status: "completed", output: "ab" });
});

test("a Codex question is answered by the user", async () => {
  const { turn } = await turnOf([{ question: "Which colour?", choices: ["red", "blue"] }], {
    protocol: "codex",
    approve: "ask",
  });
  const { requestId, questions } = await firstOf(turn, "permission");

  await turn.answer(requestId, { [questions[0].id]: ["blue"] });

  expect((await turn.result()).output).toContain("blue");
});

const [ALWAYS, ONCE, NEVER, NOT_NOW] = [
  { id: "reject", kind: "allow_always" },
  { id: "no", kind: "allow_once" },
  { id: "yes", kind: "reject_always" },
  { id: "allow", kind: "reject_once" },
];

test.each([
  ["all", "execute", [ALWAYS, NEVER, NOT_NOW, ONCE], ONCE],
  ["all", "execute", [ALWAYS, NOT_NOW], NOT_NOW],
  ["reads", "read", [ALWAYS, ONCE, NOT_NOW], ONCE],
  ["reads", "edit", [ONCE, NEVER, NOT_NOW], NOT_NOW],
  ["none", "read", [ONCE, NEVER], NEVER],
  ["none", "read", [ALWAYS, ONCE], undefined],
])(
  "the policy %s answers a request to %s by the kinds of its options",
  async (approve, kind, options, chosen) => {
    const { agent, turn } = await turnOf([{ permission: { title: "tool", kind }, options }], { approve });

    const { denied } = await turn.result();

    const outcome = chosen ? { outcome: "selected", optionId: chosen.id } : { outcome: "cancelled" };
    expect(agent.received().flatMap(({ result }) => result ?? [])).toEqual([{ outcome }]);
    expect(denied).toHaveLength(chosen === ONCE ? 0 : 1);
  },
);

test("usage adds up over turns, with cost counted once", async () => {
  const { session, turn } = await turnOf([{ usage: { input: 10, output: 5, costUsd: 0.25 } }]);
  await turn.result();

  const second = await session.prompt("again").result();

  expect(second.usage).toMatchObject({
    inputTokens: 10,
    outputTokens: 5,
    cost: { amount: 0.25, currency: "USD" },
  });
  expect((await session.snapshot()).usage).toMatchObject({
    inputTokens: 20,
    outputTokens: 10,
    cost: { amount: 0.5 },
  });
});

test("a reader that falls far behind still gets every event once", async () => {
  const { turn } = await turnOf([{ stream: 3000, text: "x".repeat(1000) }]);
  const { output } = await turn.result();

  const events = await all(turn);

  expect(events.map(({ text }) => text ?? "").join("") === output).toBe(true);
  expect(output).toHaveLength(3_000_000);
  expect(new Set(events.map(({ cursor }) => cursor)).size).toBe(events.length);
});
