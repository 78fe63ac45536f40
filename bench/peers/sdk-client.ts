import { spawn } from "node:child_process";
import { once } from "node:events";
import { Readable, Writable } from "node:stream";
import { client, ndJsonStream } from "@agentclientprotocol/sdk";
import type { Agent, Site } from "../harness/site.ts";

/** The official client, at the version of the lockfile. It validates each message and stores nothing. */
export async function sdkClient(site: Site, { config }: Agent) {
  const child = spawn(config.command, config.args, { stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(child, "exit");
  site.atEnd(() => child.kill() && exited);
  let output = "";
  const { agent } = client({ name: "bench" })
    .onNotification("session/update", ({ params: { update } }) => {
      if (update.sessionUpdate === "agent_message_chunk") output += update.content.text;
    })
    .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));
  await agent.request("initialize", { protocolVersion: 1, clientCapabilities: {} });
  const { sessionId } = await agent.request("session/new", { cwd: site.folder, mcpServers: [] });
  return {
    async prompt(text: string): Promise<string> {
      output = "";
      await agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
      return output;
    },
  };
}
