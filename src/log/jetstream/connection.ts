import { createInbox, type Msg, type MsgHdrs, type NatsConnection } from "@nats-io/transport-node";
import { systemClock, within } from "../../shared/clock.ts";
import { RepriseError } from "../../shared/errors.ts";
import type { Dialled } from "./dial.ts";

export type Answer =
  { status: "replied"; message: Msg } | { status: "nobody" } | { status: "silent"; cause: string };

export interface RequestOptions {
  timeoutMs: number;
  headers?: MsgHdrs;
  signal?: AbortSignal | undefined;
}

interface Pending {
  /** Set until the request is sent. The client drops what is published while it reconnects. */
  send: (() => void) | undefined;
  finish(answer: Answer): void;
}

const NO_RESPONDERS = 503;
const ROOM_FOR_HEADERS = 256;
const TIDY_MS = 5000;
const TIDY_AT_CLOSE_MS = 250;

/** Requests that always end: with a reply, at their timeout, or as soon as the connection is lost. */
export class Connection {
  readonly nats: NatsConnection;
  /** Called when the connection is lost or closed. */
  readonly onLost = new Set<() => void>();
  readonly #where: string;
  readonly #inbox = `${createInbox()}.`;
  readonly #pending = new Map<string, Pending>();
  readonly #tidying = new Set<Promise<void>>();
  #closed = false;
  #requests = 0;
  #connected = true;
  #maxPayload = 0;
  #complaint: string | undefined;

  constructor({ nats, where }: Dialled) {
    this.nats = nats;
    this.#where = where;
    this.#maxPayload = nats.info?.max_payload ?? 0;
    nats.subscribe(`${this.#inbox}*`, {
      callback: (error, message) => {
        if (error) return;
        const nobody = message.data.length === 0 && message.headers?.code === NO_RESPONDERS;
        this.#pending
          .get(message.subject)
          ?.finish(nobody ? { status: "nobody" } : { status: "replied", message });
      },
    });
    void this.#followStatus();
  }

  get closed(): boolean {
    return this.#closed;
  }

  /** The largest payload that one message can carry beside our headers. */
  get messageBytes(): number {
    return this.#maxPayload - ROOM_FOR_HEADERS;
  }

  request(subject: string, data: Uint8Array | string, options: RequestOptions): Promise<Answer> {
    const { timeoutMs, headers, signal } = options;
    return new Promise((resolve) => {
      if (this.closed || signal?.aborted) return resolve({ status: "silent", cause: "the log was closed" });
      const reply = this.#inbox + (++this.#requests).toString(36);
      const giveUp = (): void => pending.finish({ status: "silent", cause: this.#whySilent() });
      const timer = setTimeout(giveUp, Math.min(timeoutMs, 2 ** 31 - 1));
      const pending: Pending = {
        send: () => {
          pending.send = undefined;
          if (!this.publish(subject, data, { reply, headers })) giveUp();
        },
        finish: (answer) => {
          clearTimeout(timer);
          signal?.removeEventListener("abort", giveUp);
          this.#pending.delete(reply);
          resolve(answer);
        },
      };
      this.#pending.set(reply, pending);
      signal?.addEventListener("abort", giveUp);
      if (this.#connected) pending.send?.();
    });
  }

  /** False when the message did not even leave. */
  publish(
    subject: string,
    data: Uint8Array | string,
    options?: { reply?: string; headers?: MsgHdrs },
  ): boolean {
    if (!this.#connected) return false;
    try {
      this.nats.publish(subject, data, options);
      return true;
    } catch {
      return false;
    }
  }

  /** Makes a request that cleans up. Nobody waits for it but `close()`, and that only briefly. */
  tidy(subject: string): void {
    const request = this.request(subject, "", { timeoutMs: TIDY_MS }).then(
      () => void this.#tidying.delete(request),
    );
    this.#tidying.add(request);
  }

  /** True when the server has seen all that was sent before, subscriptions included. */
  async roundTrip(timeoutMs: number): Promise<boolean> {
    // Nobody listens on a new inbox, and the server says so.
    return (await this.request(createInbox(), "", { timeoutMs })).status !== "silent";
  }

  /** Resolves after `ms`, or as soon as the log is closed or `signal` aborts. */
  pause(ms: number, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      if (this.closed || signal?.aborted) return resolve();
      const finish = (): void => {
        clearTimeout(timer);
        this.onLost.delete(finish);
        signal?.removeEventListener("abort", finish);
        resolve();
      };
      const timer = setTimeout(finish, ms);
      this.onLost.add(finish);
      signal?.addEventListener("abort", finish);
    });
  }

  unavailable(cause: string): RepriseError {
    return new RepriseError("log-unavailable", `The log at ${this.#where} is unavailable: ${cause}.`);
  }

  async close(): Promise<void> {
    if (this.closed) return;
    for (const listener of [...this.onLost]) listener();
    this.#closed = true;
    if (this.#connected && this.#tidying.size > 0) {
      const tidied = Promise.all(this.#tidying);
      await within(systemClock, TIDY_AT_CLOSE_MS, tidied, () => new Error()).catch(() => {});
    }
    for (const { finish } of this.#pending.values())
      finish({ status: "silent", cause: "the log was closed" });
    await this.nats.close();
  }

  #whySilent(): string {
    const state = this.#connected ? "the server does not answer" : "the connection is lost";
    return this.#complaint ? `${state} (${this.#complaint})` : state;
  }

  async #followStatus(): Promise<void> {
    for await (const status of this.nats.status()) {
      if (status.type === "error") this.#complaint = status.error.message;
      else if (status.type === "disconnect") {
        this.#connected = false;
        for (const { send, finish } of this.#pending.values()) {
          if (!send) finish({ status: "silent", cause: this.#whySilent() });
        }
        for (const listener of [...this.onLost]) listener();
      } else if (status.type === "reconnect") {
        this.#connected = true;
        this.#complaint = undefined;
        this.#maxPayload = this.nats.info?.max_payload ?? this.#maxPayload;
        for (const { send } of this.#pending.values()) send?.();
      }
    }
  }
}
