/** Lets loops sleep until something may have changed. They check for themselves what did. */
export class Wakeup {
  #sleepers: (() => void)[] = [];

  next(): Promise<void> {
    return new Promise((resolve) => this.#sleepers.push(resolve));
  }

  readonly wake = (): void => {
    if (this.#sleepers.length > 0) for (const resolve of this.#sleepers.splice(0)) resolve();
  };
}
