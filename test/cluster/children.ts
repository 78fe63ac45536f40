import { spawn } from "node:child_process";
import { appendFileSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export type Child = ReturnType<typeof startChild>;

const running = new Set<{ kill(signal: NodeJS.Signals): unknown }>();
process.on("exit", () => {
  for (const child of running) child.kill("SIGKILL");
});

/** A process that ends with this one, and whose output is kept in the file `log`. */
export function startChild(
  command: string,
  args: string[],
  { env, log, ipc = false }: { env: NodeJS.ProcessEnv; log: string; ipc?: boolean },
) {
  mkdirSync(dirname(log), { recursive: true });
  const child = spawn(command, args, {
    env,
    stdio: ["ignore", "pipe", "pipe", ...(ipc ? ["ipc" as const] : [])],
  });
  running.add(child);
  let output = "";
  for (const pipe of [child.stdout, child.stderr]) {
    pipe.on("data", (chunk) => {
      output = (output + chunk).slice(-16_384);
      appendFileSync(log, chunk);
    });
  }
  const exited = new Promise<void>((resolve) => child.on("close", () => resolve()));
  exited.then(() => running.delete(child));
  let killed = false;
  return {
    child,
    exited,
    get isRunning() {
      return running.has(child);
    },
    /** It ended without having been killed. */
    get crashed() {
      return !running.has(child) && !killed;
    },
    output: () => output,
    says: (pattern: RegExp) =>
      until(`${command} to say ${pattern}`, () => {
        if (!running.has(child)) throw new Error(`${command} has ended:\n${output}`);
        return pattern.exec(output);
      }),
    freeze: () => void child.kill("SIGSTOP"),
    thaw: () => void child.kill("SIGCONT"),
    kill(signal: NodeJS.Signals = "SIGKILL") {
      killed ||= running.has(child);
      child.kill(signal);
      return exited;
    },
  };
}

/** The first truthy value of `look`. The bound is for a run that hangs. */
export async function until<T>(what: string, look: () => T | Promise<T>, boundMs = 50_000) {
  for (const deadline = Date.now() + boundMs; Date.now() < deadline; await sleep(50)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${what}.`);
}
