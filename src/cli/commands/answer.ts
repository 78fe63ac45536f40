import { RepriseError, type RequestAnswer } from "../../index.ts";
import { print, printJson } from "../terminal/output.ts";
import { oneLine } from "../terminal/sanitize.ts";
import { withRuntime } from "../with-runtime.ts";

export default function answer(
  name: string,
  requestId: string,
  option: string,
  { json }: { json?: boolean },
): Promise<void> {
  return withRuntime(async (runtime) => {
    const session = await runtime.get(name);
    const request = (await session.snapshot({ turns: 0 })).requests.find(
      (open) => open.requestId === requestId,
    );
    await session.answer(requestId, (request?.questions?.length ?? 0) > 1 ? answersIn(option) : option);
    if (json) return printJson({ sessionId: session.id, ...(await session.request(requestId)) });
    await print(
      oneLine(`Answered ${requestId} with ${option}${request ? `: ${request.toolCall.title}` : "."}`),
    );
  });
}

function answersIn(text: string): RequestAnswer {
  try {
    return JSON.parse(text) as RequestAnswer;
  } catch {
    const message = `This request asks several questions. Answer them as JSON: '{"<id>": ["<answer>"]}'.`;
    throw new RepriseError("invalid-argument", message);
  }
}
