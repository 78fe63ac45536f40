import { readFile } from "node:fs/promises";
import {
  credsAuthenticator,
  type NatsConnection,
  NatsConnectionImpl,
  setTransportFactory,
} from "@nats-io/transport-node";
import { nodeResolveHost } from "@nats-io/transport-node/lib/node_transport.js";
import { messageOf, RepriseError } from "../../shared/errors.ts";
import { Transport } from "./transport.ts";

export interface DialOptions {
  /** URLs, as a list or separated by commas. Credentials in a URL are honoured. */
  servers: string | string[];
  token?: string;
  user?: string;
  password?: string;
  credsFile?: string;
  tls?: { caFile?: string; certFile?: string; keyFile?: string };
}

export interface Dialled {
  nats: NatsConnection;
  /** Hosts and ports for messages, without credentials. */
  where: string;
}

const DIAL_TIMEOUT_MS = 5000;
/**
 * A server is given up at the third ping without an answer. With others to turn to, that and the
 * reconnect must fit in a lease, or a frozen node would cost its hosts their sessions.
 */
const PING_INTERVAL_MS = { alone: 2000, withOthers: 1000 };

/** Fails at once when no server answers. Once connected, it reconnects without limit. */
export async function dial(options: DialOptions, timeoutMs = DIAL_TIMEOUT_MS): Promise<Dialled> {
  const urls = [options.servers].flat().flatMap((list) => list.split(",").filter((url) => url.trim()));
  const servers = urls.map(parseUrl);
  if (servers.length === 0) throw invalidUrl();
  const where = servers.map((url) => url.host).join(", ");
  try {
    const authentication = await authenticationOf(options, servers);
    setTransportFactory({ factory: () => new Transport(), dnsResolveFn: nodeResolveHost });
    const nats = await NatsConnectionImpl.connect({
      name: "reprise",
      servers: servers.map((url) => url.host),
      ...authentication,
      ...tlsOf(options, servers),
      timeout: Math.min(timeoutMs, DIAL_TIMEOUT_MS),
      pingInterval: servers.length > 1 ? PING_INTERVAL_MS.withOthers : PING_INTERVAL_MS.alone,
      maxReconnectAttempts: -1,
      reconnectTimeWait: 100,
      reconnectJitter: 50,
      ignoreAuthErrorAbort: true,
      noAsyncTraces: true,
    });
    return { nats, where };
  } catch (error) {
    throw new RepriseError(
      "log-unavailable",
      `Cannot connect to NATS at ${where}: ${messageOf(error).replace(/\.$/, "")}. ${adviceFor(error)}`,
    );
  }
}

function adviceFor(error: unknown): string {
  const cause = messageOf(error);
  if (/client certificate|key values mismatch/.test(cause))
    return "Set REPRISE_NATS_TLS_CERT and REPRISE_NATS_TLS_KEY to a pair that the server trusts.";
  if (/unable to (verify|get)|self.signed/.test(cause))
    return "Set REPRISE_NATS_TLS_CA to the authority that signed the server's certificate.";
  if (/authori[sz]ation|authentication/i.test(cause))
    return "Check the credentials: REPRISE_NATS_TOKEN, REPRISE_NATS_USER and REPRISE_NATS_PASSWORD, or REPRISE_NATS_CREDS.";
  return "Check that it runs, and the URL and credentials.";
}

function parseUrl(text: string): URL {
  const full = text.includes("://") ? text.trim() : `nats://${text.trim()}`;
  const url = URL.canParse(full) ? new URL(full) : undefined;
  if (url?.hostname && ["nats:", "tls:"].includes(url.protocol) && url.pathname.length <= 1) return url;
  throw invalidUrl();
}

/** The URL is not repeated, because it may hold a password. */
function invalidUrl(): RepriseError {
  return new RepriseError("config-invalid", "A NATS URL must look like nats://host:4222 or tls://host:4222.");
}

async function authenticationOf({ token, user, password, credsFile }: DialOptions, servers: URL[]) {
  if (credsFile) return { authenticator: credsAuthenticator(await readFile(credsFile)) };
  if (token) return { token };
  if (user) return { user, pass: password };
  const url = servers.find(({ username }) => username);
  if (!url) return {};
  const name = decodeURIComponent(url.username);
  return url.password ? { user: name, pass: decodeURIComponent(url.password) } : { token: name };
}

/** Any `tls` setting, even an empty one, makes the client refuse a server without TLS. */
function tlsOf({ tls = {} }: DialOptions, servers: URL[]) {
  const wanted = Object.values(tls).some(Boolean) || servers.some((url) => url.protocol === "tls:");
  return wanted ? { tls } : {};
}
