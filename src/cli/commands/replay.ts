import { referenceTo, usageText } from "../terminal/format.ts";
import { print, printJson } from "../terminal/output.ts";
import { oneLine } from "../terminal/sanitize.ts";
import { stateText } from "../terminal/session-state.ts";
import { paintOut } from "../terminal/style.ts";
import { howToAnswer } from "../turn/asker.ts";
import { transcriptOf } from "../turn/transcript.ts";
import { withRuntime } from "../with-runtime.ts";

export default async function replay(
  session: string,
  { at, json }: { at?: number; json?: boolean },
): Promise<void> {
  const snapshot = await withRuntime((runtime) => runtime.snapshot(session, { revision: at }));
  if (json) return printJson(snapshot);
  const { sessionId, name, agent, cwd, origin, revision, usage } = snapshot;
  const facts = [
    name && sessionId,
    agent,
    cwd,
    origin && `forked from ${origin.sessionId} at ${origin.revision}`,
  ];
  const about = facts.map((fact) => (fact ? ` · ${oneLine(fact)}` : "")).join("");
  await print(`${paintOut("bold", oneLine(name ?? sessionId))}${paintOut("dim", about)}\n`);
  for (const turn of snapshot.turns) await print(transcriptOf(turn));
  for (const { display, input } of snapshot.inbox)
    await print(paintOut("dim", `queued: ${oneLine(display ?? input)}`));
  if (at === undefined)
    for (const request of snapshot.requests)
      await print(howToAnswer(referenceTo(snapshot), request).join("\n"));
  await print([stateText(snapshot), `revision ${revision}`, usageText(usage)].filter(Boolean).join(" · "));
}
