// Writing a session that nobody can see yet. Its commits are marked as copied, and a log that ends
// with such a commit is no session: readers pass it by, and the next host to load it erases it.
import { historyOf, keyOf } from "../../actors/addresses.ts";
import { logTimedOut } from "../../actors/conversation/operations.ts";
import { erase } from "../../actors/host/erase.ts";
import { disposed } from "../../actors/host/host.ts";
import { Leases } from "../../actors/host/leases.ts";
import { hostTopic } from "../../actors/host/presence.ts";
import { Checkpointer } from "../../actors/loop/checkpoints.ts";
import { Fold, type Position } from "../../actors/loop/position.ts";
import { FORMAT_VERSION, type RecordedCommit } from "../../actors/loop/records.ts";
import { appendDurably } from "../../log/append-durably.ts";
import type { Address } from "../../log/port.ts";
import type { ConversationContext } from "../../machines/conversation/context.ts";
import { RepriseError } from "../../shared/errors.ts";
import type { Core } from "../core.ts";
import { exists } from "../reading/snapshot.ts";

type Draft = Omit<RecordedCommit, "seq">;

/** Runs `fill` as the only writer of an unused id, and removes what it wrote if it fails. */
export async function stage(
  core: Core,
  address: Address,
  fill: (staging: Staging) => Promise<void>,
): Promise<void> {
  const { log, host } = core;
  // Under an id of its own, the lease keeps this host's other work out as it does other hosts'.
  const holder = { ...host.self, id: core.newId() };
  const leases = new Leases(core, holder, host.presence, host.life);
  const stopAnswering = await log.bus.serve(hostTopic(holder.id), async () => ({ moved: true }));
  try {
    const lease = await leases.acquire(address);
    if (!("version" in lease)) throw idTaken(address);
    const { version } = lease;
    let staging: Staging | undefined;
    let leave: "free" | "vacant" = "free";
    try {
      const head = await historyOf(log, address).head();
      if (exists(head)) throw idTaken(address);
      if (head.count > 0) await erase(core, address);
      staging = new Staging(core, address);
      await fill(staging);
    } catch (error) {
      await staging?.settled();
      try {
        if (staging && (await leases.get(address))?.version === version) await erase(core, address);
      } catch {
        leave = "vacant";
      }
      throw error;
    } finally {
      await leases.release(address, version, leave);
    }
  } finally {
    stopAnswering();
  }
}

/** Frees the space of imports that were killed. A server does so by itself, as it adopts their leases. */
export async function sweepStaged(core: Core): Promise<void> {
  const { leases } = core.host;
  for (const lease of await leases.list()) {
    if (leases.rivalIn(lease) || !(await core.log.last(lease.address))?.commit?.copied) continue;
    await core.router.ownerOf(lease.address).catch(() => {});
  }
}

export function idTaken({ id }: Address): RepriseError {
  const message = `A session with the id ${id} is here already. Import into another home, or first delete it: reprise rm ${id}`;
  return new RepriseError("session-conflict", message, { sessionId: id });
}

class Staging {
  readonly #core: Core;
  readonly #address: Address;
  readonly #checkpoints: Checkpointer<ConversationContext>;
  #position: Position<ConversationContext>;
  #provider: { address: Address; seq: number; epoch: number } | undefined;

  constructor(core: Core, address: Address) {
    const history = historyOf(core.log, address);
    this.#core = core;
    this.#address = address;
    this.#position = history.start;
    this.#checkpoints = new Checkpointer(history, history.start, ({ inbox }) => inbox.length);
  }

  get position(): Position<ConversationContext> {
    return this.#position;
  }

  /** The session's commits come first, so that `erase` knows of every provider that has any. */
  async copy(address: Address, { epoch, records }: Draft): Promise<void> {
    const draft: Draft = { epoch, records, copied: true };
    if (address.kind === "session") return this.#addToSession(draft);
    if (this.#provider && keyOf(this.#provider.address) !== keyOf(address)) await this.sealProvider();
    this.#provider = { address, epoch, seq: await this.#append(address, this.#provider?.seq ?? 0, draft) };
  }

  /** Says that the process which the last provider's records name is not ours to end. */
  async sealProvider(): Promise<void> {
    if (!this.#provider) return;
    const { address, seq, epoch } = this.#provider;
    await this.#append(address, seq, this.#seal(epoch));
    this.#provider = undefined;
  }

  /** The one append that makes the session exist. */
  async publish(): Promise<void> {
    await this.#addToSession(this.#seal(this.#position.epoch));
    this.#checkpoints.saveHead(this.#position);
    await this.settled();
  }

  settled(): Promise<void> {
    return this.#checkpoints.settled();
  }

  #seal(epoch: number): Draft {
    return { epoch, records: [{ kind: "imported", at: this.#core.clock.now() }] };
  }

  async #addToSession(draft: Draft): Promise<void> {
    const before = this.#position;
    const fold = new Fold(this.#address, before);
    fold.add({ ...draft, seq: await this.#append(this.#address, before.seq, draft) });
    this.#position = fold.position;
    this.#checkpoints.passed(before, fold.position);
  }

  async #append(address: Address, expected: number, draft: Draft): Promise<number> {
    const { clock, host, logTimeoutMs, newId } = this.#core;
    if (host.life.aborted) throw disposed();
    const patience = new AbortController();
    const cancel = clock.after(logTimeoutMs, () => patience.abort());
    const commit = { format: FORMAT_VERSION, commit: newId(), ...draft };
    const outcome = await appendDurably(this.#core, { address, expected, commit }, patience.signal).finally(
      cancel,
    );
    if (outcome.status === "committed") return outcome.seq;
    if (outcome.status === "abandoned") throw logTimedOut();
    throw outcome.status === "full"
      ? new RepriseError(
          "log-unavailable",
          "The log's store is full. Free disk space or delete sessions (reprise rm), then import again.",
        )
      : new RepriseError(
          "session-conflict",
          `Another host took the id ${this.#address.id} during the import. Import again.`,
        );
  }
}
