// A session in your own program.
//   node examples/embed.mjs
import { createRuntime } from "reprise";

const runtime = await createRuntime({ onNotice: console.error });
try {
  const session = await runtime.start({ agent: process.env.AGENT ?? "demo", approve: "ask" });
  const turn = session.prompt("Fix the typo in greeting.js");

  for await (const event of turn) {
    if (event.type === "text") process.stdout.write(event.text);
    if (event.type === "permission" && event.pending) {
      // Your own rule, or a question to your user. This one allows edits and nothing else.
      const answer = event.toolCall.kind === "edit" ? "allow_once" : "reject_once";
      console.log(`[${answer}: ${event.toolCall.title}]`);
      await turn.answer(event.requestId, answer);
    }
  }
  const { status, revision } = await turn.result();
  console.log(`\nThe turn ended as ${status} at revision ${revision}.`);

  // Every step is in the log, so any past moment can be opened.
  const [{ revision: began }] = (await session.snapshot()).turns;
  const past = await session.snapshot({ revision: began });
  console.log(`At revision ${began} the session was ${past.phase}. See it all: reprise replay ${session.id}`);
} finally {
  await runtime.dispose();
}
