import { RepriseError } from "../shared/errors.ts";

// A backslash escapes only a quote, a space or (inside double quotes) itself, so Windows paths work.
const PIECE = /(\s+)|'([^']*)'|"((?:\\.|[^"\\])*)"|\\(["' ])|([^"'])/sy;

/** Splits a command line into words. Quotes group; nothing is expanded. */
export function splitCommandLine(line: string): string[] {
  const words: string[] = [];
  let word: string | undefined;
  for (let at = 0; at < line.length; at = PIECE.lastIndex) {
    PIECE.lastIndex = at;
    const match = PIECE.exec(line);
    if (!match)
      throw new RepriseError("invalid-argument", `A quote is not closed in the command line: ${line}`);
    const [, space, single, double, escaped, plain] = match;
    if (space && word !== undefined) words.push(word);
    word = space
      ? undefined
      : (word ?? "") + (single ?? double?.replace(/\\(["\\])/g, "$1") ?? escaped ?? plain);
  }
  return word === undefined ? words : [...words, word];
}
