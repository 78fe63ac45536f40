// What a command says beside its output, on stderr.
import type { ErrorInfo } from "../../index.ts";
import { plain } from "./sanitize.ts";
import { screen } from "./screen.ts";
import { paintErr } from "./style.ts";

const STDERR_LINES = 10;

export function note(text: string): void {
  screen.line(plain(text));
}

export function noteWarning(text: string): void {
  screen.line(`${paintErr("yellow", "warning:")} ${plain(text)}`);
}

export function noteError({ message, stderr = "", cleanupError }: ErrorInfo): void {
  screen.line(`${paintErr("red", "error:")} ${plain(message)}`);
  const unsaid = stderr
    .trim()
    .split("\n")
    .slice(-STDERR_LINES)
    .filter((line) => !message.includes(line.trim()));
  for (const line of unsaid) screen.line(paintErr("dim", `  ${plain(line)}`));
  if (cleanupError) noteWarning(`Cleaning up failed too: ${cleanupError}`);
}
