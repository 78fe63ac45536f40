// The JetStream API, spoken as plain requests. The client's managers inspect the account and the
// stream before they act, and its buckets and object stores leave tombstones and read from followers.
import type { ApiError, JetStreamAccountStats, PubAck, StreamInfo } from "@nats-io/jetstream";
import { headers as createHeaders, type MsgHdrs } from "@nats-io/transport-node";
import type { AppendOutcome } from "../port.ts";
import type { Answer, Connection } from "./connection.ts";
import type { Stream } from "./layout.ts";

export interface Message {
  subject: string;
  seq: number;
  data: Uint8Array;
}

export type Selector = { last_by_subj: string } | { next_by_subj: string; seq: number } | { seq: number };

type Reply<T> = T & { error?: ApiError };

interface CallOptions {
  /** Error codes that are answers, and are returned. */
  expect?: number[];
  /** Follows the stream's name in the subject. */
  suffix?: string;
  patienceMs?: number;
  signal?: AbortSignal;
}

const STREAM_NOT_FOUND = 10059;
const NAME_IN_USE = 10058;
const NO_MESSAGE = 10037;
const DELETE_FAILED = [10043, 10057];
/** A wrong last sequence, and an append to the same subject that the cluster still has in flight. */
const CONFLICT = [10071, 10164];
/** The account's limit, and the server's. */
const FULL = [10002, 10023];
/** The stream's own limit and a full disk have a code in common with other failures of the store. */
const FULL_DESCRIPTION = /maximum (bytes|messages) exceeded|no space left/;

const TIMER_SLACK_MS = 5;
const FIRST_PAUSE_MS = 10;
const LONGEST_PAUSE_MS = 250;

export class JetStreamApi {
  readonly connection: Connection;
  /** How long a call goes on trying. */
  readonly patienceMs: number;
  /** The oldest line that is supported, which needs some help. */
  readonly isVersion29: boolean;
  readonly #streams: Stream[];
  readonly #replicas: number;
  readonly #checksOnlyBeforeReplicating: boolean;
  #creating: Promise<Map<Stream, string>> | undefined;
  #limited: boolean | undefined;

  constructor(connection: Connection, options: { streams: Stream[]; replicas?: number; patienceMs: number }) {
    const { cluster, version = "" } = connection.nats.info ?? {};
    this.connection = connection;
    this.patienceMs = options.patienceMs;
    this.#streams = options.streams;
    this.#replicas = options.replicas ?? (cluster ? 3 : 1);
    this.isVersion29 = version.startsWith("2.9.");
    this.#checksOnlyBeforeReplicating = Boolean(cluster) && this.isVersion29;
  }

  /** Only the stream's leader answers this, so it sees every acknowledged write. */
  async get(stream: Stream, selector: Selector): Promise<Message | undefined> {
    type Found = { message?: { subject: string; seq: number; data?: string } };
    const { message } = await this.call<Found>(stream, "STREAM.MSG.GET", selector, { expect: [NO_MESSAGE] });
    return message && { ...message, data: Buffer.from(message.data ?? "", "base64") };
  }

  /**
   * A subject's last message. Early 2.9 servers store a write that is over the account's limit and
   * then take it back, and until they restart say that its subject is empty, which must not be believed.
   */
  async last(stream: Stream, subject: string): Promise<Message | undefined> {
    const last = await this.get(stream, { last_by_subj: subject });
    if (last || !this.isVersion29 || !(await this.#accountIsLimited())) return last;
    if (!(await this.get(stream, { next_by_subj: subject, seq: 1 }))) return undefined;
    // Its first message may have come between the two looks, and it may be purged before the next.
    const since = await this.get(stream, { last_by_subj: subject });
    if (since || !(await this.get(stream, { next_by_subj: subject, seq: 1 }))) return since;
    throw this.connection.unavailable(
      "its account's store was full, and nats-server 2.9 has lost its place in a session. Restart the server, or upgrade it",
    );
  }

  info(stream: Stream, query: object = {}, signal?: AbortSignal): Promise<StreamInfo & { total?: number }> {
    return this.call(stream, "STREAM.INFO", query, { signal });
  }

  async lastSeq(stream: Stream): Promise<number> {
    return (await this.info(stream)).state.last_seq;
  }

  /** How many messages each matching subject holds. */
  async subjects(stream: Stream, filter: string): Promise<[subject: string, count: number][]> {
    for (let subjects: [string, number][] = []; ; ) {
      const { state, total = 0 } = await this.info(stream, {
        subjects_filter: filter,
        offset: subjects.length,
      });
      const page = Object.entries(state.subjects ?? {});
      subjects = subjects.concat(page);
      if (page.length === 0 || subjects.length >= total) return subjects;
    }
  }

  async purge(stream: Stream, filter: string, through?: number): Promise<void> {
    // `seq` is the first to keep, and the server takes 1 to mean that none is.
    if (through !== 0) await this.call(stream, "STREAM.PURGE", { filter, seq: through && through + 1 });
  }

  /** Succeeds also when the message is already gone. */
  async remove(stream: Stream, seq: number): Promise<void> {
    const request = { seq, no_erase: true };
    const { error } = await this.call(stream, "STREAM.MSG.DELETE", request, { expect: DELETE_FAILED });
    if (error && (await this.get(stream, { seq }))) throw this.connection.unavailable(error.description);
  }

  /** Makes a request that is safe to repeat, through elections and restarts. Creates missing streams. */
  async call<T>(stream: Stream, verb: string, body: object, options: CallOptions = {}): Promise<Reply<T>> {
    const { expect = [], suffix = "", patienceMs, signal } = options;
    const path = `${verb}.${stream.name}${suffix}`;
    const retry = this.#retrier(signal, patienceMs);
    // A request sent during an election is dropped in silence, so early tries give up sooner.
    for (let timeoutMs = this.patienceMs / 8; ; ) {
      const answer = await this.#ask(path, body, Math.min(timeoutMs, retry.leftMs()), signal);
      const reply = replyOf<T>(answer);
      if (reply && (!reply.error || expect.includes(reply.error.err_code))) return reply;
      if (answer.status === "silent") timeoutMs *= 1.5;
      const missing = reply?.error?.err_code === STREAM_NOT_FOUND;
      const cause = missing ? await this.#create(stream) : causeOf(answer);
      await retry.after(cause);
    }
  }

  /**
   * Publishes once, or again only when no stream took the message. With `expected`, the subject's
   * last message must have that sequence.
   */
  async publish(
    stream: Stream,
    subject: string,
    data: Uint8Array,
    expected?: number,
  ): Promise<AppendOutcome> {
    const options = { timeoutMs: this.patienceMs / 4, headers: this.#headersFor(expected) };
    let answer = await this.connection.request(subject, data, options);
    if (answer.status === "nobody") {
      // Either there is no stream yet or it has no leader. Asking about it mends the one and waits out the other.
      if (!(await this.info(stream).catch(() => undefined))) return { status: "unknown" };
      answer = await this.connection.request(subject, data, options);
    }
    const ack = replyOf<PubAck>(answer);
    if (ack?.error) return refusalOf(ack.error);
    if (ack?.duplicate) return { status: "refused", reason: "conflict" };
    return ack?.seq ? { status: "committed", seq: ack.seq } : { status: "unknown" };
  }

  /** Publishes until it is stored or refused, for a message that does no harm when stored twice. */
  async store(stream: Stream, subject: string, data: Uint8Array): Promise<"stored" | "full"> {
    for (const retry = this.#retrier(); ; ) {
      const outcome = await this.publish(stream, subject, data);
      if (outcome.status !== "unknown") return outcome.status === "committed" ? "stored" : "full";
      await retry.after("a write was not acknowledged");
    }
  }

  full(): Error {
    return this.connection.unavailable(
      "its store is full. Free some space, or remove sessions with `reprise rm`",
    );
  }

  async #accountIsLimited(): Promise<boolean> {
    if (this.#limited !== undefined) return this.#limited;
    const account = replyOf<JetStreamAccountStats>(await this.#ask("INFO", {}, this.patienceMs / 8));
    if (!account?.limits) return true;
    this.#limited = account.limits.max_storage > 0 || account.tiers !== undefined;
    return this.#limited;
  }

  #headersFor(expected: number | undefined): MsgHdrs | undefined {
    if (expected === undefined) return undefined;
    const headers = createHeaders();
    headers.set("Nats-Expected-Last-Subject-Sequence", `${expected}`);
    // A 2.9 cluster checks a nonzero expectation only before it replicates, so two appends in flight
    // both pass. It checks ids afterwards, which makes the second a duplicate: for us, a conflict.
    if (this.#checksOnlyBeforeReplicating && expected > 0) headers.set("Nats-Msg-Id", `after-${expected}`);
    return headers;
  }

  /** Where one stream is missing the others usually are, so all are made at once. Gives why it failed. */
  async #create(stream: Stream): Promise<string | undefined> {
    this.#creating ??= this.#createAll().finally(() => {
      this.#creating = undefined;
    });
    return (await this.#creating).get(stream);
  }

  async #createAll(): Promise<Map<Stream, string>> {
    const failures = new Map<Stream, string>();
    const create = async (stream: Stream): Promise<void> => {
      const { name, prefix, settings } = stream;
      // Making a stream again is harmless on one server, but stirs up its replicas in a cluster.
      if (this.#replicas > 1) {
        const info = replyOf(await this.#ask(`STREAM.INFO.${name}`, {}, this.patienceMs / 8));
        if (info && !info.error) return;
      }
      const config = {
        name,
        subjects: [`${prefix}.>`],
        discard: "new",
        num_replicas: this.#replicas,
        ...settings,
      };
      const answer = await this.#ask(`STREAM.CREATE.${name}`, config, this.patienceMs / 8);
      const reply = replyOf(answer);
      if (!reply || (reply.error && reply.error.err_code !== NAME_IN_USE)) {
        failures.set(stream, `cannot create the stream ${name}: ${causeOf(answer)}`);
      }
    };
    await Promise.all(this.#streams.map(create));
    return failures;
  }

  #ask(path: string, body: object, timeoutMs: number, signal?: AbortSignal): Promise<Answer> {
    return this.connection.request(`$JS.API.${path}`, JSON.stringify(body), { timeoutMs, signal });
  }

  /** `after(cause)` pauses before the next try, or rejects when patience is at an end. */
  #retrier(signal?: AbortSignal, patienceMs = this.patienceMs) {
    const deadline = performance.now() + patienceMs;
    const leftMs = (): number => Math.max(deadline - performance.now(), LONGEST_PAUSE_MS);
    let pauseMs = 0;
    const after = async (cause = "its stream is not ready"): Promise<void> => {
      if (this.connection.closed) throw this.connection.unavailable("it was closed");
      if (signal?.aborted || performance.now() + TIMER_SLACK_MS >= deadline)
        throw this.connection.unavailable(cause);
      if (pauseMs > 0) await this.connection.pause(pauseMs, signal);
      pauseMs = Math.min(pauseMs * 2 || FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
    };
    return { leftMs, after };
  }
}

function replyOf<T = object>(answer: Answer): Reply<T> | undefined {
  try {
    return answer.status === "replied" ? answer.message.json<Reply<T>>() : undefined;
  } catch {
    return undefined;
  }
}

function causeOf(answer: Answer): string {
  if (answer.status === "silent") return answer.cause;
  if (answer.status === "nobody") return "JetStream is not enabled there, or has no leader";
  return replyOf(answer)?.error?.description ?? "its reply is not JetStream's";
}

function refusalOf({ err_code, description }: ApiError): AppendOutcome {
  if (CONFLICT.includes(err_code)) return { status: "refused", reason: "conflict" };
  if (FULL.includes(err_code) || FULL_DESCRIPTION.test(description))
    return { status: "refused", reason: "full" };
  return { status: "unknown" };
}
