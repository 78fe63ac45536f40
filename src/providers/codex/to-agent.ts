// Our prompts and MCP servers in the app-server's shapes.
import type { McpServer, PromptPart } from "../../shared/content.ts";
import { RepriseError } from "../../shared/errors.ts";
import { fileAsText } from "../attachment-text.ts";

type UserInput = { type: "text"; text: string; text_elements: [] } | { type: "image"; url: string };

export function userInput(part: PromptPart): UserInput {
  switch (part.type) {
    case "text":
      return text(part.text);
    case "file":
      return text(fileAsText(part));
    case "link":
      return text(`[${part.name}](${part.uri})`);
    case "image":
      return { type: "image", url: `data:${part.mimeType};base64,${part.data}` };
    case "audio":
      throw new RepriseError("unsupported", "This agent takes no audio in a prompt.");
  }
}

/** Overrides of `config.toml`, which add to the servers that the user has there. */
export function mcpConfig(servers: McpServer[]): object | undefined {
  if (servers.length === 0) return undefined;
  return { mcp_servers: Object.fromEntries(servers.map((server) => [server.name, mcpEntry(server)])) };
}

function mcpEntry(server: McpServer): object {
  if ("command" in server) return { command: server.command, args: server.args, env: server.env };
  if (server.type === "http") return { url: server.url, http_headers: server.headers };
  throw new RepriseError("unsupported", `This agent cannot reach the MCP server "${server.name}" over sse.`);
}

function text(text: string): UserInput {
  return { type: "text", text, text_elements: [] };
}
