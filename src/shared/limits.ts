/** Whatever goes over one of these is refused with `limit-exceeded`. */
export interface Limits {
  /** One line of an agent's output. */
  lineBytes: number;
  /** One prompt with its attachments. */
  promptBytes: number;
  /** Nesting of the JSON that an agent or a caller sends. */
  jsonDepth: number;
  /** Prompts waiting in one session's inbox. */
  queuedPrompts: number;
  /** Output waiting for one SSE client, which is then dropped and resumes by id. */
  sseBufferBytes: number;
  /** Agent processes of one host. Over it, idle agents are stopped and new ones wait their turn. */
  liveAgents: number;
}

const MIB = 1024 * 1024;

export const DEFAULT_LIMITS: Limits = {
  lineBytes: 64 * MIB,
  promptBytes: 32 * MIB,
  jsonDepth: 256,
  queuedPrompts: 10_000,
  sseBufferBytes: 8 * MIB,
  liveAgents: 32,
};
