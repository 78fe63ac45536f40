import { RepriseError } from "../../shared/errors.ts";
import type { Log } from "../port.ts";
import { JetStreamApi } from "./api.ts";
import { JetStreamBlobs } from "./blobs.ts";
import { natsBus } from "./bus.ts";
import { jetStreamCommits } from "./commits.ts";
import { Connection } from "./connection.ts";
import { type DialOptions, dial } from "./dial.ts";
import { layoutOf, streamsOf, subjectOf } from "./layout.ts";
import { purger } from "./purge.ts";
import { jetStreamTable } from "./table.ts";

export interface JetStreamOptions extends DialOptions {
  namespace?: string;
  /** For streams that do not exist yet. Default: 3 in a cluster, else 1. */
  replicas?: number;
  /** How long a call goes on trying before it rejects with `log-unavailable`. */
  patienceMs?: number;
}

/** Outlasts the election of a stream's leader, which takes up to 9 seconds. */
const PATIENCE_MS = 12_000;

/** Only connects. The streams are made when a call first finds one missing. */
export async function openJetStreamLog(options: JetStreamOptions): Promise<Log> {
  const { replicas, patienceMs = PATIENCE_MS } = options;
  if (replicas !== undefined && ![1, 2, 3, 4, 5].includes(replicas)) {
    throw new RepriseError("config-invalid", `The number of replicas must be from 1 to 5, not ${replicas}.`);
  }
  const layout = layoutOf(options.namespace);
  const connection = new Connection(await dial(options, patienceMs));
  const api = new JetStreamApi(connection, { streams: streamsOf(layout), replicas, patienceMs });
  const purge = purger(api, layout.tables.cache);
  const blobs = new JetStreamBlobs(api, layout.blobs, purge);
  return {
    ...jetStreamCommits(api, layout.commits, blobs),
    async mark(scope) {
      const [commits, blobs] = await Promise.all([
        api.lastSeq(layout.commits[scope]),
        api.lastSeq(layout.blobs[scope]),
      ]);
      return { commits, blobs };
    },
    async purge(address, through) {
      const stream = layout.commits[address.scope];
      await purge([
        { ...blobs.sourceOf(address), through: through?.blobs },
        { api, stream, filter: subjectOf(stream, address), through: through?.commits },
      ]);
    },
    blobs,
    leases: jetStreamTable(api, layout.tables.leases),
    names: jetStreamTable(api, layout.tables.names),
    cache: jetStreamTable(api, layout.tables.cache),
    bus: natsBus(api, layout.busPrefix),
    close: () => connection.close(),
  };
}
