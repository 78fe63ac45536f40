import type { Clock } from "../../shared/clock.ts";
import { decode, encode, encodeWithin } from "../codec.ts";
import type { Bus, BusReply } from "../port.ts";
import { checkKey } from "../tokens.ts";
import { MESSAGE_BYTES } from "./table.ts";

type Server = (request: Uint8Array, reply?: (bytes: Uint8Array) => void) => void;

export type Topics = Map<string, Set<Server>>;

interface Connection {
  clock: Clock;
  isClosed(): boolean;
  checkOpen(): void;
  /** Called when the connection closes. */
  closers: Set<() => void>;
}

export function memoryBus(topics: Topics, { clock, isClosed, checkOpen, closers }: Connection): Bus {
  const serversOf = (topic: string): Server[] => [...(topics.get(checkKey(topic)) ?? [])];

  return {
    async request(topic, value, timeoutMs, signal) {
      const request = encodeWithin(MESSAGE_BYTES, value);
      const servers = serversOf(topic);
      if (isClosed() || signal?.aborted) return { status: "silent" };
      if (servers.length === 0) return { status: "nobody" };
      return new Promise((resolve) => {
        const finish = (reply: BusReply): void => {
          cancelTimer();
          closers.delete(giveUp);
          signal?.removeEventListener("abort", giveUp);
          resolve(reply);
        };
        const giveUp = (): void => finish({ status: "silent" });
        const cancelTimer = clock.after(timeoutMs, giveUp);
        closers.add(giveUp);
        signal?.addEventListener("abort", giveUp);
        for (const server of servers) {
          server(request, (bytes) => finish({ status: "replied", value: decode(bytes) }));
        }
      });
    },

    async serve(topic, handler) {
      checkOpen();
      const servers = topics.get(checkKey(topic)) ?? new Set();
      const server: Server = (request, reply) => {
        const answer = async (): Promise<void> => {
          if (!servers.has(server)) return;
          const bytes = encodeWithin(MESSAGE_BYTES, await handler(decode(request)));
          if (!isClosed()) reply?.(bytes);
        };
        // As on a network, the handler never runs inside the sender's call, and a reply that cannot
        // be sent is silence.
        Promise.resolve()
          .then(answer)
          .catch(() => {});
      };
      const stop = (): void => {
        closers.delete(stop);
        if (servers.delete(server) && servers.size === 0) topics.delete(topic);
      };
      topics.set(topic, servers.add(server));
      closers.add(stop);
      return stop;
    },

    publish(topic, value) {
      const bytes = encode(value);
      if (isClosed() || bytes.length > MESSAGE_BYTES) return;
      for (const server of serversOf(topic)) server(bytes);
    },
  };
}
