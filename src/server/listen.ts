// The handler on a port of its own, as `reprise serve` runs it.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { hostname, networkInterfaces } from "node:os";
import { getRequestListener } from "@hono/node-server";
import { RepriseError, type Runtime } from "../index.ts";
import { orGiveUp } from "./deadline.ts";
import { errorResponse, HttpError } from "./errors.ts";
import { createHandler, type HandlerOptions } from "./handler.ts";

export interface Listening {
  url: string;
  isLoopback: boolean;
  close(): Promise<void>;
}

const LAST_BYTES_MS = 500;
const EVERY_ADDRESS = ["0.0.0.0", "::"];

export async function listen(
  runtime: Runtime,
  { host, port, token, hosts = [] }: HandlerOptions & { host: string; port: number },
): Promise<Listening> {
  const handler = await createHandler(runtime, { token, hosts: [...hosts, ...namesOf(host)] });
  const server = createServer(
    getRequestListener(handler.fetch, {
      overrideGlobalObjects: false,
      errorHandler: () =>
        errorResponse(new HttpError(400, "invalid-argument", "The URL or Host is malformed.")),
    }),
  );
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    await handler.close();
    const { code, message } = error as NodeJS.ErrnoException;
    throw new RepriseError(
      "invalid-argument",
      code === "EADDRINUSE"
        ? `Port ${port} is in use, perhaps by another reprise serve. Choose another with --port; 0 picks a free one.`
        : `Cannot listen on ${host} port ${port}: ${message}. Check --host and --port.`,
    );
  }
  const bound = server.address() as AddressInfo;
  const name = EVERY_ADDRESS.includes(host) ? "127.0.0.1" : bracketed(host);
  return {
    url: `http://${name}:${bound.port}`,
    isLoopback: /^(127\.|::1$)/.test(bound.address),
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      await handler.close();
      await orGiveUp(LAST_BYTES_MS, closed);
      server.closeAllConnections();
    },
  };
}

/** The names under which clients reach a server that listens on `host`. */
function namesOf(host: string): string[] {
  if (!EVERY_ADDRESS.includes(host)) return [bracketed(host)];
  const addresses = Object.values(networkInterfaces()).flatMap((all = []) =>
    all.map(({ address }) => address),
  );
  return [hostname(), ...[host, ...addresses].map(bracketed)];
}

function bracketed(host: string): string {
  return host.includes(":") ? `[${host}]` : host;
}
