// The client's own transport, mended where it hangs or misleads.
import { createConnection, type Socket } from "node:net";
import type { TLSSocket } from "node:tls";
import type { ServerInfo } from "@nats-io/transport-node";
import { NodeTransport } from "@nats-io/transport-node/lib/node_transport.js";

const FLUSH_AT_CLOSE_MS = 250;
const VERDICT_MS = 250;

export class Transport extends NodeTransport {
  #hostname = "";
  #wantsCertificate = false;

  /** The socket is kept from the start, so that `close` can free one whose server stays silent. */
  override dial({ hostname, port }: { hostname: string; port: number }): Promise<Socket> {
    const socket = createConnection({ host: hostname, port, noDelay: true });
    this.socket = socket;
    this.#hostname = hostname;
    return new Promise((resolve, reject) => socket.on("connect", () => resolve(socket)).on("error", reject));
  }

  override async peekInfo(): Promise<ServerInfo> {
    const info = await super.peekInfo();
    this.#wantsCertificate = info.tls_verify === true;
    return info;
  }

  override async startTLS(): Promise<TLSSocket> {
    const tls = this.options.tls || {};
    if (this.#wantsCertificate && !tls.certFile) throw new Error("it requires a client certificate");
    // Without a host, the certificate of a server that is dialled by address is checked against "localhost".
    this.options = { ...this.options, tls: { ...tls, host: this.#hostname } as typeof tls };
    const socket = await super.startTLS();
    if (this.#wantsCertificate) await verdictOn(socket);
    return socket;
  }

  override async close(error?: Error): Promise<void> {
    const socket: Socket | undefined = this.socket;
    const giveUp = setTimeout(() => socket?.destroy(), FLUSH_AT_CLOSE_MS);
    await super.close(error);
    clearTimeout(giveUp);
    socket?.destroy();
  }
}

/**
 * In TLS 1.3 the server judges our certificate after our side of the handshake is done, and the
 * client would wait out its timeout on the closed socket. A session ticket is the usual yes.
 */
function verdictOn(socket: TLSSocket): Promise<void> {
  if (socket.getProtocol() !== "TLSv1.3") return Promise.resolve();
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, VERDICT_MS);
    socket.once("session", () => {
      clearTimeout(timer);
      resolve();
    });
    socket.once("error", ({ code }: NodeJS.ErrnoException) => {
      clearTimeout(timer);
      reject(new Error(`it refused the client certificate (${code})`));
    });
  });
}
