import { paced } from "../answers.mjs";
import { asParts, newId, textOf, typed } from "../messages.mjs";

/** OpenAI Responses, for Codex. */
export const responses = {
  history: (body) =>
    (typeof body.input === "string" ? [{ role: "user", content: body.input }] : body.input).flatMap(
      (item) => {
        if (item.type === "function_call_output") return [{ result: textOf(item.output) }];
        return item.role === "user" ? typed(asParts(item.content)) : [];
      },
    ),
  tools: (body) => (body.tools ?? []).map((tool) => tool.name),
  whole: ({ call, chunks }, model) => ({
    id: newId("resp_"),
    object: "response",
    created_at: Math.floor(Date.now() / 1000),
    status: "completed",
    model,
    output: [
      call
        ? {
            type: "function_call",
            id: newId("fc_"),
            status: "completed",
            call_id: call.id,
            name: call.name,
            arguments: JSON.stringify(call.args),
          }
        : {
            type: "message",
            id: newId("msg_"),
            status: "completed",
            role: "assistant",
            content: [{ type: "output_text", text: chunks.join(""), annotations: [] }],
          },
    ],
    usage: { input_tokens: 10, output_tokens: 5, total_tokens: 15 },
  }),
  async *stream(reply, model) {
    const response = this.whole(reply, model);
    const [item] = response.output;
    const at = { item_id: item.id, output_index: 0 };
    const empty = reply.call ? { arguments: "" } : { content: [] };
    yield {
      type: "response.created",
      response: { ...response, status: "in_progress", output: [], usage: null },
    };
    yield {
      type: "response.output_item.added",
      output_index: 0,
      item: { ...item, ...empty, status: "in_progress" },
    };
    if (reply.call) yield { type: "response.function_call_arguments.delta", ...at, delta: item.arguments };
    else
      for await (const delta of paced(reply))
        yield { type: "response.output_text.delta", ...at, content_index: 0, delta };
    yield { type: "response.output_item.done", output_index: 0, item };
    yield { type: "response.completed", response };
  },
};
