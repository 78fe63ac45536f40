// Reports every turn that ends, in any session and on any host, and carries on where it last stopped.
//   node examples/watch.mjs [cursor file]
// Then, in another terminal: npm start -- run demo "Hello"
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createRuntime } from "reprise";

const [cursorFile = "watch.cursor"] = process.argv.slice(2);
const after = existsSync(cursorFile) ? readFileSync(cursorFile, "utf8") : "0";
const stopped = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stopped.abort());

const runtime = await createRuntime({ onNotice: console.error });
try {
  for await (const event of runtime.watch({ after, signal: stopped.signal })) {
    if (event.type !== "turn_end") continue;
    console.log(`${event.sessionId} ${event.turnId} ${event.status}`);
    // Saved after the work, so that a crash in between repeats one report rather than losing it.
    writeFileSync(`${cursorFile}.new`, event.cursor);
    renameSync(`${cursorFile}.new`, cursorFile);
  }
} finally {
  await runtime.dispose();
}
