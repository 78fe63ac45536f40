import { structuredPatch } from "diff";

export interface DiffLine {
  kind: "added" | "removed" | "same" | "gap";
  text: string;
  /** In the new file, or in the old one for a line that was removed. */
  number?: number;
}

export interface Edit {
  oldText?: string;
  newText?: string;
  patch?: string;
}

const MOST_EDITS = 1000;
const linesOf = (text: string): string[] => (text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/));

export function diffLines({ oldText = "", newText = "", patch }: Edit): DiffLine[] {
  if (patch !== undefined) return numbered(linesOf(patch));
  const found = structuredPatch("", "", oldText, newText, "", "", { context: 3, maxEditLength: MOST_EDITS });
  // Texts too unlike to compare quickly are shown as one replacing the other.
  const hunks = found?.hunks ?? [
    {
      oldStart: 1,
      newStart: 1,
      lines: [...linesOf(oldText).map((line) => `-${line}`), ...linesOf(newText).map((line) => `+${line}`)],
    },
  ];
  return numbered(
    hunks.flatMap(({ oldStart, newStart, lines }) => [`@@ -${oldStart} +${newStart} @@`, ...lines]),
  );
}

/** Reads a unified diff leniently: agents send them without file headers, and with wrong counts. */
function numbered(patch: string[]): DiffLine[] {
  const lines: DiffLine[] = [];
  let [before, after] = [1, 1];
  const firstHunk = patch.findIndex((line) => line.startsWith("@@"));
  for (const line of patch.slice(Math.max(0, firstHunk))) {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    if (line.startsWith("@@")) {
      if (lines.length > 0) lines.push({ kind: "gap", text: "⋯" });
    } else if (line.startsWith("+")) lines.push({ kind: "added", text: line.slice(1), number: after++ });
    else if (line.startsWith("-")) lines.push({ kind: "removed", text: line.slice(1), number: before++ });
    else if (!line.startsWith("\\")) {
      before++;
      lines.push({ kind: "same", text: line.replace(/^ /, ""), number: after++ });
    }
  }
  return lines;
}
