// The inspector: its files, which hold no data and need no token, and the reads that only it makes.
import { readFile } from "node:fs/promises";
import { type OpenAPIHono, z } from "@hono/zod-openapi";
import type { Context } from "hono";
import { RepriseError } from "../index.ts";
import { distPath, loadMoment, loadTimeline } from "../tooling.ts";
import { HttpError } from "./errors.ts";
import { count } from "./inputs.ts";
import type { Parts } from "./parts.ts";

const FILES = [
  ["/", "index.html", "text/html; charset=utf-8"],
  ["/inspector/main.js", "main.js", "text/javascript; charset=utf-8"],
  ["/inspector/main.css", "main.css", "text/css; charset=utf-8"],
  ["/inspector/icon.svg", "icon.svg", "image/svg+xml"],
] as const;

/** A second fence behind the rule that agent text is never markup: nothing else loads, and no string becomes HTML. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");

const MomentQuery = z.object({ revision: count.optional(), turns: count.optional() });
const TimelineQuery = z.object({ revision: count });

export function inspectorFiles(app: OpenAPIHono): void {
  for (const [path, file, type] of FILES) {
    app.get(path, async (c) => {
      const bytes = await readFile(distPath(`inspector/${file}`)).catch(() => {
        throw new RepriseError("internal", 'This copy of Reprise has no inspector. Run "npm run build".');
      });
      return c.body(bytes, 200, {
        "Content-Type": type,
        "Content-Security-Policy": POLICY,
        "Referrer-Policy": "same-origin",
        "X-DNS-Prefetch-Control": "off",
      });
    });
  }
}

/** These change with the page that is shipped beside them, so the OpenAPI document leaves them out. */
export function inspectorRoutes(app: OpenAPIHono, { targets }: Parts): void {
  app.get("/inspector/sessions/:id/moment", async (c) => {
    const session = await targets.named(c.req.param("id"));
    return c.json((await (await loadMoment()).readMoment(session, queryOf(c, MomentQuery))) as object);
  });

  app.get("/inspector/sessions/:id/sides/:sideId/moment", async (c) => {
    const side = await (await targets.named(c.req.param("id"))).getSide(c.req.param("sideId"));
    return c.json((await (await loadMoment()).readMoment(side, queryOf(c, MomentQuery))) as object);
  });

  app.get("/inspector/sessions/:id/timeline", async (c) => {
    const session = await targets.named(c.req.param("id"));
    return c.json(await (await loadTimeline()).readTimeline(session, queryOf(c, TimelineQuery).revision));
  });
}

function queryOf<Schema extends z.ZodType>({ req }: Context, schema: Schema): z.output<Schema> {
  const { data, error } = schema.safeParse(req.query());
  if (error) throw new HttpError(400, "invalid-argument", `${error.issues[0]?.path} must be a whole number.`);
  return data;
}
