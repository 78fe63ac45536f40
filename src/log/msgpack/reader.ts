import { MAX_DEPTH } from "./writer.ts";

const LONGEST_CACHED = 24;
const CACHE_SLOTS = 4096;

// The same keys and short values come in every record, and finding one here is faster than making it.
const recentStrings: string[] = new Array(CACHE_SLOTS).fill("");

/** Reads one MessagePack value. Throws on bytes that are cut short or hold an extension type. */
export class Reader {
  readonly #bytes: Buffer;
  #at = 0;

  constructor(bytes: Uint8Array) {
    this.#bytes = Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  get finished(): boolean {
    return this.#at === this.#bytes.length;
  }

  value(depth = 0): unknown {
    const bytes = this.#bytes;
    const tag = bytes[this.#take(1)] as number;
    if (tag < 0x80) return tag;
    if (tag < 0x90) return this.#map(tag & 0x0f, depth);
    if (tag < 0xa0) return this.#array(tag & 0x0f, depth);
    if (tag < 0xc0) return this.#string(tag & 0x1f);
    if (tag >= 0xe0) return tag - 0x100;
    switch (tag) {
      case 0xc0:
        return null;
      case 0xc2:
      case 0xc3:
        return tag === 0xc3;
      case 0xc4:
      case 0xc5:
      case 0xc6:
        return bytes.toString("utf16le", this.#take(this.#unsigned(tag - 0xc4)), this.#at);
      case 0xca:
        return bytes.readFloatBE(this.#take(4));
      case 0xcb:
        return bytes.readDoubleBE(this.#take(8));
      case 0xcc:
      case 0xcd:
      case 0xce:
        return this.#unsigned(tag - 0xcc);
      case 0xcf:
        return this.#unsigned(2) * 2 ** 32 + this.#unsigned(2);
      case 0xd0:
      case 0xd1:
      case 0xd2:
        return this.#signed(tag - 0xd0);
      case 0xd3:
        return this.#signed(2) * 2 ** 32 + this.#unsigned(2);
      case 0xd9:
      case 0xda:
      case 0xdb:
        return this.#string(this.#unsigned(tag - 0xd9));
      case 0xdc:
      case 0xdd:
        return this.#array(this.#unsigned(tag - 0xdb), depth);
      case 0xde:
      case 0xdf:
        return this.#map(this.#unsigned(tag - 0xdd), depth);
      default:
        throw new Error(`type 0x${tag.toString(16)} is not plain MessagePack`);
    }
  }

  #array(length: number, depth: number): unknown[] {
    if (depth >= MAX_DEPTH) throw new Error("it is nested too deep");
    const items: unknown[] = [];
    while (items.length < length) items.push(this.value(depth + 1));
    return items;
  }

  #map(size: number, depth: number): Record<string, unknown> {
    if (depth >= MAX_DEPTH) throw new Error("it is nested too deep");
    const fields: Record<string, unknown> = {};
    for (let left = size; left > 0; left--) {
      const key = this.value(depth + 1);
      if (typeof key !== "string") throw new Error("a key is not a string");
      const value = this.value(depth + 1);
      // Assigning to `__proto__` would set the prototype, where JSON.parse makes a field.
      if (key !== "__proto__") fields[key] = value;
      else
        Object.defineProperty(fields, key, { value, enumerable: true, writable: true, configurable: true });
    }
    return fields;
  }

  #string(size: number): string {
    const bytes = this.#bytes;
    const start = this.#take(size);
    if (size > LONGEST_CACHED) return bytes.toString("utf8", start, this.#at);
    let hash = size;
    let allBits = 0;
    for (let at = start; at < this.#at; at++) {
      hash = (hash * 31 + (bytes[at] as number)) | 0;
      allBits |= bytes[at] as number;
    }
    if (allBits > 0x7f) return bytes.toString("utf8", start, this.#at);
    const slot = hash & (CACHE_SLOTS - 1);
    const recent = recentStrings[slot] as string;
    let same = recent.length === size;
    for (let index = 0; same && index < size; index++)
      same = recent.charCodeAt(index) === bytes[start + index];
    if (same) return recent;
    const text = bytes.toString("latin1", start, this.#at);
    recentStrings[slot] = text;
    return text;
  }

  /** Steps 0, 1 and 2 are 8, 16 and 32 bits. */
  #unsigned(step: number): number {
    return this.#bytes.readUIntBE(this.#take(1 << step), 1 << step);
  }

  #signed(step: number): number {
    return this.#bytes.readIntBE(this.#take(1 << step), 1 << step);
  }

  /** Moves past `size` bytes, and gives where they start. */
  #take(size: number): number {
    const start = this.#at;
    this.#at += size;
    if (this.#at > this.#bytes.length) throw new Error("it is cut short");
    return start;
  }
}
