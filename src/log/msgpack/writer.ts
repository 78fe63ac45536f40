import { RepriseError } from "../../shared/errors.ts";

/** Well above the limit on agents' JSON, and well below what the call stack holds. */
export const MAX_DEPTH = 1024;

const SHORT_STRING = 32;

/** Writes one value as MessagePack. */
export class Writer {
  #bytes = Buffer.allocUnsafe(512);
  #at = 0;

  get written(): Buffer {
    return this.#bytes.subarray(0, this.#at);
  }

  value(value: unknown, depth = 0): void {
    if (typeof value === "string") this.#string(value);
    else if (typeof value === "number") this.#number(value);
    else if (typeof value === "boolean") this.#head(value ? 0xc3 : 0xc2);
    else if (value === null || value === undefined) this.#head(0xc0);
    else if (depth >= MAX_DEPTH) {
      throw new RepriseError("limit-exceeded", `Cannot store a value nested more than ${MAX_DEPTH} deep.`);
    } else if (Array.isArray(value)) {
      this.#count(0x90, 0xdc, value.length);
      for (const item of value) this.value(item, depth + 1);
    } else this.#map(value, depth);
  }

  #map(value: unknown, depth: number): void {
    const type = Object.prototype.toString.call(value);
    if (type !== "[object Object]") {
      throw new RepriseError("invalid-argument", `Only JSON data can be stored, and ${type} is not.`);
    }
    const fields = value as Record<string, unknown>;
    const keys = Object.keys(fields).filter((key) => fields[key] !== undefined);
    this.#count(0x80, 0xde, keys.length);
    for (const key of keys) {
      this.#string(key);
      this.value(fields[key], depth + 1);
    }
  }

  #number(value: number): void {
    if (!Number.isSafeInteger(value) || Object.is(value, -0)) {
      this.#head(0xcb, 8);
      this.#at = this.#bytes.writeDoubleBE(value, this.#at);
    } else if (value >= -32 && value < 128) this.#head(value & 0xff);
    else if (value > 0 && value < 2 ** 32) this.#unsigned(0xcc, value);
    else if (value < 0 && value >= -(2 ** 31)) {
      this.#head(0xd2, 4);
      this.#at = this.#bytes.writeInt32BE(value, this.#at);
    } else {
      this.#head(value > 0 ? 0xcf : 0xd3, 8);
      const high = Math.floor(value / 2 ** 32);
      this.#at = this.#bytes.writeInt32BE(high, this.#at);
      this.#at = this.#bytes.writeUInt32BE(value - high * 2 ** 32, this.#at);
    }
  }

  #string(text: string): void {
    if (text.length < SHORT_STRING && this.#shortAscii(text)) return;
    const encoding = text.isWellFormed() ? "utf8" : "utf16le";
    const size = Buffer.byteLength(text, encoding);
    if (encoding === "utf16le") this.#unsigned(0xc4, size);
    else if (size < SHORT_STRING) this.#head(0xa0 | size);
    else this.#unsigned(0xd9, size);
    this.#reserve(size);
    this.#at += this.#bytes.write(text, this.#at, size, encoding);
  }

  /** Keys and most values are short, and copying those here is faster than a native call. */
  #shortAscii(text: string): boolean {
    this.#reserve(SHORT_STRING);
    const bytes = this.#bytes;
    let at = this.#at;
    bytes[at++] = 0xa0 | text.length;
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (code > 0x7f) return false;
      bytes[at++] = code;
    }
    this.#at = at;
    return true;
  }

  #count(fixTag: number, tag16: number, count: number): void {
    if (count < 16) this.#head(fixTag | count);
    else this.#unsigned(tag16 - 1, count, 1);
  }

  /** The tags for a number of 8, 16 and 32 bits follow each other. */
  #unsigned(tag8: number, value: number, narrowest = 0): void {
    const step = Math.max(narrowest, value < 2 ** 8 ? 0 : value < 2 ** 16 ? 1 : 2);
    this.#head(tag8 + step, 4);
    this.#at = this.#bytes.writeUIntBE(value, this.#at, 1 << step);
  }

  #head(tag: number, following = 0): void {
    this.#reserve(1 + following);
    this.#bytes[this.#at++] = tag;
  }

  #reserve(size: number): void {
    const needed = this.#at + size;
    if (needed <= this.#bytes.length) return;
    const larger = Buffer.allocUnsafe(Math.max(needed + 1024, this.#bytes.length * 2));
    this.#bytes.copy(larger, 0, 0, this.#at);
    this.#bytes = larger;
  }
}
