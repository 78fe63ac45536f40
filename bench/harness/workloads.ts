// What the scripted agents say, and the checks that all of it arrived.
import { equal, ok } from "node:assert/strict";
import type { Session } from "reprise";
import type { AgentScript, ScriptStep } from "reprise/testing";
import { interruption } from "./interruption.ts";

export const saying = (...steps: ScriptStep[]): AgentScript => ({ turns: [{ steps }] });

/** The answer of the step `{ stream: count }`. */
export const chunks = (count: number): string =>
  Array.from({ length: count }, (_, index) => `chunk${index + 1} `).join("");

/** Like `equal`, without a diff of megabytes. */
export function sameText(actual: string, expected: string): void {
  ok(actual === expected, `Got ${actual.length} characters for ${expected.length}: ${actual.slice(0, 80)}`);
}

/** A small turn of a coding agent: a thought, two tool calls, an answer and its usage. */
export const WORKING_ANSWER = "The parser dropped the last line. It is fixed, and the tests pass.";
export const WORKING_TURN = saying(
  { think: "The failure is in the parser, so I will read that first." },
  { tool: { title: "Read src/parser.ts", kind: "read", output: "export function parse(text) {}\n" } },
  { tool: { title: "npm test", output: "42 passed\n" } },
  { say: WORKING_ANSWER },
  { usage: { input: 1200, output: 80 } },
);

/** Runs one turn, and gives its output. */
export async function answerTo(session: Session, prompt: string, options = {}): Promise<string> {
  interruption.signal.throwIfAborted();
  const { status, error, output } = await session.prompt(prompt, options).result();
  equal(status, "completed", error?.message);
  return output;
}

/** Runs working turns, whose prompts are `turn 1`, `turn 2` and so on, until `enough` says so. */
export async function workUntil(session: Session, enough: (turns: number) => unknown): Promise<number> {
  for (let turns = 1; ; turns++) {
    equal(await answerTo(session, `turn ${turns}`), WORKING_ANSWER);
    if (await enough(turns)) return turns;
  }
}

/** Revisions spread evenly over a session, in an order that jumps about. */
export const revisionFor = (index: number, head: number): number =>
  1 + Math.floor((((index + 1) * 0.618033988749895) % 1) * head);
