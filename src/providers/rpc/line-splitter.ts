import { RepriseError } from "../../shared/errors.ts";

const NEWLINE = 0x0a;
const EMPTY = Buffer.alloc(0);

/** Cuts bytes into lines in linear time. Only whole lines are decoded, so no character is ever split. */
export class LineSplitter {
  readonly #limit: number;
  /** The unfinished line. It doubles when full, so tiny frames cost no more than large ones. */
  #held = EMPTY;
  #heldBytes = 0;
  /** Set when a line goes over the limit. The lines before it have been returned. */
  breach: RepriseError | undefined;

  constructor(limit: number) {
    this.#limit = limit;
  }

  push(data: Uint8Array): string[] {
    const bytes = Buffer.from(data.buffer, data.byteOffset, data.byteLength);
    const end = bytes.lastIndexOf(NEWLINE);
    let lines: string[] = [];
    if (end !== -1) {
      const first = bytes.indexOf(NEWLINE);
      if (!this.#hold(bytes.subarray(0, first))) return lines;
      const head = this.takeRest();
      if (end > first) lines = bytes.toString("utf8", first + 1, end).split("\n");
      lines.unshift(head);
      const tooLong =
        end - first > this.#limit ? lines.findIndex((line) => this.#over(Buffer.byteLength(line))) : -1;
      if (tooLong !== -1) return lines.slice(0, tooLong);
    }
    this.#hold(bytes.subarray(end + 1));
    return lines;
  }

  /** The start of the unfinished line: a question that waits for input has no newline. */
  peek(bytes: number): string {
    return this.#held.toString("utf8", 0, Math.min(bytes, this.#heldBytes));
  }

  takeRest(): string {
    const rest = this.peek(this.#heldBytes);
    this.#held = EMPTY;
    this.#heldBytes = 0;
    return rest;
  }

  #hold(bytes: Buffer): boolean {
    const total = this.#heldBytes + bytes.length;
    if (this.#over(total)) return false;
    if (total > this.#held.length) {
      const larger = Buffer.allocUnsafe(Math.min(total * 2, this.#limit));
      this.#held.copy(larger, 0, 0, this.#heldBytes);
      this.#held = larger;
    }
    bytes.copy(this.#held, this.#heldBytes);
    this.#heldBytes = total;
    return true;
  }

  #over(lineBytes: number): boolean {
    if (lineBytes <= this.#limit) return false;
    this.#held = EMPTY;
    this.#heldBytes = 0;
    this.breach = new RepriseError(
      "limit-exceeded",
      `The agent wrote a line of more than ${this.#limit} bytes. Raise limits.lineBytes to allow it.`,
    );
    return true;
  }
}
