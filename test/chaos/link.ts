import { once } from "node:events";
import { type AddressInfo, createConnection, createServer, type Socket } from "node:net";

export type Link = Awaited<ReturnType<typeof openLink>>;

/**
 * - `cut`: connections are reset, and new ones refused.
 * - `stalled`: nothing passes, and all of it arrives late.
 * - `deaf`: the host is heard but hears nothing, so its appends land and their acks are lost.
 */
export type LinkState = "whole" | "cut" | "stalled" | "deaf";

/** One host's way to the nodes: a TCP proxy on loopback for each of `ports`. */
export async function openLink(ports: number[]) {
  let state: LinkState = "whole";
  const pairs = new Set<{ host: Socket; node: Socket }>();

  function apply({ host, node }: { host: Socket; node: Socket }) {
    if (state === "cut") for (const socket of [host, node]) socket.destroy();
    host[state === "stalled" ? "pause" : "resume"]();
    node[state === "whole" ? "resume" : "pause"]();
  }

  const proxies = ports.map((port) =>
    createServer({ noDelay: true }, (host) => {
      const pair = { host, node: createConnection({ host: "127.0.0.1", port, noDelay: true }) };
      for (const [from, to] of [
        [pair.host, pair.node],
        [pair.node, pair.host],
      ]) {
        from.on("data", (bytes) => to.write(bytes));
        from.on("error", () => {});
        from.on("close", () => {
          to.end(() => to.destroy());
          if (to.destroyed) pairs.delete(pair);
        });
      }
      pairs.add(pair);
      apply(pair);
    }).listen(0, "127.0.0.1"),
  );
  await Promise.all(proxies.map((proxy) => once(proxy, "listening")));

  function set(next: LinkState) {
    state = next;
    for (const pair of pairs) apply(pair);
  }
  return {
    servers: proxies.map((proxy) => `nats://127.0.0.1:${(proxy.address() as AddressInfo).port}`),
    set,
    close() {
      set("cut");
      for (const proxy of proxies) proxy.close();
    },
  };
}
