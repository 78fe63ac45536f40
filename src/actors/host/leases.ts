// Who runs which conversation. The lease is for liveness; the conditional append is for safety.
import type { Address, Entry, Log } from "../../log/port.ts";
import { addressOf, keyOf } from "../addresses.ts";
import type { Holder, Presence } from "./presence.ts";

/** A lease with no holder is vacant: the conversation has work, and waits for any host to take it. */
export interface Lease {
  address: Address;
  holder: Holder | undefined;
  version: number;
}

const PREFIX = "actor";

function leaseOf({ key, value, version }: Entry): Lease {
  const holder = (value as { holder?: Holder } | null)?.holder;
  return { address: addressOf(key), holder: typeof holder?.id === "string" ? holder : undefined, version };
}

export class Leases {
  readonly #table: Log["leases"];
  readonly #self: Holder;
  readonly #presence: Presence;

  constructor(log: Log, self: Holder, presence: Presence) {
    this.#table = log.leases;
    this.#self = self;
    this.#presence = presence;
  }

  async get(address: Address): Promise<Lease | undefined> {
    const entry = await this.#table.get(`${PREFIX}.${keyOf(address)}`);
    return entry && leaseOf(entry);
  }

  async list(): Promise<Lease[]> {
    return (await this.#table.list(PREFIX)).map(leaseOf);
  }

  /** The live host that holds the lease, if that is another one. */
  rivalIn(lease: Lease | undefined): Holder | undefined {
    const holder = lease?.holder;
    return holder && holder.id !== this.#self.id && !this.#presence.hasExpired(holder) ? holder : undefined;
  }

  /** Gives the version of our lease, or the host that holds it instead. */
  async acquire(address: Address): Promise<number | Holder> {
    for (;;) {
      const lease = await this.get(address);
      const rival = this.rivalIn(lease);
      if (rival) return rival;
      const version = await this.#table.swap(`${PREFIX}.${keyOf(address)}`, lease?.version ?? 0, {
        holder: this.#self,
      });
      if (version !== undefined) return version;
    }
  }

  /** Does nothing to a lease that has passed to another host. */
  async release(address: Address, version: number, leave: "free" | "vacant"): Promise<void> {
    const key = `${PREFIX}.${keyOf(address)}`;
    if (leave === "vacant") await this.#table.swap(key, version, {});
    else await this.#table.delete(key, version);
  }
}
