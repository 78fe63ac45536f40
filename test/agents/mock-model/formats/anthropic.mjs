import { paced } from "../answers.mjs";
import { asParts, newId, textOf, typed } from "../messages.mjs";

/** Anthropic Messages, for Claude. */
export const anthropic = {
  history: (body) =>
    body.messages
      .filter((message) => message.role === "user")
      .flatMap((message) => asParts(message.content))
      .flatMap((part) => (part.type === "tool_result" ? [{ result: textOf(part.content) }] : typed([part]))),
  tools: (body) => (body.tools ?? []).map((tool) => tool.name),
  whole: ({ call, chunks }, model) => ({
    id: newId("msg_"),
    type: "message",
    role: "assistant",
    model,
    content: [
      call
        ? { type: "tool_use", id: call.id, name: call.name, input: call.args }
        : { type: "text", text: chunks.join("") },
    ],
    stop_reason: call ? "tool_use" : "end_turn",
    stop_sequence: null,
    usage: { input_tokens: 10, output_tokens: 5 },
  }),
  async *stream(reply, model) {
    const message = this.whole(reply, model);
    const [block] = message.content;
    const delta = (value) => ({ type: "content_block_delta", index: 0, delta: value });
    yield { type: "message_start", message: { ...message, content: [], stop_reason: null } };
    yield {
      type: "content_block_start",
      index: 0,
      content_block: { ...block, ...(reply.call ? { input: {} } : { text: "" }) },
    };
    if (reply.call) yield delta({ type: "input_json_delta", partial_json: JSON.stringify(block.input) });
    else for await (const text of paced(reply)) yield delta({ type: "text_delta", text });
    yield { type: "content_block_stop", index: 0 };
    yield {
      type: "message_delta",
      delta: { stop_reason: message.stop_reason, stop_sequence: null },
      usage: message.usage,
    };
    yield { type: "message_stop" };
  },
};
