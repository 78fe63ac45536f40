import { execFileSync } from "node:child_process";

/** Tests start the built programs as real child processes, so they need a current build. */
export default function setup() {
  execFileSync(process.execPath, ["scripts/build.mjs"], { stdio: "inherit" });
}
