import { readFile } from "node:fs/promises";
import { createConnection, type Socket } from "node:net";
import {
  credsAuthenticator,
  type NatsConnection,
  NatsConnectionImpl,
  setTransportFactory,
} from "@nats-io/transport-node";
import { NodeTransport, nodeResolveHost } from "@nats-io/transport-node/lib/node_transport.js";
import { messageOf, RepriseError } from "../../shared/errors.ts";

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
const PING_INTERVAL_MS = 2000;
const FLUSH_AT_CLOSE_MS = 250;

/** The stock transport leaves its socket open when a server is silent, and the process cannot exit. */
class ReleasingTransport extends NodeTransport {
  override dial({ hostname, port }: { hostname: string; port: number }): Promise<Socket> {
    const socket = createConnection({ host: hostname, port, noDelay: true });
    this.socket = socket;
    return new Promise((resolve, reject) => socket.on("connect", () => resolve(socket)).on("error", reject));
  }

  override async close(error?: Error): Promise<void> {
    const socket: Socket | undefined = this.socket;
    const giveUp = setTimeout(() => socket?.destroy(), FLUSH_AT_CLOSE_MS);
    await super.close(error);
    clearTimeout(giveUp);
    socket?.destroy();
  }
}

/** Fails at once when no server answers. Once connected, it reconnects without limit. */
export async function dial(options: DialOptions, timeoutMs = DIAL_TIMEOUT_MS): Promise<Dialled> {
  const urls = [options.servers].flat().flatMap((list) => list.split(",").filter((url) => url.trim()));
  const servers = urls.map(parseUrl);
  if (servers.length === 0) throw invalidUrl();
  const where = servers.map((url) => url.host).join(", ");
  try {
    const authentication = await authenticationOf(options, servers);
    setTransportFactory({ factory: () => new ReleasingTransport(), dnsResolveFn: nodeResolveHost });
    const nats = await NatsConnectionImpl.connect({
      name: "reprise",
      servers: servers.map((url) => url.host),
      ...authentication,
      ...tlsOf(options, servers),
      timeout: Math.min(timeoutMs, DIAL_TIMEOUT_MS),
      pingInterval: PING_INTERVAL_MS,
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
      `Cannot connect to NATS at ${where}: ${messageOf(error)}. Check that it runs, and the URL and credentials.`,
    );
  }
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
