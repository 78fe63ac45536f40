import type { Clock } from "../../shared/clock.ts";

/** Keeps real timers in step with the deadlines in a chart's context. */
export class Timers {
  readonly #clock: Clock;
  readonly #fire: (name: string, deadline: number) => void;
  readonly #armed = new Map<string, { deadline: number; cancel(): void }>();

  constructor(clock: Clock, fire: (name: string, deadline: number) => void) {
    this.#clock = clock;
    this.#fire = fire;
  }

  match(deadlines: Record<string, number>): void {
    for (const [name, timer] of this.#armed) {
      if (deadlines[name] === timer.deadline) continue;
      timer.cancel();
      this.#armed.delete(name);
    }
    for (const [name, deadline] of Object.entries(deadlines)) {
      if (!this.#armed.has(name)) this.#arm(name, deadline);
    }
  }

  #arm(name: string, deadline: number): void {
    const cancel = this.#clock.after(Math.max(0, deadline - this.#clock.now()), () => {
      // A timer can come a moment before the wall clock reaches its deadline.
      if (this.#clock.now() < deadline) this.#arm(name, deadline);
      else this.#fire(name, deadline);
    });
    this.#armed.set(name, { deadline, cancel });
  }
}
