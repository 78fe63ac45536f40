/** Mulberry32. Every choice in a run comes from one of these, so a seed is the whole run. */
export class Random {
  #state: number;

  constructor(seed: number) {
    this.#state = Math.imul(seed ^ 0x9e3779b9, 0x85ebca6b);
  }

  /** From 0 up to, but not including, 1. */
  fraction(): number {
    this.#state = (this.#state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(this.#state ^ (this.#state >>> 15), this.#state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  between(least: number, most: number): number {
    return least + Math.floor(this.fraction() * (most - least + 1));
  }

  /** Up to `most`, with each order of magnitude as likely as the next. */
  span(most: number): number {
    return Math.floor(most ** this.fraction());
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length - 1)] as T;
  }

  weighted<Name extends string>(weights: Record<Name, number>): Name {
    const entries = Object.entries<number>(weights);
    let left = this.fraction() * entries.reduce((sum, [, weight]) => sum + weight, 0);
    for (const [name, weight] of entries) {
      left -= weight;
      if (left < 0) return name as Name;
    }
    throw new Error("Every weight is zero.");
  }

  /** Turns some weights off for a whole run: rare pairs meet more often in a small mix than in the full one. */
  some<Name extends string>(weights: Record<Name, number>, kept: number): Record<Name, number> {
    const entries = Object.entries<number>(weights).map(([name, one]) => [name, this.chance(kept) ? one : 0]);
    return Object.fromEntries(entries);
  }
}
