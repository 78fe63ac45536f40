// What differs between two snapshots of a session.

import { isDeepStrictEqual } from "node:util";
import type { PastTurn, Snapshot } from "../../index.ts";
import { isObject } from "../../tooling.ts";

export interface Changes {
  sessionId: string;
  from: number;
  to: number;
  /** `path` is dotted, as in `settings.model`. A side that has no value is absent. */
  fields: { path: string; from?: unknown; to?: unknown }[];
  /** A turn that only one revision has is null in the other. `number` counts from 1. */
  turns: { number: number; from: PastTurn | null; to: PastTurn | null }[];
}

/** These differ between any two revisions, or are told through the turns. */
const UNTOLD = ["turns", "turnCount", "revision", "cursor", "updatedAt"];

export function changesBetween(from: Snapshot, to: Snapshot): Changes {
  const turns = Array.from({ length: Math.max(from.turns.length, to.turns.length) }, (_, index) => ({
    number: index + 1,
    from: from.turns[index] ?? null,
    to: to.turns[index] ?? null,
  }));
  return {
    sessionId: to.sessionId,
    from: from.revision,
    to: to.revision,
    fields: fieldsOf(from, to, []),
    turns: turns.filter((turn) => !isDeepStrictEqual(turn.from, turn.to)),
  };
}

function fieldsOf(from: unknown, to: unknown, path: string[]): Changes["fields"] {
  const name = path.join(".");
  if (UNTOLD.includes(name) || isDeepStrictEqual(from, to)) return [];
  if (name === "state" || !isObject(from) || !isObject(to)) return [{ path: name, from, to }];
  return Object.keys({ ...from, ...to }).flatMap((key) => fieldsOf(from[key], to[key], [...path, key]));
}
