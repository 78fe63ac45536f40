// Permission requests and questions, put to the editor's user for as long as nobody else has answered.
import type * as acp from "@agentclientprotocol/sdk";
import type { PendingRequest, Question, RequestAnswer, ToolCall } from "../index.ts";
import { optionOf, toolCallOf } from "./updates.ts";

export type Asked = Omit<PendingRequest, "toolCall"> & { toolCall: ToolCall };

const DISMISS = { optionId: "dismiss", kind: "reject_once", name: "Do not answer" } as const;

/** ACP's requests offer choices, so a question that wants free text has to be answered elsewhere. */
export const fitsEditor = ({ questions = [] }: Asked): boolean =>
  questions.every(({ choices }) => choices.length > 0);

/** Aborting `withdrawn` takes the request back from the editor. */
export async function askEditor(
  client: acp.AgentContext,
  sessionId: string,
  { toolCall, options, questions }: Asked,
  withdrawn: AbortSignal,
): Promise<RequestAnswer> {
  const choose = async (about: ToolCall, offered: acp.PermissionOption[]): Promise<string | undefined> => {
    const { outcome } = await client.request(
      "session/request_permission",
      { sessionId, toolCall: toolCallOf(about), options: offered },
      { cancellationSignal: withdrawn, stopWaitingOnCancel: true },
    );
    return outcome.outcome === "selected" ? outcome.optionId : undefined;
  };
  if (!questions) {
    const chosen = await choose(toolCall, options.map(optionOf));
    return options.find(({ id }) => id === chosen)?.id ?? null;
  }
  const answers: [string, string[]][] = [];
  for (const question of questions) {
    const chosen = await choose({ ...toolCall, title: question.text }, [...optionsFor(question), DISMISS]);
    const answer = question.choices[Number(chosen)];
    if (answer === undefined) return null;
    answers.push([question.id, [answer]]);
  }
  return Object.fromEntries(answers);
}

function optionsFor({ choices }: Question): acp.PermissionOption[] {
  return choices.map((name, index) => ({ optionId: `${index}`, kind: "allow_once", name }));
}
