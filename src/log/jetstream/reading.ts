import { hasCode } from "../../shared/errors.ts";
import type { Message } from "./api.ts";
import { consume, type Source } from "./consumer.ts";

/** About what making and removing a consumer costs, so a short read never pays for one. */
const GETS_BEFORE_CONSUMER = 8;
const WATCH_PAUSE_MS = 100;

/** The messages with a sequence above `after` and up to `through`, or else up to the last one. */
export async function* readRange(source: Source, after: number, through?: number): AsyncGenerator<Message[]> {
  if (through !== undefined && through <= after) return;
  const [end, first] = await Promise.all([through ?? lastSeqOf(source), nextAfter(source, after)]);
  let cursor = after;
  for (let next = first; next && next.seq <= end; next = await nextAfter(source, cursor)) {
    const messages = await fetchFew(source, next, end);
    yield messages;
    cursor = messages.at(-1)?.seq ?? end;
    if (cursor >= end || messages.length < GETS_BEFORE_CONSUMER) return;
    // A consumer may sit on a replica that lags, so only the leader's next get can end the read early.
    for await (const batch of consume(source, { after: cursor, live: false, most: end - cursor })) {
      const wanted = batch.messages.filter(({ seq }) => seq > cursor && seq <= end);
      if (wanted.length > 0) yield wanted;
      cursor = Math.max(cursor, batch.messages.at(-1)?.seq ?? 0);
      if (cursor >= end) return;
    }
  }
}

/**
 * The latest message of each subject, in a stream that keeps no others. A subject that is written
 * meanwhile moves to the end, so this reads until it has caught up rather than to a fixed sequence.
 */
export async function readLatest(source: Source): Promise<Message[]> {
  const latest = new Map<string, Message>();
  let cursor = 0;
  const keep = (messages: Message[]): void => {
    for (const message of messages) latest.set(message.subject, message);
    cursor = messages.at(-1)?.seq ?? cursor;
  };
  const [acknowledged, first] = await Promise.all([lastSeqOf(source), nextAfter(source, 0)]);
  reading: for (let next = first; next; next = await nextAfter(source, cursor)) {
    const few = await fetchFew(source, next, Infinity);
    keep(few);
    if (few.length < GETS_BEFORE_CONSUMER) break;
    for await (const { messages, drained } of consume(source, { after: cursor, live: false })) {
      keep(messages);
      if (drained && cursor >= acknowledged) break reading;
    }
  }
  return [...latest.values()];
}

/** Stored messages and then live ones, through any outage, until `signal` aborts or the log closes. */
export async function* follow(source: Source, after: number, signal: AbortSignal): AsyncGenerator<Message[]> {
  const { api, stream } = source;
  let cursor = after;
  let created: string | undefined;
  while (!signal.aborted && !api.connection.closed) {
    try {
      if (stream.settings.storage === "memory") {
        // A restart loses a stream in memory, and the one made in its place counts from 1 again.
        const info = await api.info(stream, {}, signal);
        if (created && (created !== info.created || info.state.last_seq < cursor)) cursor = 0;
        created = info.created;
      }
      for await (const { messages } of consume(source, { after: cursor, live: true, signal })) {
        const fresh = messages.filter(({ seq }) => seq > cursor);
        cursor = fresh.at(-1)?.seq ?? cursor;
        if (fresh.length > 0) yield fresh;
      }
    } catch (error) {
      if (!hasCode(error, "log-unavailable")) throw error;
    }
    await api.connection.pause(WATCH_PAUSE_MS, signal);
  }
}

/** `first` and the few that follow it. Fewer than the most means that none is left up to `end`. */
async function fetchFew(source: Source, first: Message, end: number): Promise<Message[]> {
  const messages = [first];
  for (let last = first; last.seq < end && messages.length < GETS_BEFORE_CONSUMER; ) {
    const next = await nextAfter(source, last.seq);
    if (!next || next.seq > end) break;
    messages.push(next);
    last = next;
  }
  return messages;
}

function nextAfter({ api, stream, filter }: Source, seq: number): Promise<Message | undefined> {
  return api.get(stream, { next_by_subj: filter, seq: seq + 1 });
}

async function lastSeqOf({ api, stream, filter }: Source): Promise<number> {
  return (await api.get(stream, { last_by_subj: filter }))?.seq ?? 0;
}
