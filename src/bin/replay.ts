#!/usr/bin/env node
// A recorded session as an agent on stdio: `replay.js <exported file> [speed]`.
import { runPlayer } from "../recording/player.ts";

const [file = "", speed = "Infinity"] = process.argv.slice(2);
await runPlayer(file, Number(speed));
