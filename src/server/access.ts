// Who may call. Any web page can make a browser send requests to this machine, so a token is not enough.
import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import type { Context, MiddlewareHandler } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import { RepriseError } from "../index.ts";
import { HttpError } from "./errors.ts";

const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

/** Refuses a name that was pointed at this machine (DNS rebinding), and the pages of any other origin. */
export function checkSource(hosts: string[]): MiddlewareHandler {
  const names = Array.isArray(hosts) ? hosts.map((host) => parseHost(String(host))?.hostname) : [undefined];
  if (names.includes(undefined)) {
    const message = `Allowed hosts must be a list of names such as "reprise.example.com", not ${JSON.stringify(hosts)}.`;
    throw new RepriseError("invalid-argument", message);
  }
  const known = new Set([...LOOPBACK, ...names]);
  return async (c, next) => {
    const host = hostOf(c);
    if (!known.has(parseHost(host)?.hostname)) {
      const message = `This server does not answer to the host ${host}. If that name is yours, allow it with --allow-host or the option hosts.`;
      throw new HttpError(403, "forbidden", message);
    }
    const origin = c.req.header("origin");
    if (origin !== undefined && !isOwnOrigin(origin, host)) {
      throw new HttpError(403, "forbidden", `Pages of ${origin} may not call this server. Only its own may.`);
    }
    await next();
    c.header("X-Content-Type-Options", "nosniff");
    if (!c.res.headers.has("Cache-Control")) c.header("Cache-Control", "no-store");
  };
}

export class Credentials {
  readonly #token: string;
  /** Made from the token, so that it outlives a restart and yet does not give the token away. */
  readonly #cookie: string;

  constructor(token: unknown) {
    if (typeof token !== "string" || !/^[\x21-\x7e]+$/.test(token)) {
      throw new RepriseError("invalid-argument", "The token must be printable ASCII, without spaces.");
    }
    this.#token = token;
    this.#cookie = createHmac("sha256", token).update("reprise cookie").digest("base64url");
  }

  readonly require: MiddlewareHandler = (c, next) => {
    const authorization = c.req.header("authorization");
    const [given, expected] =
      authorization === undefined
        ? [getCookie(c, cookieName(c)), this.#cookie]
        : [/^Bearer +(\S+)$/i.exec(authorization)?.[1], this.#token];
    if (given === undefined || !timingSafeEqual(digest(given), digest(expected))) {
      const message = `The token is ${given === undefined ? "missing" : "wrong"}. Send "Authorization: Bearer <token>", or open the link that reprise serve prints.`;
      throw new HttpError(401, "unauthorized", message);
    }
    if (authorization === undefined && !isFromOwnPage(c)) {
      const message = "The cookie counts only in requests of this server's own pages. Send the bearer token.";
      throw new HttpError(403, "forbidden", message);
    }
    return next();
  };

  giveCookie(c: Context): void {
    const secure = (c.req.header("origin") ?? c.req.url).startsWith("https:");
    setCookie(c, cookieName(c), this.#cookie, { httpOnly: true, sameSite: "Strict", path: "/", secure });
  }
}

/** Cookies ignore ports, so a page on another port of this machine has the browser send ours too. */
function isFromOwnPage({ req }: Context): boolean {
  // An Origin that is there has been checked already. Browsers send one with every change.
  if (req.method !== "GET" && req.method !== "HEAD") return req.header("origin") !== undefined;
  return ["same-origin", "none", undefined].includes(req.header("sec-fetch-site"));
}

/** With the port in it, two servers on one machine do not log each other out. */
function cookieName(c: Context): string {
  return `reprise${parseHost(hostOf(c))?.port ?? ""}`;
}

function hostOf({ req }: Context): string {
  return req.header("host") ?? new URL(req.url).host;
}

function parseHost(host: string, protocol = "http:"): URL | undefined {
  const url = `${protocol}//${host}`;
  return /^[\w.:[\]-]+$/.test(host) && URL.canParse(url) ? new URL(url) : undefined;
}

/** Either scheme will do, because a proxy may have taken TLS off. */
function isOwnOrigin(origin: string, host: string): boolean {
  return ["http:", "https:"].some((protocol) => parseHost(host, protocol)?.origin === origin);
}

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
