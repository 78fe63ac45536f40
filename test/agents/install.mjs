import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";

// claude-agent-acp 0.49.0 is pinned because it runs on Node 20.
const PINNED = {
  "@agentclientprotocol/claude-agent-acp": "0.49.0",
  "@google/gemini-cli": "0.72.0",
  "@openai/codex": "0.177.3",
  acpx: "0.19.1",
  "opencode-ai": "1.19.5",
};

/** Returns the folder that holds the real agents' commands. They are large, so they stay out of the repository. */
export function installAgents({ REPRISE_TEST_AGENTS, XDG_CACHE_HOME } = process.env) {
  const cache = XDG_CACHE_HOME || join(homedir(), ".cache");
  const folder = resolve(REPRISE_TEST_AGENTS || join(cache, "reprise", "test-agents"));
  const commands = join(folder, "node_modules", ".bin");
  if (!REPRISE_TEST_AGENTS) install(folder);
  else if (!existsSync(commands)) {
    throw new Error(
      `REPRISE_TEST_AGENTS is set, but ${commands} is missing. Unset it to install the agents.`,
    );
  }
  for (const [name, pinned] of Object.entries(PINNED)) {
    const found = versionIn(folder, name);
    if (found !== pinned)
      console.error(`${name} is pinned at ${pinned}, but ${folder} has ${found ?? "none"}.`);
  }
  return commands;
}

function install(folder) {
  const manifest = JSON.stringify({ private: true, dependencies: PINNED }, null, 2);
  // Written last, so that an install that was cut short is run again.
  const receipt = join(folder, "installed.json");
  if (existsSync(receipt) && readFileSync(receipt, "utf8") === manifest) return;
  console.error(`Installing the real agents in ${folder}…`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), manifest);
  execFileSync("npm", ["install", "--prefix", folder, "--no-audit", "--no-fund", "--loglevel=error"], {
    stdio: "inherit",
  });
  writeFileSync(receipt, manifest);
}

function versionIn(folder, name) {
  const file = join(folder, "node_modules", name, "package.json");
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")).version : undefined;
}
