// Which session a request means. It is settled once, as an id, so nothing can change it before the act.
import { z } from "@hono/zod-openapi";
import type { Context } from "hono";
import { RepriseError, type Runtime, type Session } from "../index.ts";
import { HttpError } from "./errors.ts";
import type { States } from "./live/states.ts";

const VENDORS = ["Reprise", "Reasonix"];

/** For the routes that select their session this way. */
export const selecting = {
  query: z.object({ session: z.string().optional().describe("A session's id or name") }),
  headers: z.object({
    "X-Reprise-Session-Path": z.string().optional().describe("In place of ?session="),
    "X-Reprise-Expected-Session-Path": z.string().optional().describe("Refuse unless this is the target"),
  }),
};

export class Targets {
  readonly #runtime: Runtime;
  readonly #states: States;

  constructor(runtime: Runtime, states: States) {
    this.#runtime = runtime;
    this.#states = states;
  }

  /** By id or name. The beginning of an id will not do: a program must never reach a session by accident. */
  async named(reference: string): Promise<Session> {
    const session = await this.#runtime.get(reference);
    const mayBePrefix =
      session.id !== reference && session.id.toUpperCase().startsWith(reference.toUpperCase());
    if (mayBePrefix && (await session.snapshot({ turns: 0 })).name !== reference) {
      throw new RepriseError(
        "session-not-found",
        `There is no session ${reference}. Give a whole id, or a name.`,
      );
    }
    return session;
  }

  /** The id that the query or a header selects, if any does. */
  async selected(c: Context): Promise<string | undefined> {
    const references = [...(c.req.queries("session") ?? []), ...headers(c, "Session-Path")];
    const [id, other] = await this.#idsOf(references);
    if (other) throw mismatch("The query and the headers name different sessions. Name one.");
    return id;
  }

  /** The selected session, else the current one. A change has to say which it takes that to be. */
  async idFor(c: Context): Promise<string> {
    const selected = await this.selected(c);
    const expected = await this.#idsOf(headers(c, "Expected-Session-Path"));
    if (!selected && expected.length === 0 && c.req.method !== "GET" && c.req.method !== "HEAD") {
      const message =
        "A change must name its session. Add ?session=, or the header X-Reprise-Expected-Session-Path.";
      throw new HttpError(400, "session-required", message);
    }
    const id = selected ?? this.#states.current;
    if (!id) throw mismatch("No session is current on this server. Name one with ?session=.");
    if (expected.some((one) => one !== id)) {
      throw mismatch("The target is not the expected session, so nothing was done. Name it with ?session=.");
    }
    return id;
  }

  async sessionFor(c: Context): Promise<Session> {
    return this.named(await this.idFor(c)).catch(asMismatch);
  }

  async #idsOf(references: string[]): Promise<string[]> {
    const ids = [...new Set(references)].map(async (reference) =>
      this.#states.of(reference) ? reference : (await this.named(reference).catch(asMismatch)).id,
    );
    return [...new Set(await Promise.all(ids))];
  }
}

function headers({ req }: Context, name: string): string[] {
  return VENDORS.flatMap((vendor) => req.header(`X-${vendor}-${name}`) ?? []);
}

function mismatch(message: string): HttpError {
  return new HttpError(409, "session-mismatch", message);
}

function asMismatch(error: unknown): never {
  const unknown =
    error instanceof RepriseError && ["session-not-found", "invalid-argument"].includes(error.code);
  throw unknown
    ? mismatch("The request names a session that does not exist. GET /sessions lists them.")
    : error;
}
