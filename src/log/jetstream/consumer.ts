import { createInbox, type Msg, nuid, type Subscription } from "@nats-io/transport-node";
import { Wakeup } from "../wakeup.ts";
import type { JetStreamApi, Message } from "./api.ts";
import type { Stream } from "./layout.ts";

/** The messages of a stream whose subjects match a filter. */
export interface Source {
  api: JetStreamApi;
  stream: Stream;
  filter: string;
}

export interface Batch {
  messages: Message[];
  /** The consumer's replica had nothing more. */
  drained: boolean;
}

interface Reading {
  after: number;
  live: boolean;
  /** No more messages than this are of use, so the server is not made to send more. */
  most?: number;
  signal?: AbortSignal;
}

const PULL_MESSAGES = 2000;
const PULL_BYTES = 4 * 1024 * 1024;
const LIVE_PULL_MS = 20_000;
const HEARTBEAT_MS = 1000;
const SILENCE_MS = 3 * HEARTBEAT_MS;
/** The server removes a consumer that is not used for this long, such as that of a killed process. */
const INACTIVE_MS = 10_000;
const NS_PER_MS = 1e6;
/** With one of three servers dead, each placement fails one time in three. */
const MOST_PLACEMENTS = 16;

const HEARTBEAT = 100;
const NO_MESSAGES = 404;
const PULL_EXPIRED = 408;

/**
 * Delivers in order and without gaps from one temporary consumer, holding one pull at most. It ends
 * at the first sign of trouble, and unless it is `live` also when drained. The caller then carries
 * on from the last message that it got.
 */
export async function* consume(
  source: Source,
  { after, live, most = Infinity, signal }: Reading,
): AsyncGenerator<Batch> {
  const { api, stream } = source;
  const { connection, patienceMs } = api;
  // A cluster may place a consumer on a server that has just died. One with a new name is placed anew.
  for (let tries = 1; ; tries++) {
    const waitMs = Math.min((patienceMs / 12) * 1.5 ** (tries - 1), patienceMs / 4);
    const consumer = new Consumer(source, live, most);
    connection.onLost.add(consumer.stop);
    signal?.addEventListener("abort", consumer.stop);
    try {
      await consumer.start(after, waitMs, signal);
      for (let batch = await consumer.next(); batch; batch = await consumer.next()) yield batch;
      return;
    } catch (error) {
      if (tries === MOST_PLACEMENTS || connection.closed || signal?.aborted) throw error;
    } finally {
      consumer.stop();
      connection.onLost.delete(consumer.stop);
      signal?.removeEventListener("abort", consumer.stop);
    }
    // Only a stream that answers is worth another try.
    await api.info(stream, {}, signal);
  }
}

class Consumer {
  readonly #source: Source;
  readonly #live: boolean;
  readonly #most: number;
  readonly #name = nuid.next();
  readonly #inbox = createInbox();
  readonly #wakeup = new Wakeup();
  #subscription: Subscription | undefined;
  #silence: NodeJS.Timeout | undefined;
  #messages: Message[] = [];
  #delivered = 0;
  /** How many more messages the open pull may bring. */
  #wanted = 0;
  #drained = false;
  #stopped = false;

  constructor(source: Source, live: boolean, most: number) {
    this.#source = source;
    this.#live = live;
    this.#most = most;
  }

  async start(after: number, patienceMs: number, signal: AbortSignal | undefined): Promise<void> {
    const { api, stream, filter } = this.#source;
    const config = {
      name: this.#name,
      filter_subject: filter,
      deliver_policy: "by_start_sequence",
      opt_start_seq: after + 1,
      ack_policy: "none",
      num_replicas: 1,
      mem_storage: true,
      inactive_threshold: INACTIVE_MS * NS_PER_MS,
    };
    const request = { stream_name: stream.name, config };
    await api.call(stream, "CONSUMER.CREATE", request, { signal, patienceMs, suffix: `.${this.#name}` });
    if (this.#stopped) return this.#delete();
    this.#subscription = api.connection.nats.subscribe(this.#inbox, {
      callback: (error, message) => (error ? this.stop() : this.#receive(message)),
    });
    this.#silence = setTimeout(() => this.#wanted > 0 && this.stop(), SILENCE_MS);
  }

  async next(): Promise<Batch | undefined> {
    for (;;) {
      if (this.#delivered >= this.#most) this.stop();
      // Pulling before the batch is handed over lets the server work while the reader does.
      if (this.#wanted === 0 && !this.#stopped) this.#pull();
      if (this.#messages.length > 0 || this.#drained) {
        const batch = { messages: this.#messages, drained: this.#drained };
        this.#messages = [];
        this.#drained = false;
        return batch;
      }
      if (this.#stopped) return undefined;
      await this.#wakeup.next();
    }
  }

  readonly stop = (): void => {
    if (this.#stopped) return;
    this.#stopped = true;
    clearTimeout(this.#silence);
    this.#subscription?.unsubscribe();
    this.#delete();
    this.#wakeup.wake();
  };

  #delete(): void {
    const { api, stream } = this.#source;
    api.connection.tidy(`$JS.API.CONSUMER.DELETE.${stream.name}.${this.#name}`);
  }

  #pull(): void {
    const { api, stream } = this.#source;
    const waiting = this.#live
      ? { expires: LIVE_PULL_MS * NS_PER_MS, idle_heartbeat: HEARTBEAT_MS * NS_PER_MS }
      : { no_wait: true };
    const max_bytes = Math.max(PULL_BYTES, 2 * api.connection.messageBytes);
    const batch = Math.min(PULL_MESSAGES, this.#most - this.#delivered);
    const request = JSON.stringify({ batch, max_bytes, ...waiting });
    const subject = `$JS.API.CONSUMER.MSG.NEXT.${stream.name}.${this.#name}`;
    this.#wanted = batch;
    this.#silence?.refresh();
    if (!api.connection.publish(subject, request, { reply: this.#inbox })) this.stop();
  }

  #receive(message: Msg): void {
    this.#silence?.refresh();
    if (message.reply) this.#deliver(message, message.reply);
    else this.#notice(message);
    this.#wakeup.wake();
  }

  #deliver({ subject, data }: Msg, ackSubject: string): void {
    // $JS.ACK.[<domain>.<account>.]<stream>.<consumer>.<deliveries>.<seq>.<delivery>.<time>.<pending>
    const tokens = ackSubject.split(".");
    const at = tokens.length === 9 ? 5 : 7;
    if (Number(tokens[at + 1]) === ++this.#delivered) {
      this.#messages.push({ subject, seq: Number(tokens[at]), data });
      this.#wanted--;
    } else this.stop();
  }

  #notice({ headers }: Msg): void {
    if (headers?.code === HEARTBEAT) {
      if (Number(headers.get("Nats-Last-Consumer")) > this.#delivered) this.stop();
      return;
    }
    const exhausted = headers?.code === NO_MESSAGES || headers?.code === PULL_EXPIRED;
    if (exhausted && !this.#live) {
      this.#drained = true;
      this.stop();
    } else if (exhausted || /MaxBytes|Batch Completed/i.test(headers?.description ?? "")) this.#wanted = 0;
    else this.stop();
  }
}
