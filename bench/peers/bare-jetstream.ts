// JetStream through its official client, with nothing of Reprise in between.
import { decode } from "@msgpack/msgpack";
import { jetstream, jetstreamManager } from "@nats-io/jetstream";
import type { NatsConnection } from "@nats-io/transport-node";

/** Conditional appends of 200 bytes, to a file-backed stream of their own. */
export async function bareAppender(nats: NatsConnection) {
  await (await jetstreamManager(nats)).streams.add({ name: "BARE", subjects: ["bare.>"], storage: "file" });
  const client = jetstream(nats);
  const payload = new Uint8Array(200);
  const last: number[] = [];
  return async (subject: number): Promise<void> => {
    const expect = { lastSubjectSequence: last[subject] ?? 0 };
    last[subject] = (await client.publish(`bare.${subject}`, payload, { expect })).seq;
  };
}

/** Reads and decodes a session's commits, and gives the number of their records. */
export async function readBare(nats: NatsConnection, sessionId: string): Promise<number> {
  const filter_subjects = `reprise.log.session.${sessionId}`;
  const consumer = await jetstream(nats).consumers.get("REPRISE", { filter_subjects });
  let finish = (): void => {};
  const finished = new Promise<void>((resolve) => (finish = resolve));
  let records = 0;
  const messages = await consumer.consume({
    max_messages: 2000,
    callback({ data, info }) {
      records += decode(data).records.length;
      if (info.pending === 0) finish();
    },
  });
  await finished;
  await messages.close();
  await consumer.delete();
  return records;
}

/** What all the streams and buckets hold, by the server's count, with its own framing of each message. */
export async function storedBytes(nats: NatsConnection): Promise<number> {
  let bytes = 0;
  for await (const { state } of (await jetstreamManager(nats)).streams.list()) bytes += state.bytes;
  return bytes;
}
