// Agents have no common code for "gone" or "in use", so their words have to be read as well.
import { RepriseError } from "../shared/errors.ts";
import { METHOD_NOT_FOUND, Refusal } from "./rpc/refusal.ts";

const RESOURCE_NOT_FOUND = -32002;
const GONE = [
  /\b(session|thread|conversation)( [^\s:]+)? (not found|does not exist)/i,
  /\bno (previous )?(session|thread|conversation|rollout)s? found/i,
  /\b(unknown|invalid|no such) (session|thread) ?(id|identifier)?\b/i,
  /does not match any session/,
  // All that OpenCode says of a session that it does not have.
  /OpenCode service failure.*"service":"session"/,
];
const HELD = /held by another process|already has an active writer/i;

export function isGone(error: unknown): error is Refusal {
  return (
    error instanceof Refusal &&
    (error.rpcCode === RESOURCE_NOT_FOUND || GONE.some((words) => words.test(error.said)))
  );
}

export function isUnknownMethod(error: unknown): error is Refusal {
  return error instanceof Refusal && error.rpcCode === METHOD_NOT_FOUND;
}

export function resumeRejected(providerSessionId: string, cause: string): RepriseError {
  const message = `The agent cannot continue its session ${providerSessionId}: ${sentence(cause)}`;
  return new RepriseError("resume-rejected", message, { providerSessionId });
}

/** What it means that an existing session could not be opened. */
export function reopenError(error: unknown, providerSessionId: string): unknown {
  if (error instanceof Refusal && HELD.test(error.said)) {
    return error.as(
      "session-busy",
      `Another process holds the agent's session ${providerSessionId}: ${error.said}`,
    );
  }
  return isGone(error) || isUnknownMethod(error) ? resumeRejected(providerSessionId, error.said) : error;
}

/** Throws unless the session is gone anyway. */
export function acceptIfGone(error: unknown, providerSessionId: string): void {
  if (isGone(error)) return;
  if (!(error instanceof Refusal)) throw error;
  throw error.as(
    "delete-refused",
    `The agent did not delete its session ${providerSessionId}: ${sentence(error.said)}`,
  );
}

/** Advice follows these causes, and must not run on from the agent's words. */
function sentence(words: string): string {
  return words.trimEnd().replace(/[^.!?]$/, "$&.");
}
