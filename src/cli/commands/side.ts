import { RepriseError, type Side } from "../../index.ts";
import { Interrupted } from "../interrupts.ts";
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
      opened = await Promise.race([session.side({ approve }), interrupts.unhandled]);
    } catch (error) {
      if (!(error instanceof Interrupted)) return conclude(failedResult(session.id, error), flags);
      const cause = { code: "aborted", message: "The side was cancelled before it had opened." } as const;
      await conclude({ ...failedResult(session.id, error), status: "aborted", error: cause }, flags);
      throw error;
    }
    try {
      return await runTurn(opened, { input, flags, approve, reference: referenceTo(head) }, interrupts);
    } finally {
      await opened.close();
    }
  });
}
