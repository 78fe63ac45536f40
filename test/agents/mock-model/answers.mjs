// What the model answers, in no wire format.
//
// The last user text picks the answer:
//   FAIL       HTTP 400
//   RUN <cmd>  one shell tool call (rest of the line), then "result: <tool output>"
//   SLOW <n>   n chunks, 100 ms apart
//   RECALL     "recall: " and a JSON array of the earlier user texts
//   otherwise  "echo: <text>"
import { setTimeout as sleep } from "node:timers/promises";
import { newId } from "./messages.mjs";

// Shell tools by name, and the arguments each one wants.
const SHELL_TOOLS = {
  Bash: (command) => ({ command, description: "Run a command" }), // Claude
  bash: (command) => ({ command, description: "Run a command" }), // OpenCode
  run_shell_command: (command) => ({ command }), // Gemini
  // Codex. Under its "on-request" policy the user is asked only if the model requests it.
  exec_command: (cmd, body) =>
    JSON.stringify(body.input ?? "").includes("require_escalated")
      ? { cmd, sandbox_permissions: "require_escalated", justification: "Run this command?" }
      : { cmd },
};

// Returns {fail}, {call} or {chunks, delay}.
export function decide(format, body) {
  const history = format.history(body); // {user} and {result} entries, oldest first
  const texts = history.filter((entry) => "user" in entry).map((entry) => entry.user);
  const text = texts.at(-1) ?? "";
  const say = (reply) => ({ chunks: [reply] });
  const last = history.at(-1) ?? {};

  if ("result" in last) return say(`result: ${last.result}`);
  if (/\bFAIL\b/.test(text)) return { fail: true };
  const command = text.match(/\bRUN (.+)/)?.[1];
  if (command) {
    const name = Object.keys(SHELL_TOOLS).find((tool) => format.tools(body).includes(tool));
    if (!name) return say("no shell tool was offered");
    return { call: { id: newId("call_"), name, args: SHELL_TOOLS[name](command, body) } };
  }
  const count = Math.min(Number(text.match(/\bSLOW (\d+)/)?.[1] ?? 0), 100_000);
  if (count) return { chunks: Array.from({ length: count }, (_, i) => `chunk${i + 1} `), delay: 100 };
  if (/\bRECALL\b/.test(text)) return say(`recall: ${JSON.stringify(texts.slice(0, -1))}`);
  return say(`echo: ${text}`);
}

export async function* paced({ chunks, delay }) {
  for (const [i, chunk] of chunks.entries()) {
    if (i && delay) await sleep(delay);
    yield chunk;
  }
}
