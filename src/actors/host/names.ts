// Names are aliases of session ids. A claim is made before the session's first append.
import type { Log } from "../../log/port.ts";

export interface NameClaim {
  sessionId: string;
  version: number;
}

const keyOf = (name: string): string => `session.${Buffer.from(name).toString("base64url")}`;

export async function findName(log: Log, name: string): Promise<NameClaim | undefined> {
  const entry = await log.names.get(keyOf(name));
  return entry && { sessionId: String(entry.value), version: entry.version };
}

/** False if another claim came first. `stale` is a claim known to lead nowhere, which this one replaces. */
export async function claimName(
  log: Log,
  name: string,
  sessionId: string,
  stale?: NameClaim,
): Promise<boolean> {
  return (await log.names.swap(keyOf(name), stale?.version ?? 0, sessionId)) !== undefined;
}

export async function releaseName(log: Log, name: string, sessionId: string): Promise<void> {
  const claim = await findName(log, name);
  if (claim?.sessionId === sessionId) await log.names.delete(keyOf(name), claim.version);
}
