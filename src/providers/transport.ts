import type { Exit } from "../shared/agent.ts";
import type { ProcessIdentity } from "../shared/process-identity.ts";

/** Starts agent processes. Replace it to run them somewhere else, or to script them in a test. */
export interface Launcher {
  launch(request: LaunchRequest): Promise<Transport>;
  /** Rejects if `launch` would fail for a missing program or folder. Starts nothing. */
  check?(request: Omit<LaunchRequest, "id">): Promise<void>;
  /** Where the program is, or undefined if it is not installed. Without this, all count as installed. */
  locate?(request: Pick<LaunchRequest, "command" | "env">): Promise<string | undefined>;
  /** Kills whatever is left of a launch whose host died. */
  reap?(id: string, identity: ProcessIdentity | undefined): Promise<void>;
}

export interface LaunchRequest {
  /** Unique to this launch. */
  id: string;
  command: string;
  args: string[];
  cwd: string;
  /** Added to the host's environment. */
  env: Record<string, string>;
}

/** Frames may be cut at any byte. `exit` is the last, and comes once the whole process tree is gone. */
export type TransportFrame = { type: "stdout" | "stderr"; data: Uint8Array } | ({ type: "exit" } & Exit);

/** The byte streams of one agent process. */
export interface Transport {
  readonly identity?: ProcessIdentity | undefined;
  /** Read once. A reader that stops pulling pushes back on the agent. */
  readonly frames: AsyncIterable<TransportFrame>;
  /** Rejects if the agent's input closes before it has taken the data. */
  send(data: string): Promise<void>;
  /** May be called again, also after it has failed. */
  stop(how: "end-input" | "terminate" | "kill"): Promise<void>;
}
