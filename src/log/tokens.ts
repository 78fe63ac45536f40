// Ids, names and keys become parts of NATS subjects, where `*` or `>` would match other actors' data.
import { RepriseError } from "../shared/errors.ts";
import type { Address } from "./port.ts";

const TOKEN = /^[\w-]{1,255}$/;
const KEY = /^[\w-]+(\.[\w-]+)*$/;
const LONGEST_KEY = 1024;

export function checkToken(token: string): string {
  if (typeof token === "string" && TOKEN.test(token)) return token;
  throw invalid(token, 'up to 255 letters, digits, "_" and "-"');
}

/** A table key, a prefix of one, or a bus topic. */
export function checkKey(key: string): string {
  if (key.length <= LONGEST_KEY && KEY.test(key)) return key;
  throw invalid(key, `up to ${LONGEST_KEY} letters, digits, "_" and "-", with single dots between words`);
}

/** `<scope>.<kind>.<id>` */
export function pathOf({ scope, kind, id }: Address): string {
  return `${scope}.${checkToken(kind)}.${checkToken(id)}`;
}

function invalid(text: string, rule: string): RepriseError {
  const shown = JSON.stringify(String(text).slice(0, 80));
  return new RepriseError("invalid-argument", `${shown} cannot be a name in the log. Use ${rule}.`);
}
