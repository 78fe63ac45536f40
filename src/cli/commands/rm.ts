import { type ErrorInfo, RepriseError, type Runtime, type SessionSummary } from "../../index.ts";
import { hasCode, infoOf, isRunning, sweep } from "../../tooling.ts";
import { EXIT } from "../exit-codes.ts";
import { counted } from "../terminal/format.ts";
import { note, noteError } from "../terminal/notes.ts";
import { print, printJson } from "../terminal/output.ts";
import { oneLine } from "../terminal/sanitize.ts";
import { withRuntime } from "../with-runtime.ts";

interface Flags {
  olderThan?: number;
  force?: boolean;
  json?: boolean;
}

export default async function rm(name: string | undefined, flags: Flags): Promise<number> {
  const { olderThan } = flags;
  if (name !== undefined && olderThan === undefined) {
    await withRuntime((runtime) => thenSweep(runtime, remove(runtime, name, flags)));
    return EXIT.completed;
  }
  if (name === undefined && olderThan !== undefined)
    return withRuntime((runtime) => thenSweep(runtime, prune(runtime, Date.now() - olderThan, flags)));
  throw new RepriseError("invalid-argument", "Give either a session or --older-than <duration>.");
}

async function thenSweep<T>(runtime: Runtime, deleting: Promise<T>): Promise<T> {
  // An earlier try may have been killed when the session was gone, and its data not yet.
  await deleting.catch((error) => (hasCode(error, "session-not-found") ? undefined : Promise.reject(error)));
  await sweep(runtime);
  return deleting;
}

async function remove(runtime: Runtime, name: string, { force, json }: Flags): Promise<void> {
  const session = await runtime.get(name);
  const { providerSessionKept } = await session.delete({ force }).catch((error) => {
    const { code, message, ...details }: ErrorInfo = infoOf(error);
    if (force || (code !== "delete-refused" && code !== "session-damaged")) throw error;
    throw new RepriseError(code, `${message} To do that: reprise rm --force ${name}`, details);
  });
  if (json) return printJson({ sessionId: session.id, deleted: true, providerSessionKept });
  await print(`Deleted ${oneLine(name)}.${providerSessionKept ? " The agent's own copy is kept." : ""}`);
}

async function prune(runtime: Runtime, before: number, flags: Flags): Promise<number> {
  const isStale = ({ updatedAt, phase, inbox }: SessionSummary): boolean =>
    updatedAt < before && !isRunning({ phase }) && inbox.length === 0;
  const old = (await runtime.list({ hidden: true })).filter(({ updatedAt }) => updatedAt < before);
  let [deleted, failed] = [0, 0];
  for (const { sessionId } of old.filter(isStale)) {
    try {
      // Pruning takes time, in which the session may have been taken up again.
      if (!isStale(await runtime.snapshot(sessionId, { turns: 0 }))) continue;
      await remove(runtime, sessionId, flags);
      deleted++;
    } catch (thrown) {
      if (hasCode(thrown, "session-not-found")) continue;
      failed++;
      const error = { ...infoOf(thrown), sessionId };
      if (flags.json) await printJson({ type: "error", error });
      noteError({ ...error, message: `${sessionId}: ${error.message}` });
    }
  }
  const kept = old.length - deleted - failed;
  note(
    `Deleted ${counted(deleted, "session")}.${kept > 0 ? ` Kept ${kept} with running or queued work.` : ""}`,
  );
  return failed > 0 ? EXIT.failed : EXIT.completed;
}
