// `reprise/testing`: a runtime with no server, no process and no model.
import { createMemoryLog as createLog } from "./log/memory-log.ts";
import type { InMemoryLog } from "./runtime/api/options.ts";

export { recordedAgent } from "./providers/recorded-agent.ts";
export * from "./simulator/index.ts";

/** For the `log` option of `createRuntime`. It lasts as long as the object does. */
export function createMemoryLog(): InMemoryLog {
  return Object.assign(createLog(), { kind: "in-memory" as const });
}
