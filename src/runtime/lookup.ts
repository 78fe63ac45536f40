import { notFound, sessionAddress } from "../actors/addresses.ts";
import { findName } from "../actors/host/names.ts";
import type { Log } from "../log/port.ts";
import { RepriseError } from "../shared/errors.ts";
import { isId, label } from "./arguments.ts";
import type { Core } from "./core.ts";

/** The id of the session that has this id, else this name, else an id that begins so. */
export async function findSession({ log }: Core, reference: string): Promise<string> {
  label(reference, "A session's name or id");
  const [byId, claim] = await Promise.all([isStored(log, reference), findName(log, reference)]);
  if (byId) return reference;
  if (claim && (await isStored(log, claim.sessionId))) return claim.sessionId;

  const ids = isId(reference) ? [...(await log.counts("log", "session")).keys()] : [];
  const [match, ...others] = await onlyStored(
    log,
    ids.filter((id) => id.startsWith(reference) || id.startsWith(reference.toUpperCase())),
  );
  if (!match) throw notFound({ kind: "session", id: reference });
  if (others.length === 0) return match;
  const some = [match, ...others].slice(0, 3).join(", ");
  throw new RepriseError(
    "invalid-argument",
    `${others.length + 1} sessions have an id that begins with ${reference}, such as ${some}. Give more of it.`,
  );
}

/** Leaves out imports that have not finished. */
export async function onlyStored(log: Log, ids: Iterable<string>): Promise<string[]> {
  const stored: string[] = [];
  for (const id of ids) if (await isStored(log, id)) stored.push(id);
  return stored;
}

async function isStored(log: Log, id: string): Promise<boolean> {
  const last = isId(id) ? await log.last(sessionAddress(id)) : undefined;
  return last !== undefined && !last.commit?.copied;
}
