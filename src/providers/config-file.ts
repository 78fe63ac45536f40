import { statSync } from "node:fs";
import { join } from "node:path";
import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import type { McpServer } from "../shared/content.ts";
import { messageOf, RepriseError } from "../shared/errors.ts";
import { DEFAULT_LIMITS, type Limits } from "../shared/limits.ts";
import type { AgentConfig } from "./agent-config.ts";
import { isBuiltIn } from "./catalogue.ts";
import {
  arrayOf,
  either,
  flag,
  Misfit,
  objectOf,
  type Path,
  recordOf,
  type Shape,
  satisfying,
  text,
  wholeNumber,
  word,
} from "./config-shape.ts";
import { isVersion } from "./min-version.ts";
import { compact, fieldsOf } from "./rpc/fields.ts";
import { readTextFile } from "./text-file.ts";

export interface HomeConfig {
  agents: Record<string, AgentConfig>;
  limits?: Partial<Limits>;
}

/** A home without a `config.json` has no settings. */
export function readHomeConfig(home: string): HomeConfig {
  const file = join(home, "config.json");
  return { agents: {}, ...(exists(file) ? readJson(file, homeConfig) : {}) };
}

/** Checks the library's `agents` option as `config.json` would be. */
export function validateAgents(value: unknown): Record<string, AgentConfig> {
  try {
    return agents(value, ["agents"]);
  } catch (error) {
    throw new RepriseError("config-invalid", `The option ${messageOf(error)}`);
  }
}

/** Takes `{"mcpServers": {name: server}}`, as most tools write it, or a list of servers with names. */
export function readMcpConfig(path: string): McpServer[] {
  return readJson(path, (value, at) => {
    if (Array.isArray(value)) return mcpServers(value, at);
    const key = "servers" in fieldsOf(value) ? "servers" : "mcpServers";
    return mcpServers(fieldsOf(value)[key], [key]);
  });
}

const agent = objectOf<AgentConfig>({
  protocol: either("acp", "codex"),
  command: word,
  args: arrayOf(text),
  env: recordOf(text),
  minVersion: satisfying(
    'a version such as "1.2.3"',
    (value) => typeof value === "string" && isVersion(value),
  ),
  mode: word,
  config: recordOf(
    satisfying("a string, true or false", (value) => ["string", "boolean"].includes(typeof value)),
  ),
  asksPermission: flag,
  forgetsUnusedSessions: flag,
  costPerProcess: flag,
  drain: objectOf({ quietMs: wholeNumber(0), capMs: wholeNumber(0) }),
  retry: objectOf({ attempts: wholeNumber(1), delayMs: wholeNumber(0) }),
  requestTimeoutMs: wholeNumber(1),
  cancelGraceMs: wholeNumber(0),
  stopGraceMs: wholeNumber(0),
});

const agents = recordOf((value, path): AgentConfig => {
  const name = String(path.at(-1));
  if (!/^[^:]+$/.test(name)) throw new Misfit(path, "needs a name without a colon.");
  const checked = agent(value, path);
  if (!checked.command && !isBuiltIn(name)) throw new Misfit(path, 'needs a "command".');
  return checked;
});

const limitFields = Object.fromEntries(Object.keys(DEFAULT_LIMITS).map((name) => [name, wholeNumber(1)]));
const homeConfig = objectOf<HomeConfig>({ agents, limits: objectOf(limitFields) });

/** An object of strings, or ACP's list of names and values. */
const namedValues: Shape<Record<string, string>> = (value, path) => {
  if (!Array.isArray(value)) return recordOf(text)(value, path);
  const pair: Shape<[string, string]> = (one, at) => [
    word(fieldsOf(one).name, [...at, "name"]),
    text(fieldsOf(one).value, [...at, "value"]),
  ];
  return Object.fromEntries(arrayOf(pair)(value, path));
};

// These files are shared with other tools, each of which adds fields of its own.
const mcpFields = objectOf(
  {
    name: word,
    type: either("stdio", "http", "streamable-http", "sse"),
    command: word,
    args: arrayOf(text),
    env: namedValues,
    url: word,
    headers: namedValues,
    disabled: flag,
  },
  "drop",
);

function mcpServers(value: unknown, path: Path): McpServer[] {
  const server: Shape<McpServer[]> = (entry, at) => {
    const { type, command, args, env, url, headers, disabled, ...rest } = mcpFields(entry, at);
    const name = Array.isArray(value) ? word(rest.name, [...at, "name"]) : String(at.at(-1));
    if (disabled) return [];
    if (command) return [compact({ name, command, args, env })];
    if (url) return [compact({ name, type: type === "sse" ? "sse" : "http", url, headers })];
    throw new Misfit(at, 'needs a "command" or a "url".');
  };
  return (
    Array.isArray(value) ? arrayOf(server)(value, path) : Object.values(recordOf(server)(value, path))
  ).flat();
}

/** JSON with comments and trailing commas. An empty file is an empty object. */
function readJson<T>(file: string, shape: Shape<T>): T {
  let source = "";
  let tree: Node | undefined;
  const invalid = (offset: number, cause: string): RepriseError =>
    new RepriseError(
      "config-invalid",
      `${file}, line ${source.slice(0, offset).split("\n").length}: ${cause}`,
    );
  const errors: ParseError[] = [];
  try {
    source = readTextFile(file);
    tree = parseTree(source, errors, { allowTrailingComma: true, allowEmptyContent: true });
  } catch (error) {
    throw new RepriseError(
      "config-invalid",
      error instanceof RepriseError ? error.message : `${file}: ${messageOf(error)}`,
    );
  }
  if (errors[0]) {
    const cause = printParseErrorCode(errors[0].error)
      .replace(/\B[A-Z]/g, " $&")
      .toLowerCase();
    throw invalid(errors[0].offset, `this is not valid JSON (${cause}).`);
  }
  try {
    return shape(tree ? getNodeValue(tree) : {}, []);
  } catch (error) {
    if (!(error instanceof Misfit)) throw error;
    const node =
      tree && (findNodeAtLocation(tree, error.path) ?? findNodeAtLocation(tree, error.path.slice(0, -1)));
    throw invalid(node?.offset ?? 0, error.message);
  }
}

// A file that cannot be looked at counts as there, so that reading it names the cause.
function exists(file: string): boolean {
  try {
    return statSync(file, { throwIfNoEntry: false }) !== undefined;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ENOTDIR";
  }
}
