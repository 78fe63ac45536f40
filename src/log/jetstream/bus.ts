import type { Msg } from "@nats-io/transport-node";
import { decode, encode, encodeWithin } from "../codec.ts";
import type { Bus } from "../port.ts";
import { checkKey } from "../tokens.ts";
import type { JetStreamApi } from "./api.ts";

export function natsBus({ connection, patienceMs }: JetStreamApi, prefix: string): Bus {
  const subjectOf = (topic: string): string => `${prefix}.${checkKey(topic)}`;

  const confirmSubscription = async (): Promise<void> => {
    const deadline = performance.now() + patienceMs;
    for (let leftMs = patienceMs; leftMs > 0 && !connection.closed; leftMs = deadline - performance.now()) {
      if (await connection.roundTrip(leftMs)) return;
    }
    throw connection.unavailable(connection.closed ? "it was closed" : "the server does not answer");
  };

  return {
    async request(topic, value, timeoutMs, signal) {
      const bytes = encodeWithin(connection.messageBytes, value);
      const answer = await connection.request(subjectOf(topic), bytes, { timeoutMs, signal });
      if (answer.status !== "replied") return { status: answer.status };
      const reply = decode(answer.message.data);
      return reply === undefined ? { status: "silent" } : { status: "replied", value: reply };
    },

    async serve(topic, handler) {
      const subject = subjectOf(topic);
      if (connection.closed) throw connection.unavailable("it was closed");
      const answer = async ({ data, reply }: Msg): Promise<void> => {
        const request = decode(data);
        if (request === undefined) return;
        const value = await handler(request);
        if (reply) connection.publish(reply, encode(value));
      };
      const subscription = connection.nats.subscribe(subject, {
        // A reply that cannot be sent is silence.
        callback: (error, message) => void (error || answer(message).catch(() => {})),
      });
      const stop = (): void => subscription.unsubscribe();
      await confirmSubscription().catch((error) => {
        stop();
        throw error;
      });
      return stop;
    },

    publish(topic, value) {
      connection.publish(subjectOf(topic), encode(value));
    },
  };
}
