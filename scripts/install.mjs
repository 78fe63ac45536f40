// Installs dependencies unless node_modules already matches the lockfile.
import { execSync } from "node:child_process";
import { statSync } from "node:fs";

const root = new URL("..", import.meta.url);
const modified = (path) => statSync(new URL(path, root), { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (modified("node_modules/.package-lock.json") < modified("package-lock.json")) {
  console.error("Installing dependencies…");
  // Progress goes to stderr: stdout belongs to the agent's answer.
  execSync(
    "npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error --json=false --dry-run=false",
    {
      cwd: root,
      stdio: ["ignore", 2, 2],
    },
  );
}
