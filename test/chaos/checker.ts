// Holds what the clients were told against what the log says and what the agents received.
import type { Snapshot, TurnResult, Verification } from "../../src/index.ts";

/** One prompt as its client saw it. Its text is unique. */
export interface Sent {
  session: string;
  text: string;
  /** What a turn that completes must have said. */
  answer: string;
  /** From each attempt that was acknowledged. */
  itemIds: string[];
  /** What a client that waited was told. */
  result?: Pick<TurnResult, "status" | "output">;
}

export interface Evidence {
  sent: Sent[];
  /** Taken after healing. */
  sessions: Pick<Snapshot, "sessionId" | "phase" | "inbox" | "turns">[];
  /** Every prompt in the agents' own journals. */
  received: string[];
  /** Processes of agents that still ran after every session was closed. */
  orphans: number[];
  verifications: Verification[];
}

/** A sentence for each broken promise, beginning with its kind. */
export function check({ sent, sessions, received, orphans, verifications }: Evidence): string[] {
  const turns = sessions.flatMap(({ sessionId, turns }) => turns.map((turn) => ({ ...turn, sessionId })));
  const found = orphans.map((pid) => `orphan: process ${pid} outlived its session`);

  for (const { session, text, answer, itemIds, result } of sent) {
    const name = JSON.stringify(text.slice(0, 40));
    const stored = turns.filter(({ prompt }) => prompt === text);
    const arrivals = received.filter((prompt) => prompt === text).length;
    const [turn] = stored;
    if (arrivals > 1) found.push(`doubled: ${name} reached an agent ${arrivals} times`);
    if (new Set([...itemIds, ...stored.map(({ id }) => id)]).size > 1 || stored.length > 1)
      found.push(`doubled: ${name} was accepted as more than one item`);
    if (!turn) {
      if (itemIds.length > 0) found.push(`lost: ${name} was acknowledged and has no turn`);
      else if (arrivals > 0) found.push(`untrue: ${name} reached an agent and has no turn`);
      continue;
    }
    if (turn.sessionId !== session) found.push(`untrue: ${name} ran in another session`);
    if (turn.status === "completed" && arrivals === 0)
      found.push(`lost: ${name} completed and reached no agent`);
    if (turn.status === "completed" ? turn.output !== answer : !answer.startsWith(turn.output))
      found.push(`output: ${name} is ${turn.status} with ${JSON.stringify(turn.output.slice(0, 200))}`);
    if (turn.status !== "completed" && turn.status !== "running" && !turn.error)
      found.push(`untrue: ${name} is ${turn.status} and does not say why`);
    if (result && (result.status !== turn.status || result.output !== turn.output))
      found.push(
        `untrue: ${name} is ${turn.status} in the log, and its client was told ${result.status} or other output`,
      );
  }

  for (const { sessionId, phase, inbox, turns } of sessions) {
    if (
      phase === "executing" ||
      phase === "finishing" ||
      inbox.length > 0 ||
      turns.some((turn) => !turn.endRevision)
    )
      found.push(`stuck: ${sessionId} is ${phase} with ${inbox.length} queued`);
    const verified = verifications.find((one) => one.sessionId === sessionId);
    if (!verified || verified.difference)
      found.push(`verify: ${sessionId}: ${verified?.difference.message ?? "it was not verified"}`);
  }
  return found;
}
