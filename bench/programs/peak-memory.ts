// Loaded with --import: writes the process's peak resident memory, in MiB, to a file as it exits.
import { readFileSync, writeFileSync } from "node:fs";

process.on("exit", () => {
  // On Linux, maxRSS starts from that of the parent.
  const kib =
    process.platform === "linux"
      ? Number(/VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))?.[1])
      : process.resourceUsage().maxRSS;
  writeFileSync("peak-memory", `${kib / 1024}`);
});
