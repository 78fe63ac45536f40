import { setMaxListeners } from "node:events";
import type { MiddlewareHandler } from "hono";
import { orGiveUp } from "./deadline.ts";
import { HttpError } from "./errors.ts";

const DRAIN_MS = 5000;

/** The requests under way, so that shutting down can wait for them. */
export class Traffic {
  readonly #closing = new AbortController();
  readonly #underWay = new Set<Promise<void>>();
  readonly closing: AbortSignal = this.#closing.signal;

  constructor() {
    setMaxListeners(0, this.closing);
  }

  readonly admit: MiddlewareHandler = async (_, next) => {
    if (this.closing.aborted) {
      throw new HttpError(503, "disposed", "The server is shutting down. Try again when it is back.");
    }
    const handled = next();
    this.#underWay.add(handled);
    await handled.finally(() => this.#underWay.delete(handled));
  };

  async drain(): Promise<void> {
    this.#closing.abort();
    await orGiveUp(DRAIN_MS, Promise.allSettled(this.#underWay));
  }
}
