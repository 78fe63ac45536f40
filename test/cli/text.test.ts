import fc from "fast-check";
import { expect, test } from "vitest";
import { duration } from "../../src/cli/option-values.ts";
import { oneLine, PlainStream, plain, spelt } from "../../src/cli/terminal/sanitize.ts";

const SEEDED = { seed: 7, numRuns: 500 };
const CONTROL = /[^\P{Cc}\n\t]/u;

function streamed(text: string, size: number): string[] {
  const stream = new PlainStream();
  const shown: string[] = [];
  for (let at = 0; at < text.length; at += size) shown.push(stream.push(text.slice(at, at + size)));
  return [...shown, stream.end()];
}

test("no control character gets through, however text is cut", () => {
  const pieces = fc.constantFrom(..."\x1b\x1b[]P\\\x07\x9b\x9d\x9c\r\b\n0;m a😀");
  fc.assert(
    fc.property(fc.string({ unit: pieces, maxLength: 40 }), fc.integer({ min: 1, max: 9 }), (text, size) => {
      for (const shown of [...streamed(text, size), plain(text), oneLine(text), spelt(text)])
        expect(shown).not.toMatch(CONTROL);
    }),
    SEEDED,
  );
});

test("sequences vanish whole and the text between them stays, however it is cut", () => {
  const sequence = fc.constantFrom(
    "\x1b[1;31m",
    "\x9b2J",
    "\x1b]52;c;aGk=\x07",
    "\x1bPq\x1b\\",
    "\x1bc",
    "\r",
  );
  const pairs = fc.array(fc.tuple(fc.string({ unit: "grapheme" }), sequence));
  fc.assert(
    fc.property(pairs, fc.integer({ min: 1, max: 9 }), (parts, size) => {
      const shown = streamed(parts.flat().join(""), size);
      expect(shown.join("")).toBe(parts.map(([text]) => text).join(""));
      expect(shown.every((chunk) => chunk.isWellFormed())).toBe(true);
    }),
    SEEDED,
  );
});

test("a sequence that never ends does not swallow the answer, nor hide what is to be approved", () => {
  expect(plain("\x1b]0;open\nthe rest")).toContain("the rest");
  expect(spelt("ls\x1b]; rm -r ~\x07")).toBe("ls\\u{1b}]; rm -r ~\\u{7}");
});

test("durations are seconds unless they have units", () => {
  expect(["90", "1.5", "500ms", "1h30m", "7d"].map(duration)).toEqual([
    90_000, 1500, 500, 5_400_000, 604_800_000,
  ]);
  for (const text of ["", "-1", "1.2.3", "5 months", "1h30", "1e99"]) expect(() => duration(text)).toThrow();
});
