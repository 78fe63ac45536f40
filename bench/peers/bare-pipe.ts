import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Agent, Site } from "../harness/site.ts";

/** The least that an ACP client can do: split the pipe into lines, parse them, and hand the text on. */
export async function barePipe(site: Site, { config }: Agent) {
  const child = spawn(config.command, config.args, { stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(child, "exit");
  site.atEnd(() => child.kill() && exited);
  let [rest, nextId] = ["", 0];
  let onText = (_text: string): void => {};
  let onReply = (_result: { sessionId: string }): void => {};
  child.stdout.setEncoding("utf8").on("data", (data: string) => {
    const lines = (rest + data).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) {
      const { id, result, params } = JSON.parse(line);
      if (id !== undefined) onReply(result);
      else if (params.update.sessionUpdate === "agent_message_chunk") onText(params.update.content.text);
    }
  });
  const request = (method: string, params: object) =>
    new Promise<{ sessionId: string }>((resolve, reject) => {
      onReply = (result) => (result ? resolve(result) : reject(new Error(`${method} failed`)));
      child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: nextId++, method, params })}\n`);
    });

  await request("initialize", { protocolVersion: 1, clientCapabilities: {} });
  const { sessionId } = await request("session/new", { cwd: site.folder, mcpServers: [] });
  return {
    /** All that the agent has written so far. */
    bytesRead: (): number => child.stdout.bytesRead,
    async prompt(text: string, hear?: (text: string) => void): Promise<string> {
      let output = "";
      onText = hear ?? ((chunk) => (output += chunk));
      await request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
      return output;
    },
  };
}
