// Bytes in all of a server's streams and buckets, checkpoints and the server's framing included.
import { equal } from "node:assert/strict";
import type { Session } from "reprise";
import type { AgentScript } from "reprise/testing";
import type { Row } from "../harness/report.ts";
import type { Site, Sites } from "../harness/site.ts";
import { answerTo, chunks, sameText, saying, WORKING_TURN, workUntil } from "../harness/workloads.ts";
import { storedBytes } from "../peers/bare-jetstream.ts";
import { barePipe } from "../peers/bare-pipe.ts";

/** What counts as linear: the cost of each piece, at ten times the traffic. */
const LINEAR = { atMost: 1.25 };

export async function* storage(sites: Sites): AsyncGenerator<Row> {
  yield await text(sites.add(), "in a burst", 100_000);
  yield await text(sites.add(), "at 50 a second", 250, 20);

  for (const [piece, traffic] of Object.entries({ turn: turns, "queued prompt": queue })) {
    const each = async (count: number) => [
      (await bytesOf(sites.add(), WORKING_TURN, (session) => traffic(session, count))) / count,
    ];
    const work = `Stored for each ${piece}, of 2,000`;
    yield { work, unit: "B", ours: await each(2000), baseline: ["of 200", await each(200)], target: LINEAR };
  }
}

async function text(site: Site, pace: string, count: number, everyMs?: number): Promise<Row> {
  const script = saying({ stream: count, ...(everyMs && { everyMs }) });
  const pipe = await barePipe(site, site.agent("bare", script));
  const handshake = pipe.bytesRead();
  const [stored] = await Promise.all([
    bytesOf(site, script, async (session) => sameText(await answerTo(session, "go"), chunks(count))),
    pipe.prompt("go"),
  ]);
  return {
    work: `Stored for each chunk, ${pace}`,
    unit: "B",
    ours: [stored / count],
    baseline: ["sent by the agent", [(pipe.bytesRead() - handshake) / count]],
    target: { atMost: 1 },
  };
}

function turns(session: Session, count: number): Promise<unknown> {
  return workUntil(session, (done) => done === count);
}

/** Fills a paused inbox, and then runs it. */
async function queue(session: Session, count: number): Promise<void> {
  await session.inbox.pause();
  for (let item = 1; item < count; item++) await session.inbox.add(`turn ${item}`);
  await session.inbox.resume();
  await answerTo(session, "the last");
  equal((await session.snapshot({ turns: 0 })).turnCount, count);
}

async function bytesOf(site: Site, script: AgentScript, traffic: (session: Session) => Promise<unknown>) {
  site.agent("a", script);
  const [nats, runtime] = [await site.nats(), await site.runtime()];
  const session = await runtime.start({ agent: "a", cwd: site.folder });
  const before = await storedBytes(nats);
  await traffic(session);
  return (await storedBytes(nats)) - before;
}
