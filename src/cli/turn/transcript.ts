import type { PastTurn, TurnPart } from "../../index.ts";
import { plain } from "../terminal/sanitize.ts";
import { paintOut } from "../terminal/style.ts";
import { endLine, permissionLine, planLines, promptLine, toolLine } from "./lines.ts";

/** A stored turn, as lines for stdout. */
export function transcriptOf(turn: PastTurn): string {
  const { display, prompt, attachments, parts, error, startedAt, endedAt, revision, endRevision } = turn;
  const revisions = endRevision ? `revisions ${revision} to ${endRevision}` : `from revision ${revision}`;
  const lines = [
    promptLine(paintOut, display ?? prompt, attachments),
    ...parts.flatMap(linesOf),
    ...(error ? [paintOut("red", plain(error.message))] : []),
    endLine(paintOut, turn, endedAt && endedAt - startedAt, turn.inherited ? "inherited" : revisions),
  ];
  return `${lines.join("\n")}\n`;
}

function linesOf(part: TurnPart): string[] {
  switch (part.type) {
    case "text":
      return [plain(part.text).replace(/\n$/, "")];
    case "thought":
      return [paintOut("dim", plain(part.text).trim())];
    case "steer":
      return [promptLine(paintOut, part.text)];
    case "tool":
      return [toolLine(paintOut, part.toolCall)];
    case "plan":
      return planLines(paintOut, part.entries);
    case "permission":
      return [permissionLine(paintOut, part, part.resolution ?? { outcome: "pending" })];
  }
}
