import type { JetStreamApi } from "./api.ts";
import type { Source } from "./consumer.ts";
import type { Stream } from "./layout.ts";
import { readRange } from "./reading.ts";

const REMOVALS_IN_FLIGHT = 64;

/** A source's messages, or only those up to a sequence. */
type Doomed = Source & { through?: number };

/** Removes messages, and so makes room in a store that is full. */
export type Purge = (sources: Doomed[]) => Promise<void>;

/**
 * Early 2.9 servers go on counting purged messages against their limit until they restart, though
 * not deleted ones. Deleting one by one is slow and can be cut short, so it is kept for a store that
 * is full, which only a write can tell.
 */
export function purger(api: JetStreamApi, scratch: Stream): Purge {
  const isFull = async (): Promise<boolean> => {
    const probe = await api.publish(scratch, `${scratch.prefix}.=probe`, new Uint8Array());
    if (probe.status === "committed") await api.remove(scratch, probe.seq);
    return probe.status === "refused";
  };
  return async (sources) => {
    const onDisk = sources.filter(({ stream }) => stream.settings.storage === "file");
    if (api.isVersion29 && onDisk.length > 0 && (await isFull())) {
      for (const source of onDisk) await removeEach(source);
    }
    // These leave in one write, so a process that is killed does not do one without the others.
    await Promise.all(sources.map(({ stream, filter, through }) => api.purge(stream, filter, through)));
  };
}

async function removeEach(source: Doomed): Promise<void> {
  for await (const messages of readRange(source, 0, source.through)) {
    for (let from = 0; from < messages.length; from += REMOVALS_IN_FLIGHT) {
      const some = messages.slice(from, from + REMOVALS_IN_FLIGHT);
      await Promise.all(some.map(({ seq }) => source.api.remove(source.stream, seq)));
    }
  }
}
