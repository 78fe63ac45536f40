// Every session's phase, in memory, whichever host owns it.

import { randomUUID } from "node:crypto";
import type { z } from "@hono/zod-openapi";
import type { SessionSummary } from "../../index.ts";
import { isRunning } from "../../tooling.ts";
import type * as views from "../views.ts";

export type RuntimeState = z.output<typeof views.RuntimeState>;
type Standing = Pick<SessionSummary, "sessionId" | "phase" | "epoch" | "revision">;

export function runtimeStateOf({ phase, epoch, revision }: Standing): RuntimeState {
  const running = isRunning({ phase });
  return { schemaVersion: 1, phase, runtimeEpoch: String(epoch), revision, running };
}

export class States {
  readonly #epoch = randomUUID();
  readonly #sessions = new Map<string, RuntimeState>();
  #revision = 0;
  #current: string | undefined;

  /** The session last started or selected through this server. */
  get current(): string | undefined {
    return this.#current;
  }

  of(sessionId: string): RuntimeState | undefined {
    return this.#sessions.get(sessionId);
  }

  all(): z.output<typeof views.RuntimeStates> {
    const sessions = [...this.#sessions].map(([sessionPath, state]) => ({
      sessionPath,
      current: sessionPath === this.#current,
      state,
    }));
    return { schemaVersion: 1, epoch: this.#epoch, revision: this.#revision, sessions };
  }

  /** The first listing is newer than the first events, so what is older than the known is passed over. */
  advance(standing: Standing): void {
    if (standing.revision <= (this.of(standing.sessionId)?.revision ?? 0)) return;
    this.#sessions.set(standing.sessionId, runtimeStateOf(standing));
    this.#revision++;
  }

  select(sessionId: string): void {
    if (sessionId !== this.#current) this.#revision++;
    this.#current = sessionId;
  }

  remove(sessionId: string): void {
    if (this.#sessions.delete(sessionId)) this.#revision++;
    if (sessionId === this.#current) this.#current = undefined;
  }
}
