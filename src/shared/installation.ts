import { createRequire } from "node:module";
import { dirname, join } from "node:path";

// The package refers to itself by name, which holds from source, from a bundle and when installed.
const load = createRequire(import.meta.url);

/** A file of the built package, such as `inspector/index.html`. */
export function distPath(file: string): string {
  return join(dirname(load.resolve("reprise/package.json")), "dist", file);
}

/** The built form of a program in `src/bin`, to be run with `process.execPath`. */
export function programPath(name: string): string {
  return distPath(`bin/${name}.js`);
}

export function packageVersion(): string {
  return (load("reprise/package.json") as { version: string }).version;
}
