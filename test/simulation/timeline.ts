import type { Clock } from "../../src/shared/clock.ts";

interface Happening {
  at: number;
  order: number;
  run: (() => void) | undefined;
}

export const BEGINNING = 1_000_000_000_000;

const precedes = (one: Happening, other: Happening) => (one.at - other.at || one.order - other.order) < 0;

/** Virtual time. One thing happens at a time, and all the promises that it settles run before the next. */
export class Timeline implements Clock {
  readonly #heap: Happening[] = [];
  #now = BEGINNING;
  #scheduled = 0;

  now(): number {
    return this.#now;
  }

  after(ms: number, run: () => void): () => void {
    const heap = this.#heap;
    const happening: Happening = { at: this.#now + Math.max(0, ms), order: this.#scheduled++, run };
    let place = heap.length;
    for (; place > 0 && precedes(happening, heap[(place - 1) >> 1]); place = (place - 1) >> 1) {
      heap[place] = heap[(place - 1) >> 1];
    }
    heap[place] = happening;
    return () => {
      happening.run = undefined;
    };
  }

  /** As when a laptop sleeps: everything that was due meanwhile comes late. */
  jump(ms: number): void {
    this.#now += ms;
  }

  /** Lets time pass until `done`, for `ms` at most. Says whether it was done. */
  async run(ms: number, done = () => false): Promise<boolean> {
    const end = this.#now + ms;
    await promisesSettled();
    while (!done()) {
      if (!this.#heap[0] || this.#heap[0].at > end) {
        this.#now = end;
        return false;
      }
      const { at, run } = this.#takeFirst();
      if (!run) continue;
      this.#now = Math.max(this.#now, at);
      run();
      await promisesSettled();
    }
    return true;
  }

  #takeFirst(): Happening {
    const heap = this.#heap;
    const first = heap[0];
    const last = heap.pop() as Happening;
    if (last === first) return first;
    let place = 0;
    for (let child = 1; child < heap.length; child = 2 * place + 1) {
      if (child + 1 < heap.length && precedes(heap[child + 1], heap[child])) child++;
      if (!precedes(heap[child], last)) break;
      heap[place] = heap[child];
      place = child;
    }
    heap[place] = last;
    return first;
  }
}

/** Node also reports unhandled rejections before this resolves, as it would between two real events. */
const promisesSettled = () => new Promise((resolve) => setImmediate(resolve));
