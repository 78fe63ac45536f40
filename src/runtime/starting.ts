// Making a session, or finding the one that already has the name.

import { historyOf, sessionAddress } from "../actors/addresses.ts";
import { logTimedOut } from "../actors/conversation/operations.ts";
import type { Resident } from "../actors/conversation/resident.ts";
import { claimName, findName, releaseName } from "../actors/host/names.ts";
import { Tenancy } from "../actors/host/tenancy.ts";
import type { ConversationContext, Definition } from "../machines/conversation/context.ts";
import { pinAgent } from "../providers/recorded-agent.ts";
import type { Setting } from "../shared/agent.ts";
import { delay } from "../shared/clock.ts";
import type { McpServer } from "../shared/content.ts";
import { RepriseError } from "../shared/errors.ts";
import { isObject } from "../shared/json.ts";
import type { StartOptions } from "./api/options.ts";
import {
  checkPolicyBinds,
  idOf,
  label,
  mcpServersOf,
  must,
  optional,
  policyOf,
  settingsOf,
} from "./arguments.ts";
import type { Core } from "./core.ts";
import { exists } from "./reading/snapshot.ts";

export const LONGEST_NAME = 128;
const LONGEST_AGENT = 8192;
const RIVAL_POLL_MS = 20;

export interface Plan {
  definition: Definition;
  settings: Setting[];
  mcpServers: McpServer[];
  /** Stores what must be there before the session exists. */
  prepare?(resident: Resident): Promise<void>;
}

/** Checks all that can be checked without storing or starting anything. */
export async function planSession(core: Core, options: StartOptions): Promise<Plan> {
  must(isObject(options), 'start() takes options, such as { agent: "claude" }.');
  must(
    typeof options.agent === "string" && options.agent.length <= LONGEST_AGENT,
    'agent must name an agent, such as "claude".',
  );
  const agent = pinAgent(options.agent);
  const approve = optional(options.approve, policyOf);
  const settings = settingsOf(options);
  const mcpServers = optional(options.mcpServers, mcpServersOf) ?? [];
  const adopted = optional(options.providerSessionId, (value) => label(value, "providerSessionId"));
  const name = optional(options.name, (value) => label(value, "A session's name", LONGEST_NAME));
  const incarnation = core.newId();
  const id = optional(options.id, idOf) ?? incarnation;
  const cwd = core.resolveFolder(options.cwd);
  await core.providers.check(agent, cwd);
  checkPolicyBinds(core, agent, approve);
  const definition: Definition = {
    id,
    incarnation,
    name: name ?? null,
    agent,
    cwd,
    approve: approve ?? "reads",
    secrets: mcpServers.length > 0 ? incarnation : null,
    origin: null,
    side: null,
    providerSession: adopted ? { id: adopted, source: "adopted", prompted: false } : null,
    forkFrom: null,
    handover: null,
  };
  return { definition, settings, mcpServers };
}

export async function startSession(core: Core, options: StartOptions): Promise<string> {
  const plan = await planSession(core, options);
  const existing = await createSession(core, plan);
  if (existing) await checkContinuation(core, plan, existing, options);
  const id = existing?.id ?? plan.definition.id;
  const settings = existing ? plan.settings : [];
  if (!options.lazy || settings.length > 0) {
    await core.router.send(sessionAddress(id), { type: "configure", settings, start: !options.lazy });
  }
  return id;
}

/** Creates the session, unless another has its name or id: that one is returned. */
export async function createSession(core: Core, plan: Plan): Promise<ConversationContext | undefined> {
  const { log, router, secrets } = core;
  const { definition, settings, mcpServers } = plan;
  const { id, name, incarnation } = definition;
  const address = sessionAddress(id);
  for (;;) {
    const claim = name === null ? undefined : await findName(log, name);
    const named = claim && (await settledSession(core, claim.sessionId));
    if (named) return named;
    // The lease comes before the name, so that a rival can tell a creation under way from a dead one.
    const owner = await router.ownerOf(address, true);
    const resident = owner instanceof Tenancy ? owner.resident : undefined;
    if (resident?.actor.position.revision !== 0) {
      const taken = await settledSession(core, id);
      if (taken) return taken;
      continue;
    }
    if (name !== null && !(await claimName(log, name, id, claim))) continue;
    let created = false;
    try {
      if (definition.secrets) await secrets.save(definition.secrets, mcpServers);
      await plan.prepare?.(resident);
      created =
        (await router.send(address, { type: "create", definition, settings })).incarnation === incarnation;
      if (created) return undefined;
    } catch (error) {
      // While the append is undecided, the session may still come to be, and then needs both.
      created = resident.actor.isBusy || resident.actor.isHalted;
      throw error;
    } finally {
      if (!created && definition.secrets) await secrets.remove(definition.secrets);
      if (!created && name !== null && resident.state.context.name !== name)
        await releaseName(log, name, id).catch(() => {});
    }
  }
}

/** The session with this id. If a live host is creating it just now, waits to see how that ends. */
export async function settledSession(
  { log, host, clock, logTimeoutMs }: Core,
  id: string,
): Promise<ConversationContext | undefined> {
  const address = sessionAddress(id);
  const history = historyOf(log, address);
  for (
    const deadline = clock.now() + logTimeoutMs;
    clock.now() < deadline;
    await delay(clock, RIVAL_POLL_MS)
  ) {
    const [lease, head] = await Promise.all([host.leases.get(address), history.head()]);
    if (exists(head)) return head.state.context;
    const rival = host.leases.rivalIn(lease);
    if (rival) await host.presence.check(rival);
    else if (!host.local(address)) {
      const later = await history.head();
      return exists(later) ? later.state.context : undefined;
    }
  }
  throw logTimedOut();
}

async function checkContinuation(
  core: Core,
  { definition, mcpServers }: Plan,
  existing: ConversationContext,
  options: StartOptions,
): Promise<void> {
  const differences: [boolean, string][] = [
    [existing.agent !== definition.agent, `the agent ${existing.agent}`],
    [existing.cwd !== definition.cwd, `the folder ${existing.cwd}`],
    [options.id !== undefined && existing.id !== options.id, `the id ${existing.id}`],
    [
      options.name !== undefined && existing.name !== options.name,
      existing.name ? `the name ${existing.name}` : "no name",
    ],
    [
      definition.providerSession !== null && existing.providerSession?.id !== definition.providerSession.id,
      "another provider session",
    ],
    [mcpServers.length > 0 && existing.secrets === null, "no MCP servers"],
  ];
  const different = differences.filter(([differs]) => differs).map(([, what]) => what);
  if (different.length > 0) {
    const message = `The session ${existing.name ?? existing.id} exists already, with ${different.join(" and ")}. Choose another name, or send to it as it is.`;
    throw new RepriseError("session-conflict", message, { sessionId: existing.id });
  }
  if (mcpServers.length > 0 && existing.secrets) await core.secrets.save(existing.secrets, mcpServers);
}
