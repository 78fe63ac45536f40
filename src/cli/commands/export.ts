import { RepriseError, type Runtime } from "../../index.ts";
import { expandHome } from "../../tooling.ts";
import { markdownOf } from "../archive/markdown.ts";
import { writeWhole } from "../archive/whole-file.ts";
import { note } from "../terminal/notes.ts";
import { printJson, stdout } from "../terminal/output.ts";
import { withRuntime } from "../with-runtime.ts";

interface Flags {
  output?: string;
  format: "jsonl" | "markdown";
  json?: boolean;
}

export default function exportSession(session: string, { output = "-", format, json }: Flags): Promise<void> {
  if (json && format === "markdown" && output === "-") {
    throw new RepriseError(
      "invalid-argument",
      "Markdown is not JSON. Leave --json out, or write to a file with -o.",
    );
  }
  return withRuntime(async (runtime) => {
    const { id: sessionId } = await runtime.get(session);
    const text = format === "markdown" ? markdown(runtime, sessionId) : runtime.export(sessionId);
    if (output === "-") {
      for await (const piece of text) await stdout.write(piece);
      return;
    }
    await writeWhole(expandHome(output), text);
    if (json) await printJson({ sessionId, file: output, format });
    else note(`Exported ${session} to ${output}.`);
  });
}

async function* markdown(runtime: Runtime, sessionId: string): AsyncGenerator<string> {
  yield* markdownOf(await runtime.snapshot(sessionId));
}
