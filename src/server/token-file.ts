import { randomBytes } from "node:crypto";
import { chmodSync, existsSync, linkSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { RepriseError } from "../index.ts";
import { makeFolder } from "../tooling.ts";

/** The token in this file, made on first use. It is kept, so that clients stay logged in over a restart. */
export function tokenIn(file: string): string {
  try {
    if (!existsSync(file)) create(file);
    chmodSync(file, 0o600);
    const token = readFileSync(file, "utf8").trim();
    if (/^[\x21-\x7e]+$/.test(token)) return token;
    throw new Error("it does not hold one word");
  } catch (error) {
    const message = `The token file ${file} cannot be used: ${(error as Error).message}. Delete it, or set REPRISE_TOKEN.`;
    throw new RepriseError("config-invalid", message);
  }
}

/** A link appears whole or not at all, so two servers that start together agree. */
function create(file: string): void {
  const draft = `${file}.${randomBytes(4).toString("hex")}`;
  makeFolder(dirname(file));
  writeFileSync(draft, `${randomBytes(32).toString("base64url")}\n`, { mode: 0o600, flush: true });
  try {
    linkSync(draft, file);
  } catch (error) {
    if (!existsSync(file)) throw error;
  } finally {
    rmSync(draft);
  }
}
