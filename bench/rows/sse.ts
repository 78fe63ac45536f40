import { tmpdir } from "node:os";
import { pathToFileURL } from "node:url";
import { distPath } from "../../src/shared/installation.ts";
import type { Row } from "../harness/report.ts";
import type { Sites } from "../harness/site.ts";

export async function* sse(sites: Sites): AsyncGenerator<Row> {
  // It makes a home of its own. Inside a site, that is removed even when the run is interrupted.
  const site = sites.add();
  const before = tmpdir();
  process.env.TMPDIR = site.folder;
  site.atEnd(() => Object.assign(process.env, { TMPDIR: before }));
  // It finds the programs by its own path, so it is left out of the bundle.
  const { benchSse } = await import(pathToFileURL(distPath("../bench/sse.mjs")).href);
  const { clients, serverPeakRssMib } = await benchSse();
  yield {
    work: `Peak of \`serve\` with ${clients} SSE clients, one stalled`,
    unit: "MiB",
    ours: [serverPeakRssMib],
  };
}
