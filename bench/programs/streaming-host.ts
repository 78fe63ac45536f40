// streaming-host <agent> <sessions>: one turn in each, all at once. Prints the characters that each was shown.
import { equal } from "node:assert/strict";
import { createRuntime } from "reprise";

const [agent, count] = [process.argv[2], Number(process.argv[3])];
const runtime = await createRuntime({ limits: { liveAgents: count } });
const sessions = await Promise.all(Array.from({ length: count }, () => runtime.start({ agent })));
const shown = sessions.map(async (session) => {
  const turn = session.prompt("go", { collect: false });
  let characters = 0;
  for await (const event of turn) if (event.type === "text") characters += event.text.length;
  equal((await turn.result()).status, "completed");
  return characters;
});
console.log(JSON.stringify(await Promise.all(shown)));
await runtime.dispose();
