import { pathToFileURL } from "node:url";
import { distPath } from "../../src/shared/installation.ts";
import type { Row } from "../harness/report.ts";

export async function* sse(): AsyncGenerator<Row> {
  // It finds the programs by its own path, so it is left out of the bundle.
  const { benchSse } = await import(pathToFileURL(distPath("../bench/sse.mjs")).href);
  const { clients, serverPeakRssMib } = await benchSse();
  yield {
    work: `Peak of \`serve\` with ${clients} SSE clients, one stalled`,
    unit: "MiB",
    ours: [serverPeakRssMib],
  };
}
