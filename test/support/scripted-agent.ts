import { mkdirSync, mkdtempSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { programPath } from "../../src/shared/installation.ts";
import { checkScript } from "../../src/simulator/check-script.ts";
import { journalOf } from "../../src/simulator/journal.ts";
import type { AgentScript } from "../../src/simulator/script.ts";
import { StateFolder } from "../../src/simulator/state-folder.ts";

/**
 * A simulated agent that runs as a real process, with its files in a new folder under `dir`.
 * `entry` is laid over its config.json entry, such as `{ drain, minVersion, env }`.
 */
export function scriptedAgent(script: AgentScript, dir: string, entry: Record<string, unknown> = {}) {
  mkdirSync(dir, { recursive: true });
  const file = join(mkdtempSync(join(dir, "agent-")), "script.json");
  const folder = StateFolder.ofScript(file);
  const protocol = script.protocol ?? "acp";
  const args = [programPath("simulator"), file];
  const pids = () => folder.journal().flatMap((line) => (line.type === "received" ? [] : [line.pid]));

  /** For later launches. Sessions, gates and the journal stay; `times` counts afresh. */
  function rewrite(next: AgentScript) {
    writeFileSync(`${file}.new`, JSON.stringify(checkScript({ protocol, ...next })));
    renameSync(`${file}.new`, file);
    folder.resetCounts();
  }
  rewrite(script);

  return {
    config: { protocol, command: process.execPath, args, drain: { quietMs: 0, capMs: 0 }, ...entry },
    commandLine: `${protocol}:${[process.execPath, ...args].map((word) => `"${word}"`).join(" ")}`,
    ...journalOf(() => folder.journal().flatMap((line) => (line.type === "received" ? [line.message] : []))),
    /** Of every launch and every child that one started, oldest first. */
    pids,
    /** Those of `pids()` that still run. */
    alive: () => pids().filter(isRunning),
    openGate: (name: string) => folder.openGate(name),
    rewrite,
  };
}

function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    // An orphan stays a zombie for as long as nobody reaps it, which in a container may be for ever.
    return process.platform !== "linux" || !/\) [ZX] [^)]*$/.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
