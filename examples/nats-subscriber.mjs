// Prints every session's prompts and answers, with only a NATS client and MessagePack.
//   node examples/nats-subscriber.mjs <url> [token file]
// `reprise doctor --json` gives both, under "nats". docs/log-format.md describes the records.
import { readFileSync } from "node:fs";
import { decode } from "@msgpack/msgpack";
import { jetstream, jetstreamManager } from "@nats-io/jetstream";
import { connect } from "@nats-io/transport-node";

const [url = "nats://127.0.0.1:4222", tokenFile] = process.argv.slice(2);
const suffix = process.env.REPRISE_NAMESPACE ? `-${process.env.REPRISE_NAMESPACE}` : "";
const nats = await connect({ servers: url, token: tokenFile && readFileSync(tokenFile, "utf8").trim() });
const { streams } = await jetstreamManager(nats);

// An ordered consumer starts at the beginning, keeps the order, and needs no acknowledgements.
const consumer = await jetstream(nats).consumers.get(`REPRISE${suffix}`, {
  filter_subjects: `reprise${suffix}.log.session.*`,
});
const messages = await consumer.consume();
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => messages.stop());

for await (const { subject, data } of messages) {
  const sessionId = subject.split(".").at(-1);
  const message = decode(data);
  const { format, records } = message.blob ? await readBlob(sessionId, message.blob) : message;
  if (format === 1) for (const record of records) show(sessionId, record);
  else console.error(`Skipped a message of ${sessionId} in format ${format}.`);
}
await nats.close();

/** Kinds and types may be added, so whatever is not known is passed over. */
function show(sessionId, record) {
  if (record.kind === "output" && record.type === "text") process.stdout.write(record.text);
  for (const event of record.announced ?? []) {
    if (event.type === "turn") console.log(`[${sessionId}] > ${event.prompt.text}`);
    if (event.type === "turn_end") console.log(`\n[${sessionId}] ${event.status}`);
  }
}

/** A commit that is too large for one message is kept in chunks in another stream. */
async function readBlob(sessionId, name) {
  const read = async (part) => {
    const last_by_subj = `reprise${suffix}.blob.log.session.${sessionId}.${name}.${part}`;
    return (await streams.getMessage(`REPRISE_BLOBS${suffix}`, { last_by_subj })).data;
  };
  const { digest, chunks } = decode(await read("head"));
  const parts = await Promise.all(Array.from({ length: chunks }, (_, index) => read(`${digest}.${index}`)));
  return decode(Buffer.concat(parts));
}
