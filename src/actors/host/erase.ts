import type { Address } from "../../log/port.ts";
import { hasCode } from "../../shared/errors.ts";
import { historyOf, isProviderOf, providerAddresses } from "../addresses.ts";
import type { Services } from "../services.ts";
import { releaseName } from "./names.ts";

/** Carries the id of each deleted session: its records are gone before a watcher may have read them. */
export const DELETED_TOPIC = "deleted";

/**
 * Removes all that is stored of a conversation. It appends nothing, so it works on a full store and
 * on a damaged log. The conversation's own records go last, so that a second try finds what is left.
 */
export async function erase({ log, secrets }: Services, address: Address): Promise<void> {
  const history = historyOf(log, address);
  const unlessDamaged = (error: unknown): undefined => {
    if (!hasCode(error, "session-damaged") && !hasCode(error, "revision-not-found")) throw error;
    return undefined;
  };
  const head = await history.head().catch(unlessDamaged);
  const context = (head ?? (await history.at(1).catch(unlessDamaged)))?.state.context;

  const providers = head
    ? providerAddresses(address, head.state.context.launches)
    : [...(await log.counts(address.scope, "provider")).keys()]
        .filter((id) => isProviderOf(address, id))
        .map((id) => ({ scope: address.scope, kind: "provider", id }));
  for (const provider of providers) await log.purge(provider);
  if (context?.secrets) await secrets.remove(context.secrets);
  if (context?.name) await releaseName(log, context.name, address.id);
  await history.forgetCaches();
  await log.purge(address);
  // Again, for what another host saved while the records were still there.
  await history.forgetCaches();
  if (address.kind === "session") log.bus.publish(DELETED_TOPIC, address.id);
}
