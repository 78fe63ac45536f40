// Our prompts and MCP servers in ACP's shapes.
import type * as acp from "@agentclientprotocol/sdk";
import type { McpServer, PromptPart } from "../../shared/content.ts";
import { RepriseError } from "../../shared/errors.ts";
import { fileAsText } from "../attachment-text.ts";
import type { Fields } from "../rpc/fields.ts";

export function contentBlock(part: PromptPart, promptCapabilities: Fields): acp.ContentBlock {
  switch (part.type) {
    case "text":
      return { type: "text", text: part.text };
    case "link":
      return { type: "resource_link", name: part.name, uri: part.uri, mimeType: part.mimeType };
    case "file":
      return promptCapabilities.embeddedContext === true
        ? { type: "resource", resource: { uri: part.uri, mimeType: part.mimeType, text: part.text } }
        : { type: "text", text: fileAsText(part) };
    case "image":
    case "audio":
      if (promptCapabilities[part.type] !== true) {
        throw new RepriseError("unsupported", `This agent takes no ${part.type} in a prompt.`);
      }
      return { type: part.type, mimeType: part.mimeType, data: part.data };
  }
}

export function mcpServer(server: McpServer, mcpCapabilities: Fields): acp.McpServer {
  const { name } = server;
  if ("command" in server)
    return { name, command: server.command, args: server.args ?? [], env: pairs(server.env) };
  if (mcpCapabilities[server.type] !== true) {
    throw new RepriseError(
      "unsupported",
      `This agent cannot reach the MCP server "${name}" over ${server.type}.`,
    );
  }
  return { type: server.type, name, url: server.url, headers: pairs(server.headers) };
}

function pairs(values: Record<string, string> = {}): { name: string; value: string }[] {
  return Object.entries(values).map(([name, value]) => ({ name, value }));
}
