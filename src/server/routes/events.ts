import { z } from "@hono/zod-openapi";
import { isAfter, parseCursor } from "../../tooling.ts";
import type { Api } from "../api.ts";
import { HttpError } from "../errors.ts";
import { flag } from "../inputs.ts";
import { catchUp } from "../live/catch-up.ts";
import type { Parts } from "../parts.ts";
import { selecting } from "../targets.ts";
import { Frame } from "../views.ts";

const RECONNECT_MS = 1000;
const HEADERS = { "Content-Type": "text/event-stream", "X-Accel-Buffering": "no" };

export function eventRoutes(api: Api, { runtime, feed, targets }: Parts): void {
  /** A client with a cursor of some other log would wait in silence until this one had grown as long. */
  async function checkCursor(cursor: string): Promise<void> {
    if (!isAfter(cursor, parseCursor(feed.position()))) return;
    if (!isAfter(cursor, parseCursor(await runtime.cursor()))) return;
    const message = `The cursor ${cursor} is past the end of the log. Read the state anew, and connect without it.`;
    throw new HttpError(400, "invalid-argument", message);
  }

  api.route(
    "GET /events",
    {
      id: "followEvents",
      summary: "Server-sent events of the current session, of one, or of all",
      query: selecting.query.extend({
        all: flag,
        after: z.string().optional().describe('A cursor, or "0" for the beginning. Default: now'),
      }),
      headers: z.object({ "Last-Event-ID": z.string().optional().describe("Wins over ?after=") }),
      gives: Frame,
      mediaType: "text/event-stream",
    },
    async ({ query, c }) => {
      const session = await targets.selected(c);
      if (session && query.all)
        throw new HttpError(400, "invalid-argument", "Ask for one session or for all.");
      const resumed = c.req.header("last-event-id") || query.after;
      if (resumed !== undefined) await checkCursor(resumed);
      // Nobody would read or cancel the body of these.
      if (c.req.method === "HEAD" || c.req.raw.signal.aborted) return c.body(null, 200, HEADERS);

      const now = feed.position();
      const after = resumed ?? now;
      const client = feed.audience.admit(session ? `session:${session}` : query.all ? "all" : "current");
      c.req.raw.signal.addEventListener("abort", () => client.close());
      // With an id from the start, even a client that has had no event yet resumes without a gap.
      client.send(Buffer.from(`retry: ${RECONNECT_MS}\nid: ${after}\n\n`));
      void catchUp(runtime, feed, client, after);
      return c.body(client.body, 200, HEADERS);
    },
  );
}
