// How what a caller does differs from what was recorded, in words for the author of a test.
import type * as acp from "@agentclientprotocol/sdk";
import { promptOf } from "../editor/from-editor.ts";
import type { Attachment } from "../shared/content.ts";
import type { Input } from "./recording.ts";

const SHOWN_AROUND = 40;

export function contrast(what: string, recorded: string, received: string): string {
  return `${what}\n  recorded: ${recorded}\n  received: ${received}`;
}

/** Undefined when the prompt is the recorded one. Paths of attachments differ by machine, and do not count. */
export function inputDeparture(recorded: Input, blocks: acp.ContentBlock[]): string | undefined {
  // A fork's or a side's preface comes as text blocks before the prompt's own.
  const { text, attachments } = promptOf(
    blocks.filter((block, at) => block.type !== "text" || blocks[at + 1]?.type !== "text"),
  );
  const words = textDeparture("the prompt", recorded.text, text);
  if (words) return words;
  const [kinds, recordedKinds] = [kindsOf(attachments), kindsOf(recorded.attachments)];
  if (kinds !== recordedKinds) return contrast("the attachments differ.", recordedKinds, kinds);
  return recorded.attachments
    .map((one, at) =>
      textDeparture(`attachment ${at + 1}`, contentOf(one), contentOf(attachments[at] ?? one)),
    )
    .find(Boolean);
}

function textDeparture(what: string, recorded: string, received: string): string | undefined {
  if (recorded === received) return undefined;
  let at = 0;
  while (recorded[at] === received[at]) at++;
  const lines = recorded.slice(0, at).split("\n");
  const [from, to] = [Math.max(0, at - SHOWN_AROUND), at + SHOWN_AROUND];
  const excerpt = (text: string): string =>
    `${from > 0 ? "…" : ""}${JSON.stringify(text.slice(from, to))}${text.length > to ? "…" : ""}`;
  const place = `line ${lines.length}, column ${(lines.at(-1) ?? "").length + 1}`;
  return contrast(`${what} differs at ${place}.`, excerpt(recorded), excerpt(received));
}

const kindsOf = (attachments: Attachment[]): string =>
  attachments.map(({ type }) => type).join(", ") || "none";

function contentOf(attachment: Attachment): string {
  if (attachment.type === "link") return attachment.name;
  return attachment.type === "file" ? attachment.text : attachment.data;
}
