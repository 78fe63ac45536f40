import { describe, expect, test } from "vitest";
import { check } from "./checker.ts";

const soundRun = () => ({
  sent: [
    {
      session: "s",
      text: "one",
      answer: "ab",
      itemIds: ["1", "1"],
      result: { status: "completed", output: "ab" },
    },
    { session: "s", text: "two", answer: "cd", itemIds: ["2"] },
    { session: "s", text: "never acknowledged", answer: "ef", itemIds: [] },
  ],
  sessions: [
    {
      sessionId: "s",
      phase: "idle",
      inbox: [],
      turns: [
        { id: "1", prompt: "one", output: "ab", status: "completed", endRevision: 4 },
        {
          id: "2",
          prompt: "two",
          output: "c",
          status: "interrupted",
          error: { code: "interrupted" },
          endRevision: 8,
        },
      ],
    },
  ],
  received: ["one", "two"],
  orphans: [],
  verifications: [{ sessionId: "s" }],
});

describe("the campaign's checker", () => {
  test("passes a run in which an interrupted prompt arrived once or not at all", () => {
    expect(check(soundRun())).toEqual([]);
    expect(check({ ...soundRun(), received: ["one"] })).toEqual([]);
  });

  test.each([
    ["lost", "an acknowledged prompt without a turn", (run) => run.sessions[0].turns.pop()],
    ["lost", "a completed prompt that no agent saw", (run) => run.received.shift()],
    ["doubled", "an interrupted prompt that was sent again", (run) => run.received.push("two")],
    ["doubled", "two items for one key", (run) => run.sent[0].itemIds.push("3")],
    ["untrue", "a prompt that only the agent knows", (run) => run.received.push("never acknowledged")],
    [
      "untrue",
      "a result that the log denies",
      (run) => Object.assign(run.sent[0].result, { status: "failed" }),
    ],
    ["untrue", "an interruption without a reason", (run) => delete run.sessions[0].turns[1].error],
    ["output", "repeated output", (run) => Object.assign(run.sessions[0].turns[1], { output: "cc" })],
    [
      "stuck",
      "a session that still executes",
      (run) => Object.assign(run.sessions[0], { phase: "executing" }),
    ],
    ["stuck", "a prompt that never left the inbox", (run) => run.sessions[0].inbox.push({})],
    ["orphan", "an agent that lives on", (run) => run.orphans.push(7)],
    [
      "verify",
      "a difference",
      (run) => Object.assign(run.verifications[0], { difference: { message: "no" } }),
    ],
  ])("reports %s for %s", (kind, _, spoil) => {
    const run = soundRun();
    spoil(run);
    expect(check(run)).toEqual([expect.stringMatching(`^${kind}: `)]);
  });
});
