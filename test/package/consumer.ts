// Compiled against the installed package, with its declarations checked too.
import { createRuntime, RepriseError, type TurnResult } from "reprise";
import { createHandler } from "reprise/server";
import { createMemoryLog, scriptedLauncher } from "reprise/testing";

const launcher = scriptedLauncher({ turns: [{ steps: [{ say: "Hello from a script" }] }] });
const runtime = await createRuntime({ log: createMemoryLog(), launcher });
const session = await runtime.start({ agent: "demo", approve: "reads" });

const turn = session.prompt("Hello");
let text = "";
for await (const event of turn) if (event.type === "text") text += event.text;
const { status }: TurnResult = await turn.result();

try {
  // @ts-expect-error There is no such policy.
  await runtime.start({ agent: "demo", approve: "some" });
} catch (error) {
  if (!(error instanceof RepriseError) || error.code !== "invalid-argument") throw error;
}

const handler = await createHandler(runtime, { token: "a-token-for-this-check" });
await handler.close();
await runtime.dispose();
console.log(`${status}: ${text}`);
