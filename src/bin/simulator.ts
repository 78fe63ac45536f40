#!/usr/bin/env node
// A simulated agent on stdio: `simulator.js <script.json>`, or `simulator.js demo`.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { checkScript } from "../simulator/check-script.ts";
import { DEMO_SCRIPT, demoFolder, demoTurn } from "../simulator/demo.ts";
import { runAsProcess } from "../simulator/process.ts";
import { StateFolder } from "../simulator/state-folder.ts";

const [source] = process.argv.slice(2);
try {
  if (!source) throw new Error("Usage: simulator.js <script.json> | demo");
  if (source === "demo") {
    runAsProcess(DEMO_SCRIPT, new StateFolder(demoFolder()), { journal: false, scriptFor: demoTurn });
  } else {
    const script = checkScript(JSON.parse(readFileSync(source, "utf8")));
    runAsProcess(script, StateFolder.ofScript(resolve(source)), { journal: true });
  }
} catch (error) {
  console.error(`${source ?? "simulator"}: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 2;
}
