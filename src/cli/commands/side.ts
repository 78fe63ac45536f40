import { RepriseError, type Side } from "../../index.ts";
import { referenceTo } from "../terminal/format.ts";
import { screen } from "../terminal/screen.ts";
import { canAsk, policyFor } from "../turn/policy.ts";
import { type PromptFlags, readPrompt } from "../turn/prompt-input.ts";
import { conclude, failedResult, runTurn } from "../turn/run-turn.ts";
import { withRuntime } from "../with-runtime.ts";

export default async function side(
  name: string,
  prompt: string | undefined,
  flags: PromptFlags,
): Promise<number> {
  if (flags.approve === "ask" && !canAsk()) {
    const message =
      "A side's requests can be answered only on its own terminal. Use --approve reads, none or all.";
    throw new RepriseError("invalid-argument", message);
  }
  const input = await readPrompt(prompt, flags);
  return withRuntime(async (runtime, interrupts) => {
    const session = await runtime.get(name);
    const head = await session.snapshot({ turns: 0 });
    const approve = await policyFor(runtime, head.agent, flags.approve);
    if (!flags.quiet && !flags.json) screen.wait("Opening a side");
    let opened: Side;
    try {
      opened = await session.side({ approve });
    } catch (error) {
      return conclude(failedResult(session.id, error), flags);
    }
    try {
      return await runTurn(opened, { input, flags, approve, reference: referenceTo(head) }, interrupts);
    } finally {
      await opened.close();
    }
  });
}
