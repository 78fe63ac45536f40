// Opening and scrubbing a session of 10,000 revisions beside one of 100, against `reprise serve`.
import { equal } from "node:assert/strict";
import type { Browser } from "playwright-core";
import { launchChromium } from "../../test/inspector/browser/chromium.ts";
import { interleave, timed } from "../harness/measure.ts";
import type { Row } from "../harness/report.ts";
import type { Site, Sites } from "../harness/site.ts";
import { revisionFor, WORKING_TURN, workUntil } from "../harness/workloads.ts";

/** The turns that the inspector asks for at a time. */
const WINDOW = 8;
const SEEKS = 20;

type Served = Awaited<ReturnType<typeof served>>;

export async function* inspector(sites: Sites): AsyncGenerator<Row> {
  const sessions = [await served(sites.add(), 10_000), await served(sites.add(), 100)];
  const compare = async (how: string, rounds: number, trial: typeof overHttp): Promise<Row> => {
    const trials = sessions.map((session) => (round: number) => trial(session, seeksOf(session, round)));
    const [ours, short] = await interleave({ rounds }, ...trials);
    const work = `Open 10,000 revisions and seek ${SEEKS} times, ${how}`;
    return { work, unit: "ms", ours, baseline: ["100 revisions", short], target: { atMost: 3 } };
  };
  yield await compare("over HTTP", 7, overHttp);

  const browser = await launchChromium();
  sessions[0].site.atEnd(() => browser.close());
  yield await compare("in Chromium", 3, (session, seeks) => inPage(browser, session, seeks));
}

async function served(site: Site, revisions: number) {
  site.agent("a", WORKING_TURN);
  const runtime = await site.runtime();
  const session = await runtime.start({ agent: "a", cwd: site.folder });
  const latest = async (): Promise<number> => (await session.snapshot({ turns: 0 })).revision;
  await workUntil(session, async (turns) => turns % (revisions / 100) === 0 && (await latest()) >= revisions);
  await session.close();
  return { site, id: session.id, head: await latest(), ...(await site.serve()) };
}

const seeksOf = ({ head }: Served, round: number): number[] =>
  Array.from({ length: SEEKS }, (_, seek) => revisionFor(round * SEEKS + seek, head - 1));

/** The requests of the page with its timeline open, one after another. */
function overHttp({ get, id, head }: Served, seeks: number[]): Promise<number> {
  return timed(async () => {
    for (const revision of [undefined, ...seeks]) {
      const query = `turns=${WINDOW}${revision ? `&revision=${revision}` : ""}`;
      const { snapshot } = await get(`/inspector/sessions/${id}/moment?${query}`);
      equal(snapshot.revision, revision ?? head);
      equal(snapshot.turns.length, Math.min(WINDOW, snapshot.turnCount));
      const turn = snapshot.turns.at(-1);
      if (!turn) continue;
      equal(turn.prompt, `turn ${snapshot.turnCount}`);
      await get(`/inspector/sessions/${id}/timeline?revision=${turn.revision}`);
    }
  });
}

/** From the address to the first transcript, then from each move of the slider to its revision on the page. */
async function inPage(browser: Browser, { site, url, id, head }: Served, seeks: number[]): Promise<number> {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const shown = (revision: number) =>
    page.waitForFunction((wanted) => !!document.querySelector(`[data-revision="${wanted}"]`), revision);
  const scrub = async (): Promise<void> => {
    await page.goto(`${url}/#token=${site.token}&session=${id}`);
    await shown(head);
    for (const revision of seeks) {
      await page.getByRole("slider", { name: "Revision" }).fill(`${revision}`);
      await shown(revision);
    }
  };
  return timed(scrub, () => page.close());
}
