import { describe, expect, it } from "vitest";
import { appendDurably } from "../../src/log/append-durably.ts";
import { createMemoryLog } from "../../src/log/memory-log.ts";
import type { AppendOutcome, Log } from "../../src/log/port.ts";
import { type Clock, systemClock } from "../../src/shared/clock.ts";
import { RepriseError } from "../../src/shared/errors.ts";
import { collect, session } from "./steps.ts";

const a = session("a");
const instantClock: Clock = { now: () => 0, after: (_, callback) => systemClock.after(0, callback) };
const unknown: AppendOutcome = { status: "unknown" };
const full: AppendOutcome = { status: "refused", reason: "full" };

type Attempt = (land: () => Promise<AppendOutcome>, store: Log) => Promise<AppendOutcome>;

/** Appends "ours" after "first". The script plays the first attempts, and later ones go through. */
async function appendWith(
  script: Attempt[],
  { signal = new AbortController().signal, failedReads = 0 } = {},
) {
  const store = createMemoryLog();
  await store.append(a, 0, { commit: "first" });
  const log: Log = {
    ...store,
    append: (...args) => (script.shift() ?? ((land) => land()))(() => store.append(...args), store),
    last: (address) =>
      failedReads-- > 0 ? Promise.reject(new RepriseError("log-unavailable", "away")) : store.last(address),
  };
  const ours = { address: a, expected: 1, commit: { commit: "ours" } };
  const outcome = await appendDurably({ log, clock: instantClock }, ours, signal);
  const stored = await collect(store.read(a, { after: 1 }));
  return { ...outcome, stored: stored.map(({ commit }) => commit?.commit) };
}

const lostAck: Attempt = (land) => land().then(() => unknown);
const committedOnce = { status: "committed", seq: 2, stored: ["ours"] };

describe("a durable append", () => {
  it("is sent again when it was lost on the way", async () => {
    expect(await appendWith([async () => unknown])).toEqual(committedOnce);
  });

  it("is stored once when its ack was lost", async () => {
    expect(await appendWith([lostAck, lostAck])).toEqual(committedOnce);
  });

  it("is stored once when the first attempt lands late, while the cluster reports it in flight", async () => {
    const inFlight: Attempt = async () => ({ status: "refused", reason: "conflict" });
    const landsLate: Attempt = (land) => land().then(land);
    expect(await appendWith([async () => unknown, inFlight, landsLate])).toEqual(committedOnce);
  });

  it("counts as committed when a rival has already appended after it", async () => {
    const thenRival: Attempt = async (land, store) => {
      await land();
      await store.append(a, 2, { commit: "rival" });
      return unknown;
    };
    expect(await appendWith([thenRival])).toEqual({ ...committedOnce, stored: ["ours", "rival"] });
  });

  it("is fenced when a rival came first", async () => {
    const rivalFirst: Attempt = (_, store) => store.append(a, 1, { commit: "rival" }).then(() => unknown);
    expect(await appendWith([rivalFirst])).toEqual({ status: "fenced", stored: ["rival"] });
  });

  it("is fenced when the address was purged", async () => {
    expect(await appendWith([(land, store) => store.purge(a).then(land)])).toEqual({
      status: "fenced",
      stored: [],
    });
  });

  it("stays undecided for as long as the log cannot be read", async () => {
    expect(await appendWith([lostAck], { failedReads: 3 })).toEqual(committedOnce);
  });

  it("reports a full store, unless an earlier attempt landed", async () => {
    expect(await appendWith([async () => full])).toEqual({ status: "full", stored: [] });
    expect(await appendWith([lostAck, async () => full])).toEqual(committedOnce);
  });

  it("is abandoned when the caller gives up", async () => {
    const abort = new AbortController();
    const giveUp: Attempt = async () => {
      abort.abort();
      return unknown;
    };
    expect(await appendWith([giveUp], { signal: abort.signal })).toEqual({ status: "abandoned", stored: [] });
  });
});
