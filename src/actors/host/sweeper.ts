// Removing what belongs to nobody. The store cannot refuse a first commit, a blob or a cache entry that was
// under way when its session was deleted, and a host can die halfway through a creation or a deletion.
import type { Address } from "../../log/port.ts";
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
      // This needs no lease: a creation begins with an append, and only an empty log is touched.
      if (!sessions.has(id)) await eraseRemains(this.#services, address, 0);
      else if (leased.has(id) ? await this.#isVoid(address) : !heads.has(id) && !(await lastSeen(log, id))) {
        // Taking it on erases it, unless a live host is at work on it.
        await this.#router.ownerOf(address).catch(() => {});
      }
    }
  }

  #isVoid(address: Address): Promise<boolean> | false {
    if (this.#host.local(address)) return false;
    return historyOf(this.#services.log, address)
      .head()
      .then(
        (head) => !exists(head),
        () => false,
      );
  }
}
