// Plain MessagePack that gives back exactly what JSON.parse gave, because agents' data is stored.
// @msgpack/msgpack does not: it refuses `__proto__` keys, and in long strings it drops a leading BOM
// and replaces lone surrogates. The tests check the format against it in both directions.
//
// A string with a lone surrogate has no UTF-8 form, so it is stored as `bin`, in UTF-16LE. Nothing
// else is `bin`.
import { RepriseError } from "../shared/errors.ts";
import { Reader } from "./msgpack/reader.ts";
import { Writer } from "./msgpack/writer.ts";
import type { Commit } from "./port.ts";

/** Drops undefined fields. Throws for what is not JSON data. */
export function encode(value: unknown): Uint8Array {
  const writer = new Writer();
  writer.value(value);
  return writer.written;
}

/** Undefined when the bytes are damaged; no stored value is. */
export function decode(bytes: Uint8Array): unknown {
  try {
    const reader = new Reader(bytes);
    const value = reader.value();
    return reader.finished ? value : undefined;
  } catch {
    return undefined;
  }
}

export function decodeCommit(bytes: Uint8Array): Commit | undefined {
  const value = decode(bytes) as Partial<Commit> | null | undefined;
  return typeof value?.commit === "string" ? (value as Commit) : undefined;
}

/** For table entries and bus messages, which are never split. */
export function encodeWithin(maxBytes: number, value: unknown): Uint8Array {
  const bytes = encode(value);
  if (bytes.length <= maxBytes) return bytes;
  throw new RepriseError(
    "limit-exceeded",
    `A value of ${bytes.length} bytes does not fit in one message, which holds ${maxBytes}.`,
  );
}
