// What the store has taken, as seen at the store. It outlives purges, and shares no code with replay.
import type { Address, Commit } from "../../src/log/port.ts";
import { statePath } from "../../src/machines/chart.ts";
import type { LogRecord, TransitionRecord } from "../../src/shared/records.ts";
import { markOf } from "./agents.ts";
import type { SimulatedProcess } from "./process.ts";
import type { World } from "./world.ts";

/** One subject, from its first commit to its purge. */
export interface Life {
  address: Address;
  transitions: TransitionRecord[];
  state: string;
  epoch: number;
  writer: SimulatedProcess;
  purged: boolean;
  /** Its first commit was under way when the subject was purged. The store cannot refuse such a one. */
  revived: boolean;
  /** A model of the inbox. */
  queue: Item[];
  paused: boolean;
  turn: Item | undefined;
  keys: Set<string>;
  /** The prompts that were cleared for sending, in order. */
  sent: string[];
  openRequests: Set<string>;
}

export interface Item {
  id: string;
  /** Its place in the order of acceptance. */
  number: number;
  life: Life;
  text: string;
  hasTimeout: boolean;
  output: string;
  /** A turn's status, `dropped` or `steered`. */
  fate: string | undefined;
  endedAt?: number;
}

export class Ledger {
  readonly lives: Life[] = [];
  readonly items = new Map<string, Item>();
  readonly blobs: { address: Address; name: string }[] = [];
  /** Whole prompts by the preview that a record holds. */
  readonly longPrompts = new Map<string, string>();
  readonly #world: World;
  readonly #current = new Map<string, Life>();
  readonly #firstCommits = new Map<string, { id: string; overtaken: boolean }>();

  constructor(world: World) {
    this.#world = world;
  }

  lifeOf({ scope, kind, id }: Address): Life | undefined {
    return this.#current.get(`${scope}.${kind}.${id}`);
  }

  /** One that lands after its session's purge is left out: only its sender can take it back, if that lives. */
  storedBlob(address: Address, name: string): void {
    const tooLate = this.lives.some((life) => life.purged && life.address.id === address.id);
    if (!tooLate) this.blobs.push({ address, name });
  }

  sentFirst({ id }: Address, { commit }: Commit): void {
    if (!this.#firstCommits.has(commit)) this.#firstCommits.set(commit, { id, overtaken: false });
  }

  purged(by: SimulatedProcess, address: Address): void {
    this.#world.trace(by.name, `purges ${address.kind}.${address.id}`);
    const life = this.lifeOf(address);
    if (life) life.purged = true;
    for (const first of this.#firstCommits.values()) first.overtaken ||= first.id === address.id;
    this.#current.delete(`${address.scope}.${address.kind}.${address.id}`);
  }

  appended(writer: SimulatedProcess, address: Address, seq: number, commit: Commit): void {
    const world = this.#world;
    const { epoch, records } = commit as unknown as { epoch: number; records: LogRecord[] };
    const life = this.lifeOf(address) ?? this.#begin(address, writer, commit);
    const name = `${address.kind}.${address.id}`;
    world.demand(
      epoch > life.epoch || (epoch === life.epoch && writer === life.writer),
      "one writer per epoch",
      () => `${writer.name} wrote ${name} in epoch ${epoch}, after ${life.writer.name} in ${life.epoch}`,
    );
    Object.assign(life, { epoch, writer });
    for (const record of records) {
      if (record.kind === "output" && record.type === "text" && record.turnId) {
        (this.items.get(record.turnId) as Item).output += record.text;
      }
      if (record.kind !== "transition") {
        world.trace(writer.name, `${name} @${seq} ${record.kind}`);
        continue;
      }
      life.state = statePath(record.state);
      const told = (record.announced ?? []).map(describe).join("");
      const step = `${record.event.type} -> ${life.state}`;
      world.trace(writer.name, `${name} @${seq} e${epoch} r${record.revision} ${step}${told}`);
      world.demand(
        record.revision === life.transitions.push(record),
        "revisions have no gaps",
        () => `${name} has revision ${record.revision} in place ${life.transitions.length}`,
      );
      world.demand(!told.includes("internal"), "no internal error", () => JSON.stringify(record.announced));
      if (address.kind !== "provider") this.#follow(life, record);
    }
  }

  #begin(address: Address, writer: SimulatedProcess, { commit }: Commit): Life {
    const revived = this.#firstCommits.get(commit)?.overtaken === true;
    if (revived) this.#world.count("first commits that landed after a purge");
    const life: Life = {
      address,
      transitions: [],
      state: "unborn",
      epoch: 0,
      writer,
      purged: false,
      revived,
      queue: [],
      paused: false,
      turn: undefined,
      keys: new Set(),
      sent: [],
      openRequests: new Set(),
    };
    this.lives.push(life);
    this.#current.set(`${address.scope}.${address.kind}.${address.id}`, life);
    return life;
  }

  #follow(life: Life, record: TransitionRecord): void {
    const world = this.#world;
    const event = record.event as Record<string, never>;
    const itemOf = (id: string) => this.items.get(id) as Item;
    const textOf = ({ text }: { text: string }) => this.longPrompts.get(text) ?? text;
    const dequeue = (id: string) => {
      life.queue = life.queue.filter((item) => item.id !== id);
    };
    const settle = (id: string, fate: string) => {
      const item = itemOf(id);
      world.demand(!item.fate, "a prompt ends once", () => `${id} was ${item.fate}, and now is ${fate}`);
      Object.assign(item, { fate, endedAt: world.time.now() });
      dequeue(id);
    };
    if (event.type === "create") Object.assign(life, { keys: new Set(), paused: false });
    if (event.type === "inbox.edit") itemOf(event.itemId).text = textOf(event.prompt);
    if (event.type === "inbox.move" && life.queue.includes(itemOf(event.itemId))) {
      dequeue(event.itemId);
      life.queue.splice(event.toIndex, 0, itemOf(event.itemId));
    }
    if (event.type === "steer.done" && !event.delivered && !itemOf(event.itemId).fate) {
      const steer = itemOf(event.itemId);
      const place = life.queue.findIndex(({ number }) => number > steer.number);
      life.queue.splice(place < 0 ? life.queue.length : place, 0, steer);
    }
    for (const told of record.announced ?? []) {
      if (told.type === "accepted") {
        const { itemId: id, key } = told;
        const again = this.items.get(id)?.life === life || (key !== undefined && life.keys.has(key));
        world.demand(!again, "a prompt is accepted once", () => `${id} (key ${key}) was accepted again`);
        if (key !== undefined) life.keys.add(key);
        const { prompt, timeoutMs } = event.item;
        const item = {
          id,
          number: this.items.size,
          life,
          text: textOf(prompt),
          hasTimeout: !!timeoutMs,
          output: "",
          fate: undefined,
        };
        this.items.set(id, item);
        life.queue.push(item);
      } else if (told.type === "turn") {
        world.demand(
          !life.turn && (life.paused || life.queue[0]?.id === told.turnId),
          "prompts run in order of acceptance",
          () => `${told.turnId} began before ${life.turn?.id ?? life.queue[0]?.id}`,
        );
        dequeue(told.turnId);
        life.turn = itemOf(told.turnId);
      } else if (told.type === "requeued") {
        life.queue.unshift(itemOf(told.turnId));
        life.turn = undefined;
      } else if (told.type === "turn_end") {
        settle(told.turnId, told.status);
        life.turn = undefined;
      } else if (told.type === "dropped" || told.type === "steered") settle(told.itemId, told.type);
      else if (told.type === "paused" || told.type === "resumed") life.paused = told.type === "paused";
      else if (told.type === "permission") life.openRequests.add(told.requestId);
      else if (told.type === "answered") life.openRequests.delete(told.requestId);
    }
    for (const effect of (record.effects ?? []) as Record<string, never>[]) {
      if (effect.type === "steer") dequeue(effect.itemId);
      if (effect.type !== "prompt") continue;
      const mark = markOf(itemOf(effect.turnId).text);
      world.demand(!life.sent.includes(mark), "no prompt is sent twice", () => `${mark} was cleared again`);
      life.sent.push(mark);
    }
  }
}

function describe(told: Record<string, unknown>): string {
  const { type, itemId, turnId, status, error } = told as Record<string, string> & {
    error?: { code: string };
  };
  return ` [${[type, itemId ?? turnId, status, error?.code].filter(Boolean).join(" ")}]`;
}
