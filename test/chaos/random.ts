import { createHash } from "node:crypto";

export type Random = ReturnType<typeof seeded>;

/** Each name has its own sequence, so that one user's draws never shift another's. */
export function seeded(seed: number, name: string) {
  let draws = 0;
  const next = () =>
    createHash("sha256").update(`${seed}/${name}/${draws++}`).digest().readUInt32BE() / 2 ** 32;
  return {
    next,
    between: (least: number, most: number) => least + Math.floor(next() * (most - least + 1)),
    pick: <T>(choices: readonly T[]) => choices[Math.floor(next() * choices.length)],
  };
}
