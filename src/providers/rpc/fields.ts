// Reading JSON that an agent sent. A field of the wrong type counts as absent.
import type { Json } from "../../shared/content.ts";

export type Fields = { readonly [key: string]: Json | undefined };

const NO_FIELDS: Fields = Object.freeze({});

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function fieldsOf(value: unknown): Fields {
  return isFields(value) ? value : NO_FIELDS;
}

/** The objects in an array. */
export function listOf(value: unknown): Fields[] {
  return Array.isArray(value) ? value.filter(isFields) : [];
}

export function stringOf(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

export function numberOf(value: unknown): number | undefined {
  return typeof value === "number" ? value : undefined;
}

export function oneOf<T extends string>(allowed: readonly T[], value: unknown): T | undefined {
  return allowed.find((candidate) => candidate === value);
}

/** Without its undefined fields, which would overwrite in a merge and become null in the log. */
export function compact<T extends object>(value: T): T {
  return Object.fromEntries(Object.entries(value).filter(([, field]) => field !== undefined)) as T;
}

/** A copy that survives MessagePack and JSON unchanged: no lone surrogate, infinity or `__proto__` key. */
export function storable(value: unknown): Json {
  if (typeof value === "string") return value.toWellFormed();
  if (typeof value === "number") return Number.isFinite(value) ? value : null;
  if (typeof value === "boolean") return value;
  if (Array.isArray(value)) return value.map(storable);
  if (!isFields(value)) return null;
  const copy: Record<string, Json> = {};
  for (const key of Object.keys(value)) {
    copy[key === "__proto__" ? "[__proto__]" : key.toWellFormed()] = storable(value[key]);
  }
  return copy;
}
