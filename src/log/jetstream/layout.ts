import type { StreamConfig } from "@nats-io/jetstream";
import type { Scope } from "../port.ts";
import { checkToken } from "../tokens.ts";

/** A stream, which holds every subject under `<prefix>.`. */
export interface Stream {
  name: string;
  prefix: string;
  settings: Partial<Omit<StreamConfig, "storage">> & { storage: `${StreamConfig["storage"]}` };
}

/** Where one namespace keeps everything. */
export interface Layout {
  commits: Record<Scope, Stream>;
  blobs: Record<Scope, Stream>;
  tables: Record<"leases" | "names" | "cache", Stream>;
  busPrefix: string;
}

const DAY_NS = 24 * 60 * 60 * 1e9;

const DURABLE = { storage: "file" } as const;
// Sides are purged soon after they end. The age only catches those whose host died first.
const FLEETING = { storage: "memory", max_age: DAY_NS } as const;
const LATEST_ONLY = { max_msgs_per_subject: 1 };

export function layoutOf(namespace: string | undefined): Layout {
  const suffix = namespace ? `-${checkToken(namespace)}` : "";
  const stream = (name: string, subject: string, settings: Stream["settings"]): Stream => ({
    name: name + suffix,
    prefix: `reprise${suffix}.${subject}`,
    settings,
  });
  // Tables are key-value buckets as NATS lays them out, so that its tools can read them.
  const bucket = (name: string): Stream => ({
    name: `KV_reprise_${name}${suffix}`,
    prefix: `$KV.reprise_${name}${suffix}`,
    settings: { ...DURABLE, ...LATEST_ONLY },
  });
  return {
    commits: { log: stream("REPRISE", "log", DURABLE), side: stream("REPRISE_SIDE", "side", FLEETING) },
    blobs: {
      log: stream("REPRISE_BLOBS", "blob.log", { ...DURABLE, ...LATEST_ONLY }),
      side: stream("REPRISE_SIDE_BLOBS", "blob.side", { ...FLEETING, ...LATEST_ONLY }),
    },
    tables: { leases: bucket("leases"), names: bucket("names"), cache: bucket("cache") },
    busPrefix: `reprise${suffix}.bus`,
  };
}

export function streamsOf({ commits, blobs, tables }: Layout): Stream[] {
  return [commits, blobs, tables].flatMap((group) => Object.values(group));
}

export function subjectOf(stream: Stream, { kind, id }: { kind: string; id: string }): string {
  return `${stream.prefix}.${checkToken(kind)}.${checkToken(id)}`;
}
