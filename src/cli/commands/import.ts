import { createReadStream } from "node:fs";
import { expandHome } from "../../tooling.ts";
import { fileError } from "../archive/whole-file.ts";
import { counted, referenceTo } from "../terminal/format.ts";
import { note } from "../terminal/notes.ts";
import { print, printJson } from "../terminal/output.ts";
import { oneLine } from "../terminal/sanitize.ts";
import { withRuntime } from "../with-runtime.ts";

export default function importSession(
  file: string,
  { session: name, json }: { session?: string; json?: boolean },
): Promise<void> {
  return withRuntime(async (runtime) => {
    const session = await runtime.import(bytesOf(file), { name });
    const { turns: _, ...made } = await session.snapshot({ turns: 0 });
    if (json) return printJson(made);
    await print(made.sessionId);
    note(`Imported ${counted(made.turnCount, "turn")} with ${oneLine(made.agent)} in ${oneLine(made.cwd)}.`);
    note(`Read it with: reprise replay ${referenceTo(made)}`);
  });
}

async function* bytesOf(file: string): AsyncGenerator<Uint8Array> {
  try {
    yield* file === "-" ? process.stdin : createReadStream(expandHome(file));
  } catch (error) {
    throw fileError(`${file} could not be read`, error);
  }
}
