import { type AgentListing, createProviders } from "../providers/providers.ts";
import { configure } from "../runtime/configuration.ts";

/** As `runtime.agents()`, with no log, and so with no server to start. */
export async function listAgents(): Promise<AgentListing[]> {
  return createProviders({ agents: configure({}).agents }).list();
}
