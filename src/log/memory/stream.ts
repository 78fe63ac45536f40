import type { Address } from "../port.ts";
import { pathOf } from "../tokens.ts";

export interface Message {
  address: Address;
  seq: number;
  bytes: Uint8Array;
}

const BATCH_MESSAGES = 256;
const BATCH_BYTES = 1024 * 1024;

/** One scope's messages, in order of sequence. */
export class MemoryStream {
  lastSeq = 0;
  readonly listeners = new Set<(address: Address) => void>();
  readonly #byAddress = new Map<string, Message[]>();
  readonly #byKind = new Map<string, Message[]>();

  at(address: Address): readonly Message[] {
    return this.#byAddress.get(pathOf(address)) ?? [];
  }

  ofKind(kind: string): readonly Message[] {
    return this.#byKind.get(kind) ?? [];
  }

  append({ scope, kind, id }: Address, bytes: Uint8Array): number {
    const message = { address: { scope, kind, id }, seq: ++this.lastSeq, bytes };
    addTo(this.#byAddress, pathOf(message.address), message);
    addTo(this.#byKind, kind, message);
    for (const listener of this.listeners) listener(message.address);
    return message.seq;
  }

  purge(address: Address, through = Infinity): void {
    const isKept = (message: Message): boolean => message.address.id !== address.id || message.seq > through;
    const kept = this.at(address).filter(isKept);
    if (kept.length === this.at(address).length) return;
    if (kept.length > 0) this.#byAddress.set(pathOf(address), kept);
    else this.#byAddress.delete(pathOf(address));
    this.#byKind.set(address.kind, this.ofKind(address.kind).filter(isKept));
  }
}

/** The next bounded batch of messages with a sequence above `after` and up to `through`. */
export function batchOf(messages: readonly Message[], after: number, through = Infinity): Message[] {
  let low = 0;
  for (let high = messages.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if ((messages[middle] as Message).seq > after) high = middle;
    else low = middle + 1;
  }
  const batch: Message[] = [];
  let size = 0;
  for (const message of messages.slice(low, low + BATCH_MESSAGES)) {
    if (message.seq > through || size >= BATCH_BYTES) break;
    batch.push(message);
    size += message.bytes.length;
  }
  return batch;
}

function addTo(index: Map<string, Message[]>, key: string, message: Message): void {
  const messages = index.get(key);
  if (messages) messages.push(message);
  else index.set(key, [message]);
}
