import { checkScript } from "./check-script.ts";
import { type AgentJournal, journalOf } from "./journal.ts";
import { MemoryProcess, type ScriptedFrame } from "./memory-process.ts";
import type { AgentScript } from "./script.ts";
import type { HistoryEntry, ScriptClock, Store, WireMessage } from "./world.ts";

export interface ScriptedRequest {
  id: string;
  command: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
}

export interface ScriptedTransport {
  readonly frames: AsyncIterable<ScriptedFrame>;
  send(data: string): Promise<void>;
  stop(how: "end-input" | "terminate" | "kill"): Promise<void>;
}

export interface ScriptedLauncherOptions {
  /** Times `wait` and `everyMs`. Without one, time stands at zero and timed waits end at once. */
  clock?: ScriptClock;
  /** The first so many calls of a transport's `stop`, over all launches, reject and do nothing. */
  failedStops?: number;
}

/** A launcher whose agents run in this process. They share their sessions, gates and journal. */
export interface ScriptedLauncher extends AgentJournal {
  launch(request: ScriptedRequest): Promise<ScriptedTransport>;
  /** Kills a launch, as SIGKILL would. */
  reap(id: string): Promise<void>;
  /** Every launch so far. */
  launches(): ScriptedRequest[];
  /** The ids of the launches that have not ended. */
  alive(): string[];
  openGate(name: string): void;
}

const timelessClock: ScriptClock = {
  now: () => 0,
  after(_ms, callback) {
    let cancelled = false;
    queueMicrotask(() => cancelled || callback());
    return () => (cancelled = true);
  },
};

/** Uses no timer, file or randomness of its own: the same calls on the same clock give the same bytes. */
export function scriptedLauncher(
  script: AgentScript | ((request: ScriptedRequest) => AgentScript),
  { clock = timelessClock, failedStops = 0 }: ScriptedLauncherOptions = {},
): ScriptedLauncher {
  if (typeof script !== "function") checkScript(script);
  const store = memoryStore();
  const gates = memoryGates();
  const received: WireMessage[] = [];
  const launched: { request: ScriptedRequest; agent: MemoryProcess }[] = [];
  let stops = 0;

  return {
    ...journalOf(() => received),
    async launch(request) {
      const agent = new MemoryProcess(typeof script === "function" ? checkScript(script(request)) : script, {
        clock,
        store,
        cwd: request.cwd,
        env: request.env,
        journal: (message) => void received.push(message),
        watchGate: gates.watch,
      });
      launched.push({ request, agent });
      return {
        frames: agent.frames,
        send: (data) => agent.send(data),
        async stop(how) {
          if (++stops <= failedStops) throw new Error("The agent could not be stopped, as scripted.");
          if (how === "end-input") agent.endInput();
          else agent.kill(how === "kill" ? "SIGKILL" : "SIGTERM");
        },
      };
    },
    async reap(id) {
      for (const { request, agent } of launched) if (request.id === id) agent.kill("SIGKILL");
    },
    launches: () => launched.map(({ request }) => request),
    alive: () => launched.filter(({ agent }) => agent.alive).map(({ request }) => request.id),
    openGate: gates.open,
  };
}

function memoryStore(): Store {
  const sessions = new Map<string, HistoryEntry[]>();
  const counts = new Map<string, number>();
  let ids = 0;
  return {
    newId: () => `simulated-${++ids}`,
    count(name) {
      const count = (counts.get(name) ?? 0) + 1;
      counts.set(name, count);
      return count;
    },
    read: (id) => sessions.get(id)?.slice(),
    append(id, entries) {
      const history = sessions.get(id) ?? [];
      for (const entry of entries) history.push(entry);
      sessions.set(id, history);
    },
    delete: (id) => void sessions.delete(id),
  };
}

function memoryGates() {
  const opened = new Set<string>();
  const watchers = new Set<{ name: string; callback: () => void }>();
  return {
    open(name: string): void {
      opened.add(name);
      for (const watcher of watchers)
        if (watcher.name === name && watchers.delete(watcher)) watcher.callback();
    },
    watch(name: string, callback: () => void): () => void {
      const watcher = { name, callback };
      if (opened.has(name)) callback();
      else watchers.add(watcher);
      return () => void watchers.delete(watcher);
    },
  };
}
