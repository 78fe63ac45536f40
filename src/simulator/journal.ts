import type { WireMessage } from "./world.ts";

/** What an agent has received, over all its launches, oldest first. */
export interface AgentJournal {
  /** Every message, answers included; or the calls of one method. */
  received(method?: string): WireMessage[];
  /** The name of each request and notification. */
  methods(): string[];
  /** The text of each prompt. */
  prompts(): string[];
}

export function journalOf(messages: () => WireMessage[]): AgentJournal {
  return {
    received: (method) => messages().filter((message) => method === undefined || message.method === method),
    methods: () => messages().flatMap((message) => message.method ?? []),
    prompts: () =>
      messages()
        .filter(({ method }) => method === "session/prompt" || method === "turn/start")
        .map(({ params }) => textOf(params?.prompt ?? params?.input)),
  };
}

/** The text blocks of a prompt, a line apart. Both protocols shape them alike. */
export function textOf(blocks: unknown): string {
  if (!Array.isArray(blocks)) return "";
  return blocks.flatMap((block) => (block?.type === "text" ? [String(block.text)] : [])).join("\n");
}
