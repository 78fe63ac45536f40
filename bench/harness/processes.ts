import { equal } from "node:assert/strict";
import { type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

const LONGEST_RUN_MS = 5 * 60_000;

/** The built form of a file in bench/programs. */
export const benchProgram = (name: string): string =>
  fileURLToPath(new URL(`programs/${name}.js`, import.meta.url));

/** Runs Node to its end, which must be a success, and gives what it printed. */
export async function runNode(args: string[], options: SpawnOptions): Promise<string> {
  const child = spawn(process.execPath, args, {
    ...options,
    stdio: ["ignore", "pipe", "pipe"],
    timeout: LONGEST_RUN_MS,
  });
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "exit"),
  ]);
  equal(code, 0, `${args.join(" ")} failed: ${stderr.slice(-2000)}`);
  return stdout;
}

/** Starts Node, and resolves with its first line of output. */
export async function startNode(args: string[], options: SpawnOptions) {
  const child = spawn(process.execPath, args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
  const [stderr, exited] = [text(child.stderr), once(child, "exit")];
  const stop = async () => void (child.kill() && (await exited));
  for await (const line of createInterface(child.stdout)) return { line, stop };
  throw new Error(`${args.join(" ")} ended early: ${await stderr}`);
}
