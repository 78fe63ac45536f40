import { delimiter, dirname } from "node:path";

/** Set by an agent for its own children. Another agent that sees them refuses to start or joins it. */
const NESTING = new Set([
  "CLAUDECODE",
  "CLAUDE_CODE_ENTRYPOINT",
  "CLAUDE_CODE_SESSION_ID",
  "CLAUDE_CODE_SSE_PORT",
  "CODEX_THREAD_ID",
  "GEMINI_CLI",
  "OPENCODE",
  "OPENCODE_PID",
]);

/** Whatever gives access to the HTTP server or the log. REPRISE_NATS_SERVER is only a path. */
const OUR_SECRETS = /^REPRISE_(TOKEN$|NATS_(?!SERVER$))/;

/** The host's environment as an agent may see it, with the agent's own entries on top. */
export function agentEnvironment(added: Record<string, string>): NodeJS.ProcessEnv {
  const env: NodeJS.ProcessEnv = {};
  for (const [name, value] of [
    ...Object.entries(process.env).filter(isInherited),
    ...Object.entries(added),
  ]) {
    env[process.platform === "win32" ? name.toUpperCase() : name] = value;
  }
  // Editors and service managers give a thin PATH, and most agents begin with `#!/usr/bin/env node`.
  const folders = (env.PATH ?? "/usr/local/bin:/usr/bin:/bin").split(delimiter).filter(Boolean);
  const nodeFolder = dirname(process.execPath);
  env.PATH = (folders.includes(nodeFolder) ? folders : [...folders, nodeFolder]).join(delimiter);
  return env;
}

function isInherited([name]: [string, unknown]): boolean {
  return !NESTING.has(name) && !OUR_SECRETS.test(name);
}
