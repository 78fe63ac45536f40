// A blob is a head message at `<address>.<name>.head`, written last, and chunks at
// `<address>.<name>.<digest>.<index>`. Its subjects begin with its address, so one purge removes it
// even when its writer died halfway. Chunks are named by content, so a write is safe to repeat.
import { createHash } from "node:crypto";
import { decode, encode } from "../codec.ts";
import type { Address, Blobs, Scope } from "../port.ts";
import { checkToken } from "../tokens.ts";
import type { JetStreamApi } from "./api.ts";
import type { Source } from "./consumer.ts";
import { type Stream, subjectOf } from "./layout.ts";
import type { Purge } from "./purge.ts";

interface Head {
  digest: string;
  chunks: number;
}

interface Place {
  stream: Stream;
  base: string;
}

const CHUNK_BYTES = 512 * 1024;
const CHUNKS_IN_FLIGHT = 4;

export function digestOf(bytes: Uint8Array): string {
  return createHash("sha256").update(bytes).digest("hex").slice(0, 32);
}

export class JetStreamBlobs implements Blobs {
  readonly #api: JetStreamApi;
  readonly #streams: Record<Scope, Stream>;
  readonly #purge: Purge;

  constructor(api: JetStreamApi, streams: Record<Scope, Stream>, purge: Purge) {
    this.#purge = purge;
    this.#api = api;
    this.#streams = streams;
  }

  async put(address: Address, name: string, value: unknown): Promise<void> {
    if ((await this.putBytes(address, name, encode(value))) === "full") throw this.#api.full();
  }

  async get(address: Address, name: string): Promise<unknown> {
    const bytes = await this.getBytes(address, name);
    return bytes && decode(bytes);
  }

  async delete(address: Address, name: string): Promise<void> {
    const { stream, base } = this.#placeOf(address, name);
    await this.#purge([{ api: this.#api, stream, filter: `${base}.>` }]);
  }

  async owners(scope: Scope): Promise<Address[]> {
    const stream = this.#streams[scope];
    const owners = new Map<string, Address>();
    for (const [subject] of await this.#api.subjects(stream, `${stream.prefix}.>`)) {
      const [kind = "", id = ""] = subject.slice(stream.prefix.length + 1).split(".");
      owners.set(`${kind}.${id}`, { scope, kind, id });
    }
    return [...owners.values()];
  }

  /** Every message of the address's blobs. */
  sourceOf(address: Address): Source {
    const stream = this.#streams[address.scope];
    return { api: this.#api, stream, filter: `${subjectOf(stream, address)}.>` };
  }

  async putBytes(address: Address, name: string, bytes: Uint8Array, digest = digestOf(bytes)) {
    const place = this.#placeOf(address, name);
    const { stream, base } = place;
    const old = await this.#headOf(place);
    if (old?.digest === digest) return "stored";
    const size = Math.min(CHUNK_BYTES, this.#api.connection.messageBytes);
    const head: Head = { digest, chunks: Math.ceil(bytes.length / size) };
    const stored = await forEachChunk(head, async (index) => {
      const chunk = bytes.subarray(index * size, (index + 1) * size);
      return (await this.#api.store(stream, `${base}.${digest}.${index}`, chunk)) === "stored";
    });
    const outcome = stored ? await this.#api.store(stream, `${base}.head`, encode(head)) : "full";
    // What no head points to is waste: the old chunks, or new ones that filled the store in vain.
    const waste = outcome === "stored" ? old?.digest : digest;
    if (waste && (await this.#headOf(place))?.digest !== waste) {
      await this.#purge([{ api: this.#api, stream, filter: `${base}.${waste}.*` }]);
    }
    return outcome;
  }

  /** Undefined when there is none, or it is not whole. */
  async getBytes(address: Address, name: string): Promise<Uint8Array | undefined> {
    const place = this.#placeOf(address, name);
    for (let head = await this.#headOf(place); head; ) {
      const { digest } = head;
      const chunks: Uint8Array[] = [];
      const whole = await forEachChunk(head, async (index) => {
        const chunk = await this.#api.get(place.stream, { last_by_subj: `${place.base}.${digest}.${index}` });
        if (chunk) chunks[index] = chunk.data;
        return chunk !== undefined;
      });
      const bytes = whole ? Buffer.concat(chunks) : undefined;
      if (bytes && digestOf(bytes) === digest) return bytes;
      // It may have been replaced while it was read.
      head = await this.#headOf(place);
      if (head?.digest === digest) break;
    }
    return undefined;
  }

  async #headOf({ stream, base }: Place): Promise<Head | undefined> {
    const message = await this.#api.get(stream, { last_by_subj: `${base}.head` });
    const head = (message && decode(message.data)) as Partial<Head> | null | undefined;
    const valid = /^[0-9a-f]{32}$/.test(`${head?.digest}`) && Number.isInteger(head?.chunks);
    return valid ? (head as Head) : undefined;
  }

  #placeOf(address: Address, name: string): Place {
    const stream = this.#streams[address.scope];
    return { stream, base: `${subjectOf(stream, address)}.${checkToken(name)}` };
  }
}

/** Works on a few chunks at a time, for as long as `work` succeeds. */
async function forEachChunk({ chunks }: Head, work: (index: number) => Promise<boolean>): Promise<boolean> {
  for (let from = 0; from < chunks; from += CHUNKS_IN_FLIGHT) {
    const length = Math.min(CHUNKS_IN_FLIGHT, chunks - from);
    const results = await Promise.all(Array.from({ length }, (_, offset) => work(from + offset)));
    if (results.includes(false)) return false;
  }
  return true;
}
