import type { PastTurn, Snapshot, StateValue } from "../../index.ts";
import { statePath } from "../../tooling.ts";
import { type Changes, changesBetween } from "../archive/changes.ts";
import { print, printJson } from "../terminal/output.ts";
import { oneLine, plain } from "../terminal/sanitize.ts";
import { paintOut } from "../terminal/style.ts";
import { transcriptOf } from "../turn/transcript.ts";
import { withRuntime } from "../with-runtime.ts";

export default async function diff(
  session: string,
  from: number,
  to: number,
  { json }: { json?: boolean },
): Promise<void> {
  const [before, after] = await withRuntime((runtime) =>
    Promise.all([runtime.snapshot(session, { revision: from }), runtime.snapshot(session, { revision: to })]),
  );
  const changes = changesBetween(before, after);
  if (json) return printJson(changes);
  await print(paintOut("bold", `${oneLine(after.name ?? after.sessionId)}: revision ${from} → ${to}`));
  for (const { path, from, to } of changes.fields) {
    const [was, is] = [brief(path, from, before), brief(path, to, after)];
    await print(`${oneLine(path)}: ${paintOut("red", was)} → ${paintOut("green", is)}`);
  }
  for (const turn of changes.turns) await print(turnLines(turn).join("\n"));
  if (changes.fields.length + changes.turns.length === 0) await print("Nothing changed.");
}

function brief(path: string, value: unknown, { inbox, requests, choices, capabilities }: Snapshot): string {
  const listed = (texts: string[]): string => oneLine(texts.join(", ")) || "none";
  if (path === "state") return oneLine(statePath(value as StateValue));
  if (path === "inbox")
    return listed(inbox.map(({ display, input }) => JSON.stringify(oneLine(display ?? input, 40))));
  if (path === "requests")
    return listed(requests.map(({ requestId, toolCall }) => `${requestId} (${toolCall.title})`));
  if (path === "choices") return listed(choices.map(({ key, kind, current }) => `${key ?? kind}=${current}`));
  if (path === "capabilities") {
    return listed(
      Object.entries(capabilities ?? {}).flatMap(([name, has]) => (has && has !== "none" ? [name] : [])),
    );
  }
  return value === undefined || value === null
    ? "none"
    : oneLine(typeof value === "string" ? value : JSON.stringify(value));
}

/** A turn changes near its end, so the lines that both begin with are left out, but for the prompt. */
function turnLines({ number, from, to }: Changes["turns"][number]): string[] {
  const linesOf = (turn: PastTurn | null): string[] =>
    turn ? plain(transcriptOf(turn)).trimEnd().split("\n") : [];
  const [was, is] = [linesOf(from), linesOf(to)];
  let same = 0;
  while (same < was.length && was[same] === is[same]) same++;
  const lastSame = was.length > same && was.at(-1) === is.at(-1) ? -1 : undefined;
  return [
    paintOut("bold", `\nTurn ${number}`),
    ...was.slice(0, Math.min(same, 1)).map((line) => paintOut("dim", `  ${line}`)),
    ...was.slice(same, lastSame).map((line) => paintOut("red", `- ${line}`)),
    ...is.slice(same, lastSame).map((line) => paintOut("green", `+ ${line}`)),
  ];
}
