import type { AgentConfig } from "../../providers/agent-config.ts";
import type { Launcher } from "../../providers/transport.ts";
import type { Attachment, McpServer } from "../../shared/content.ts";
import type { Limits } from "../../shared/limits.ts";
import type { ApprovalPolicy, Invocation, SideCapabilities } from "../../shared/session.ts";

export interface NatsOptions {
  /** One URL or several, as a list or separated by commas. */
  servers: string | string[];
  token?: string;
  user?: string;
  password?: string;
  credsFile?: string;
  tls?: { caFile?: string; certFile?: string; keyFile?: string };
  /** For streams that do not exist yet. Default: 3 in a cluster, else 1. */
  replicas?: number;
}

/** What `createMemoryLog()` of `reprise/testing` returns. Several runtimes may share one. */
export interface InMemoryLog {
  readonly kind: "in-memory";
}

export interface RuntimeOptions {
  /** Default: `REPRISE_HOME`, else the platform's state folder. */
  home?: string;
  /** Default: `REPRISE_NATS_URL`, else a server that Reprise runs for this home. */
  nats?: string | NatsOptions;
  /** Default: `REPRISE_NAMESPACE`. */
  namespace?: string;
  /** Laid over the agents of `config.json`. */
  agents?: Record<string, AgentConfig>;
  limits?: Partial<Limits>;
  log?: InMemoryLog;
  launcher?: Launcher;
  /**
   * For programs that end soon, as a CLI command does. The runtime then runs only the turns that it
   * waits for itself, and hands all other accepted work to a background host.
   */
  background?: boolean;
  /** Take over the sessions of hosts that have died, without being asked. For long-lived hosts. */
  adopt?: boolean;
  /** Milliseconds after which an idle agent is stopped, to be resumed on demand. Default: 5 minutes. */
  idleTimeout?: number;
  /** Milliseconds that a caller waits for the log before `log-unavailable`. Default: 12 seconds. */
  logTimeout?: number;
  /** Hears of one-off set-up work that takes time, such as obtaining nats-server. */
  onNotice?: (message: string) => void;
}

export interface SettingOptions {
  model?: string;
  mode?: string;
  config?: Record<string, string | boolean>;
}

export interface StartOptions extends SettingOptions {
  agent: string;
  /** Default: the current folder. */
  cwd?: string;
  /** If a session has this name or id, with the same agent and folder, it is continued. */
  name?: string;
  id?: string;
  /** Default: `reads`. */
  approve?: ApprovalPolicy;
  mcpServers?: McpServer[];
  /** Adopts a session that the agent already has. */
  providerSessionId?: string;
  /** Start the agent with the first prompt, which is then stored first. A failed start fails that turn. */
  lazy?: boolean;
}

export interface ItemOptions {
  /** The same key again gives the first item, for the life of the session. */
  key?: string;
  attachments?: Attachment[];
  /** What a client shows in place of the prompt. */
  display?: string;
  invocations?: Invocation[];
  /** In place of the session's policy, for this turn. */
  approve?: ApprovalPolicy;
  /** Milliseconds. For a caller who waits, time in the inbox counts too. */
  timeout?: number;
  /** Add to the running turn if the agent can; otherwise queue as usual. */
  steer?: boolean;
}

export interface PromptOptions extends ItemOptions {
  /** Aborting cancels the turn. */
  signal?: AbortSignal;
  /** False leaves `output` of the result empty, so that memory does not grow with the answer. */
  collect?: boolean;
}

export interface SideOptions {
  id?: string;
  /** The same request id again gives the same side. */
  requestId?: string;
  /** Refuse with `side-unsupported` unless all that is `true` here holds. */
  require?: Partial<SideCapabilities> | (keyof SideCapabilities)[];
  /** Default: `reads`, so that the side cannot change the workspace. */
  approve?: ApprovalPolicy;
  /** Characters of history to hand over where the agent cannot copy its own. Default: 100,000. */
  transcriptBudget?: number;
}

export interface ForkOptions extends SettingOptions, Pick<SideOptions, "transcriptBudget"> {
  /** Default: the head. */
  revision?: number;
  /** These default to the parent's. */
  agent?: string;
  cwd?: string;
  approve?: ApprovalPolicy;
  name?: string;
}

export interface SnapshotOptions {
  /** Default: the head. */
  revision?: number;
  /** Only the last so many turns, which costs the same however long the session is. Default: all. */
  turns?: number;
}

export interface WatchOptions {
  /** Default: every session. */
  session?: string;
  /** A cursor, or `"0"` for the beginning. Default: now. */
  after?: string;
  /** Aborting ends the iteration. */
  signal?: AbortSignal;
}

export interface RecordsOptions extends Omit<WatchOptions, "session"> {
  /** Go on with new records. Here `after` defaults to the beginning. */
  follow?: boolean;
  /** The records of the session's agent processes, in place of its own. */
  provider?: boolean;
}
