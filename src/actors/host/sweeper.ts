// Removing what belongs to nobody. The store cannot refuse a first commit, a blob or a cache entry that was
// under way when its session was deleted, and a host can die halfway through a creation or a deletion.
import type { Address } from "../../log/port.ts";
import { hasCode } from "../../shared/errors.ts";
import { conversationOf, historyOf, sessionAddress, sideAddress } from "../addresses.ts";
import { cachedIds } from "../loop/history.ts";
import type { Services } from "../services.ts";
import { eraseRemains } from "./erase.ts";
import { exists, lastSeen } from "./existence.ts";
import type { Host } from "./host.ts";
import { allNames } from "./names.ts";
import type { Router } from "./router.ts";

export const SWEEP_EVERY_MS = 15 * 60_000;

export class Sweeper {
  readonly #services: Services;
  readonly #host: Host;
  readonly #router: Router;
  #dueAt = 0;

  constructor(services: Services, host: Host, router: Router) {
    this.#services = services;
    this.#host = host;
    this.#router = router;
  }

  /** Ends the sides that a crash left open, and removes those whose time is up. */
  async sweepSides(): Promise<void> {
    const { log, clock } = this.#services;
    for (const id of (await log.counts("side", "side")).keys()) {
      const address = sideAddress(id);
      if (this.#host.local(address) || this.#host.life.aborted) continue;
      const { purge } = (await historyOf(log, address).head()).state.context.timers;
      if (purge !== undefined && purge > clock.now()) continue;
      await (purge === undefined
        ? this.#router.tend(address)
        : this.#router.send(address, { type: "erase" })
      ).catch(() => {});
    }
  }

  /** Sweeps the sessions, unless this host has lately done so. Never rejects: the next sweep tries again. */
  async sweepIfDue(): Promise<void> {
    const now = this.#services.clock.now();
    if (now < this.#dueAt) return;
    this.#dueAt = now + SWEEP_EVERY_MS;
    await this.sweep().catch(() => {});
  }

  /** Reads the names of what is stored, and the records only of sessions that are in doubt. */
  async sweep(): Promise<void> {
    const { log } = this.#services;
    const [sessions, providers, blobOwners, names, heads, indexes, leases] = await Promise.all([
      log.counts("log", "session"),
      log.counts("log", "provider"),
      log.blobs.owners("log"),
      allNames(log),
      cachedIds(log, "head", "session"),
      cachedIds(log, "index", "session"),
      this.#host.leases.list(),
    ]);
    const owners = new Set([
      ...[...providers.keys()].map(conversationOf),
      ...blobOwners.map(({ kind, id }) => (kind === "provider" ? conversationOf(id) : id)),
      ...names.map(({ sessionId }) => sessionId),
      ...heads,
      ...indexes,
    ]);
    const leased = new Set(leases.flatMap(({ address }) => (address.kind === "session" ? [address.id] : [])));

    for (const id of new Set([...owners, ...sessions.keys()])) {
      if (this.#host.life.aborted) return;
      const address = sessionAddress(id);
      const commits = sessions.get(id);
      // This needs no lease: a creation begins with an append, and only an empty log is touched.
      if (commits === undefined) await eraseRemains(this.#services, address, 0);
      else if (leased.has(id)) await this.#clearIfVoid(address);
      // Where no host has left a lease, only a blank can be left: a late first one, or a deletion's.
      else if ((commits === 1 || !heads.has(id)) && !(await lastSeen(log, id)))
        await this.#clearIfVoid(address);
    }
  }

  /** Takes no lease, so that it works on a full store. */
  async #clearIfVoid(address: Address): Promise<void> {
    const { log } = this.#services;
    const { leases, self } = this.#host;
    if (this.#host.local(address)) return;
    const head = await historyOf(log, address)
      .head()
      .catch((error) => (hasCode(error, "session-damaged") ? undefined : Promise.reject(error)));
    if (!head || exists(head)) return;
    const lease = await leases.get(address);
    const holder = lease?.holder?.id === self.id ? self : leases.rivalIn(lease);
    // Unless it is creating or importing the session, a host that is asked to take it on erases it.
    if (holder) return void (await this.#router.offer(holder.id, address));
    await eraseRemains(this.#services, address, head.since);
    if (lease && !(await log.last(address))) await leases.release(address, lease.version, "free");
  }
}
