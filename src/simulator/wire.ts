import type { AgentScript, ScriptError } from "./script.ts";
import type { WireMessage, World } from "./world.ts";

type RequestId = string | number;

/** Thrown by a method to answer with an error. */
export class Refusal extends Error {
  readonly error: ScriptError;

  constructor(code: number, message: string, data?: unknown) {
    super(message);
    this.error = { code, message, data };
  }
}

/** The agent's stdout, and the requests that it has open. What is sent together is written together. */
export class Wire {
  readonly #world: World;
  readonly #script: AgentScript;
  readonly #waiting = new Map<unknown, ((answer: WireMessage) => void)[]>();
  #lines: string[] | undefined;
  #written = Promise.resolve();
  // Real agents count from 0, so their ids overlap the client's.
  #nextId = 0;

  constructor(world: World, script: AgentScript) {
    this.#world = world;
    this.#script = script;
  }

  send(message: WireMessage): void {
    const framed = this.#script.protocol === "codex" ? message : { jsonrpc: "2.0", ...message };
    if (!this.#lines) {
      const lines: string[] = [];
      this.#lines = lines;
      this.#written = this.#written.then(() => {
        if (this.#lines === lines) this.#lines = undefined;
        return this.#write(Buffer.from(lines.join("")));
      });
    }
    this.#lines.push(JSON.stringify(framed) + (this.#script.lineEnding ?? "\n"));
  }

  sendRaw(data: Uint8Array): void {
    this.#lines = undefined;
    this.#written = this.#written.then(() => this.#write(data));
  }

  notify(method: string, params: Record<string, unknown>): void {
    this.send({ method, params });
  }

  request(method: string, params: Record<string, unknown>, id: RequestId = this.#nextId++) {
    this.send({ id, method, params });
    const answer = new Promise<WireMessage>((resolve) => {
      this.#waiting.set(id, [...(this.#waiting.get(id) ?? []), resolve]);
    });
    return { id, answer };
  }

  /** A script may reuse an id, so every request that is open under it takes the answer. */
  answered(answer: WireMessage): void {
    for (const resolve of this.#waiting.get(answer.id) ?? []) resolve(answer);
    this.#waiting.delete(answer.id);
  }

  /** Resolves when all that has been sent so far is written. */
  flushed(): Promise<void> {
    return this.#written;
  }

  async #write(data: Uint8Array): Promise<void> {
    const size = this.#script.frameBytes ?? data.length;
    for (let start = 0; start < data.length; start += size) {
      await this.#world.write("stdout", data.subarray(start, start + size));
    }
  }
}
