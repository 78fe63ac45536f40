// A session of 100,000 records beside one of 1,000. Each has its own server, and was made turn by turn.
import { equal, ok } from "node:assert/strict";
import type { Snapshot } from "reprise";
import { interleave, timed } from "../harness/measure.ts";
import type { Row } from "../harness/report.ts";
import type { Site, Sites } from "../harness/site.ts";
import { answerTo, revisionFor, WORKING_ANSWER, WORKING_TURN, workUntil } from "../harness/workloads.ts";
import { readBare } from "../peers/bare-jetstream.ts";

const WINDOW = 8;

type Subject = Awaited<ReturnType<typeof sessionOf>>;

export async function* longSession(sites: Sites): AsyncGenerator<Row> {
  const [long, short] = [await sessionOf(sites.add(), 100_000), await sessionOf(sites.add(), 1000)];
  yield await replay(long);

  async function compare(
    work: string,
    rounds: number,
    trial: (subject: Subject, round: number) => Promise<number>,
  ): Promise<Row> {
    const [ours, small] = await interleave(
      { rounds, warmUp: Math.ceil(rounds / 10) },
      (round) => trial(long, round),
      (round) => trial(short, round),
    );
    return { work: `${work}, at 100,000 records`, unit: "ms", ours, baseline: ["at 1,000", small] };
  }
  const target = { atMost: 2 };
  yield { ...(await compare(`Snapshot of ${WINDOW} turns at any revision`, 200, snapshot(WINDOW))), target };
  yield await compare("Snapshot of all turns at any revision", 15, snapshot(undefined));
  yield { ...(await compare("Resume", 11, resume)), target };
  yield { ...(await compare("A new turn", 40, newTurn)), target };
}

async function sessionOf(site: Site, wanted: number) {
  site.agent("a", WORKING_TURN);
  const writer = await site.runtime();
  const session = await writer.start({ agent: "a", cwd: site.folder });
  let [records, after] = [0, "0"];
  const turns = await workUntil(session, async (turns) => {
    if (turns % (wanted / 100) > 0) return false;
    for await (const { cursor } of session.records({ after })) [records, after] = [records + 1, cursor];
    return records >= wanted;
  });
  const [nats, runtime] = [await site.nats(), await site.runtime()];
  await writer.dispose();
  const { revision: head } = await runtime.snapshot(session.id, { turns: 0 });
  return { site, nats, runtime, id: session.id, records, turns, head };
}

/** The whole transcript at the last revision, which folds every record from the first. */
async function replay({ nats, runtime, id, head, records, turns }: Subject): Promise<Row> {
  const [ours, bare] = await interleave(
    { rounds: 7 },
    () =>
      timed(
        () => runtime.snapshot(id, { revision: head }),
        (snapshot) => equal(checked(snapshot, head).turns.length, turns),
      ),
    () =>
      timed(
        () => readBare(nats, id),
        (read) => ok(read >= records),
      ),
  );
  const baseline: Row["baseline"] = ["bare read and decode", bare];
  return { work: "Replay 100,000 records", unit: "ms", ours, baseline, target: { atMost: 1.5 } };
}

function snapshot(turns: number | undefined) {
  return ({ runtime, id, head }: Subject, round: number): Promise<number> => {
    const revision = revisionFor(round, head);
    return timed(
      () => runtime.snapshot(id, { revision, turns }),
      (found) => equal(checked(found, revision).turns.length, Math.min(turns ?? Infinity, found.turnCount)),
    );
  };
}

/** By a host that has never seen the session, until its agent is running. */
async function resume({ site, id }: Subject): Promise<number> {
  const runtime = await site.runtime();
  return timed(
    () => runtime.resume(id),
    async (session) => {
      equal((await session.snapshot({ turns: 0 })).state.live, "ready");
      await runtime.dispose();
    },
  );
}

async function newTurn({ runtime, id }: Subject): Promise<number> {
  const session = await runtime.get(id);
  return timed(
    () => answerTo(session, "one more"),
    (output) => equal(output, WORKING_ANSWER),
  );
}

function checked(snapshot: Snapshot, revision: number): Snapshot {
  equal(snapshot.revision, revision);
  for (const [back, { prompt, status, output }] of snapshot.turns.toReversed().entries()) {
    equal(prompt, `turn ${snapshot.turnCount - back}`);
    if (back > 0 || status !== "running") equal(output, WORKING_ANSWER);
  }
  return snapshot;
}
