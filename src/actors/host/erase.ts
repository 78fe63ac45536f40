import type { Address, Log } from "../../log/port.ts";
import { hasCode } from "../../shared/errors.ts";
import { historyOf, isProviderOf, providerAddresses } from "../addresses.ts";
import type { Services } from "../services.ts";
import { releaseName } from "./names.ts";

/** Carries the id of each deleted session: its records are gone before a watcher may have read them. */
export const DELETED_TOPIC = "deleted";

const HELD_UP_MS = 1000;

/**
 * Removes all that is stored of a conversation. It appends nothing, so it works on a full store and
 * on a damaged log. The conversation's own records go last, so that a second try finds what is left.
 */
export async function erase({ log, secrets, clock }: Services, address: Address): Promise<void> {
  const began = clock.now();
  const history = historyOf(log, address);
  const unlessDamaged = (error: unknown): undefined => {
    if (!hasCode(error, "session-damaged") && !hasCode(error, "revision-not-found")) throw error;
    return undefined;
  };
  const head = await history.head().catch(unlessDamaged);
  const context = (head ?? (await history.at(1).catch(unlessDamaged)))?.state.context;

  if (!head) await purgeAnyProviders(log, address);
  for (const provider of providerAddresses(address, head?.state.context.launches ?? 0))
    await log.purge(provider);
  if (context?.secrets) await secrets.remove(context.secrets);
  if (context?.name) await releaseName(log, context.name, address.id);
  await history.forgetCaches();
  await log.purge(address);
  // Again, for what another host saved while the records were still there.
  await history.forgetCaches();
  // A host that was held up may have been overtaken by one that launched more processes.
  if (clock.now() - began >= HELD_UP_MS) await purgeAnyProviders(log, address);
  if (address.kind === "session") log.bus.publish(DELETED_TOPIC, address.id);
}

/** Looks through the processes of all conversations, so it is only for when their number is in doubt. */
async function purgeAnyProviders(log: Log, address: Address): Promise<void> {
  for (const id of (await log.counts(address.scope, "provider")).keys()) {
    if (isProviderOf(address, id)) await log.purge({ scope: address.scope, kind: "provider", id });
  }
}
