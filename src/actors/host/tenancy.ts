// One spell of ownership: from taking a conversation's lease to giving it back.
import type { Item } from "../../machines/conversation/context.ts";
import { nextItem } from "../../machines/conversation/inbox.ts";
import { isActive, isErased } from "../../machines/conversation/phase.ts";
import { within } from "../../shared/clock.ts";
import { notFound } from "../addresses.ts";
import { logTimedOut, Operations, type Request } from "../conversation/operations.ts";
import type { Resident } from "../conversation/resident.ts";
import { Moved } from "../loop/actor.ts";
import type { Services } from "../services.ts";
import { erase } from "./erase.ts";
import type { Leases } from "./leases.ts";
import { LEASE_MS } from "./presence.ts";

/** A conversation with no agent is kept this long after its last use, in case more commands follow. */
const LINGER_MS = 5000;
const KILL_WAIT_MS = 5000;

export class Tenancy {
  readonly resident: Resident;
  /** Resolves when the lease is given back, with the item that still needs a host, if any. */
  readonly ended: Promise<Item | undefined>;
  readonly #services: Services;
  readonly #leases: Leases;
  readonly #operations: Operations;
  #leaseVersion: number;
  #requests = 0;
  #lastUsed: number;
  #leaving = false;
  #orderly = false;
  #erasing = false;
  #eraseFailure: unknown;

  constructor(services: Services, leases: Leases, leaseVersion: number, resident: Resident) {
    this.resident = resident;
    this.#services = services;
    this.#leases = leases;
    this.#leaseVersion = leaseVersion;
    this.#operations = new Operations(services, resident);
    this.#lastUsed = services.clock.now();
    this.ended = new Promise<void>((halted) => {
      const committed = (): void => {
        this.#lastUsed = services.clock.now();
        if (!isActive(resident.state.value)) void resident.actor.drained().then(() => this.review());
      };
      resident.listen({ committed, halted });
    }).then(() => this.#windUp());
  }

  async perform(request: Request, again: boolean): Promise<unknown> {
    if (request.type === "erase") {
      const { incarnation } = this.resident.state.context;
      // Erasing appends nothing, so no fence would stop a host that has been overtaken.
      if (!(await this.#holdsLease())) this.resident.actor.halt();
      if ((request.incarnation ?? incarnation) === incarnation) await this.#erase();
      return null;
    }
    if (isErased(this.resident.state.value)) throw notFound(this.resident.address);
    if (this.#leaving && request.type !== "cancel") throw new Moved();
    const began = this.#services.clock.now();
    this.#requests++;
    try {
      const reply = await this.#operations.perform(request, again);
      if (request.type === "delete") await this.#erase();
      const slow = this.#services.clock.now() - began >= LEASE_MS;
      if (request.type === "create" && !request.definition.side && slow) await this.#undoRevival();
      return reply;
    } finally {
      this.#requests--;
      this.#lastUsed = this.#services.clock.now();
      this.review();
    }
  }

  /** Ends the tenancy if the conversation has no more use for this host. */
  review(): void {
    const { resident } = this;
    if (this.#requests > 0 || !resident.isQuiet) return;
    const { value, context } = resident.state;
    const unused =
      Object.keys(context.timers).length === 0 && this.#services.clock.now() - this.#lastUsed >= LINGER_MS;
    if (isErased(value) || nextItem(context) || unused) this.#end();
  }

  /** An idle owner appends nothing, so it would not notice that it has been fenced. */
  async checkOwnership(): Promise<void> {
    const { actor, address } = this.resident;
    if (await this.#holdsLease()) return;
    const { seq } = actor.position;
    const last = await this.#services.log.last(address);
    if (actor.isBusy || actor.position.seq !== seq || actor.isHalted) return;
    if ((last?.seq ?? 0) !== seq || this.resident.isQuiet) return actor.halt();
    const lease = await this.#leases.acquire(address);
    if ("version" in lease) this.#leaseVersion = lease.version;
  }

  /** Cancels what runs and stops the agent, in good order if the log allows, and by force if not. */
  async leave(): Promise<void> {
    const { clock, logTimeoutMs } = this.#services;
    const { resident } = this;
    this.#leaving = true;
    const { profile, inbox } = resident.state.context;
    const graceMs = profile ? profile.cancelGraceMs + profile.drain.capMs + 3 * profile.stopGraceMs : 0;
    const inGoodOrder = async (): Promise<void> => {
      if (!resident.isQuiet || inbox.some(({ waiter }) => waiter === resident.terms.id))
        await this.#operations.leave();
      await resident.actor.drained();
    };
    await within(clock, graceMs + logTimeoutMs, inGoodOrder(), logTimedOut).catch(() => {});
    this.#end();
  }

  async #holdsLease(): Promise<boolean> {
    return (await this.#leases.get(this.resident.address))?.version === this.#leaseVersion;
  }

  #end(): void {
    this.#orderly ||= !this.resident.actor.isHalted && this.resident.isQuiet;
    this.resident.actor.halt();
  }

  async #erase(): Promise<void> {
    if (this.resident.actor.isHalted && !isErased(this.resident.state.value)) throw new Moved();
    this.#erasing = true;
    this.#end();
    await this.ended;
    if (this.#eraseFailure) throw this.#eraseFailure;
  }

  /**
   * A purged subject takes a first append again, so a slow one can revive a session that another host
   * has deleted meanwhile. If our lease is gone and nobody has built on that append, it is taken back.
   */
  async #undoRevival(): Promise<void> {
    const { address, actor } = this.resident;
    if (await this.#holdsLease()) return;
    const lease = await this.#leases.acquire(address);
    if (!("version" in lease)) return;
    this.#leaseVersion = lease.version;
    if ((await this.#services.log.last(address))?.seq !== actor.position.seq) return;
    await this.#erase();
    throw notFound(address);
  }

  async #windUp(): Promise<Item | undefined> {
    const { resident } = this;
    const { clock } = this.#services;
    await within(clock, KILL_WAIT_MS, resident.halt(), logTimedOut).catch(() => {});
    const { value, context } = resident.state;
    const erasing = this.#erasing || isErased(value);
    const work = erasing ? undefined : nextItem(context);
    if (erasing) {
      await erase(this.#services, resident.address).catch((error) => {
        this.#eraseFailure = error;
      });
    } else if (this.#orderly) await resident.saveCaches();
    // A vacant lease draws a host to what is unfinished: work, a recovery, a deletion.
    const unfinished = erasing ? this.#eraseFailure !== undefined : work !== undefined || !this.#orderly;
    await this.#leases.release(resident.address, this.#leaseVersion, unfinished ? "vacant" : "free");
    return this.#orderly ? work : undefined;
  }
}
