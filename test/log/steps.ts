import { expect } from "vitest";
import type { Address, Commit, Log, Stored } from "../../src/log/port.ts";
import { RepriseError } from "../../src/shared/errors.ts";

export const session = (id: string): Address => ({ scope: "log", kind: "session", id });

/** Appends the commits, or that many small ones, and gives the last sequence. */
export async function appendAll(log: Log, address: Address, commits: Commit[] | number, after = 0) {
  const list =
    typeof commits === "number"
      ? Array.from({ length: commits }, (_, n) => ({ commit: `${after}-${n}` }))
      : commits;
  let last = after;
  for (const commit of list) {
    const outcome = await log.append(address, last, commit);
    if (outcome.status !== "committed") throw new Error(`The append gave ${JSON.stringify(outcome)}`);
    last = outcome.seq;
  }
  return last;
}

export async function collect(batches: AsyncIterable<Stored[]>, into: Stored[] = []) {
  for await (const batch of batches) into.push(...batch);
  return into;
}

export function watching(log: Log, filter: Parameters<Log["watch"]>[0], after = 0) {
  const abort = new AbortController();
  const seen: Stored[] = [];
  const ended = collect(log.watch(filter, after, abort.signal), seen);
  return {
    ended,
    until: (count: number) => expect.poll(() => seen.length).toBeGreaterThanOrEqual(count),
    stop() {
      abort.abort();
      return ended;
    },
  };
}

/** The code of the RepriseError that `work` rejects with. */
export async function rejection(work: Promise<unknown>) {
  const error = await work.then(
    () => undefined,
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(RepriseError);
  return error.code;
}
