// An editor's prompts and MCP servers in our shapes.
import type * as acp from "@agentclientprotocol/sdk";
import { type Attachment, type McpServer, RepriseError } from "../index.ts";

export interface Prompt {
  text: string;
  attachments: Attachment[];
}

/** A prompt is one text and its attachments, so a file mentioned within a sentence leaves its name there. */
export function promptOf(blocks: acp.ContentBlock[]): Prompt {
  const prompt: Prompt = { text: "", attachments: [] };
  const lastText = blocks.findLastIndex(({ type }) => type === "text");
  for (const [index, block] of blocks.entries()) {
    if (block.type === "text") {
      prompt.text += blocks[index - 1]?.type === "text" ? `\n\n${block.text}` : block.text;
      continue;
    }
    const attachment = attachmentOf(block);
    prompt.attachments.push(attachment);
    if ("uri" in attachment && prompt.text !== "" && index < lastText) prompt.text += `@${attachment.name}`;
  }
  return prompt;
}

export function mcpServerOf(server: acp.McpServer): McpServer {
  const { name } = server;
  const table = (pairs: { name: string; value: string }[]) =>
    Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
  return "command" in server
    ? { name, command: server.command, args: server.args, env: table(server.env) }
    : { name, type: server.type, url: server.url, headers: table(server.headers) };
}

function attachmentOf(block: Exclude<acp.ContentBlock, { type: "text" }>): Attachment {
  if (block.type === "resource_link") {
    return { type: "link", name: block.name, uri: block.uri, mimeType: block.mimeType ?? undefined };
  }
  if (block.type !== "resource") return { type: block.type, mimeType: block.mimeType, data: block.data };
  const { resource } = block;
  const { uri } = resource;
  const name = uri.split("/").at(-1) || uri;
  const mimeType = resource.mimeType ?? undefined;
  if ("text" in resource) return { type: "file", name, uri, mimeType, text: resource.text };
  const type = (["image", "audio"] as const).find((kind) => mimeType?.startsWith(`${kind}/`));
  if (type && mimeType) return { type, name, mimeType, data: resource.blob };
  if (uri.startsWith("file:")) return { type: "link", name, uri, mimeType };
  throw new RepriseError(
    "unsupported",
    `${name} is neither text, an image nor audio. Save it, and name the file.`,
  );
}
