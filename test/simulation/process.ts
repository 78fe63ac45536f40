import type { Clock } from "../../src/shared/clock.ts";
import type { World } from "./world.ts";

/** A host's operating-system process. All that reaches it passes here, so it can be stopped or killed. */
export class SimulatedProcess {
  readonly name: string;
  readonly machine: number;
  readonly onDeath: (() => void)[] = [];
  alive = true;
  pausedUntil = 0;
  /** It runs, but reaches neither the store nor other hosts. */
  cutOffUntil = 0;
  readonly #world: World;

  readonly clock: Clock = {
    now: () => this.#world.time.now(),
    after: (ms, callback) => {
      const { time, random } = this.#world;
      const arrive = () => {
        if (!this.alive) return;
        const pausedMs = this.pausedUntil - time.now();
        // On waking, timers and sockets are served in no certain order.
        if (pausedMs > 0) cancel = time.after(pausedMs + random.between(0, 2), arrive);
        else callback();
      };
      let cancel = time.after(ms, arrive);
      return () => cancel();
    },
  };

  constructor(world: World, name: string, machine: number) {
    this.#world = world;
    this.name = name;
    this.machine = machine;
  }

  /** Never resolves once the process is dead. */
  sleep(ms: number): Promise<void> {
    return new Promise((resolve) => void this.clock.after(ms, resolve));
  }

  crash(kind: string): void {
    if (!this.alive) return;
    this.#world.fault(this.name, kind);
    this.exit();
  }

  /** Code that is already under way runs on for a moment, but nothing that it does gets out. */
  exit(): void {
    this.alive = false;
    for (const cleanUp of this.onDeath.splice(0)) cleanUp();
  }
}

export const never = <T>(): Promise<T> => new Promise(() => {});
