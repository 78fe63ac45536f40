import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { loadCompiled } from "../../src/shared/compiled-script.ts";
import { programPath } from "../../src/shared/installation.ts";

function folder() {
  const path = mkdtempSync(join(tmpdir(), "reprise-compiled-"));
  onTestFinished(() => rmSync(path, { recursive: true }));
  return path;
}

test("a command keeps its compiled code, uses it again, and replaces it when it is damaged", () => {
  const home = folder();
  const env = { ...process.env, REPRISE_HOME: home, REPRISE_NATS_URL: undefined, XDG_CACHE_HOME: home };
  const reprise = (...args) => spawnSync(process.execPath, [programPath("reprise"), ...args], { env }).status;
  onTestFinished(() => void reprise("stop"));
  const cache = join(home, "reprise", "cli.v8");
  expect(reprise("run", "demo", "hello")).toBe(0);
  utimesSync(cache, 0, 0);
  expect(reprise("run", "demo", "hello")).toBe(0);
  expect(statSync(cache).mtimeMs).toBe(0);

  const damaged = readFileSync(cache).fill(0xff, 1000, 50_000);
  writeFileSync(cache, damaged);
  expect(reprise("run", "demo", "hello")).toBe(0);
  expect(readFileSync(cache).equals(damaged)).toBe(false);
});

test("code that was compiled from another source of the same length is not run", () => {
  const [file, cache] = ["bundle.cjs", "code"].map((name) => join(folder(), name));
  for (const word of ["old", "new"]) {
    writeFileSync(file, `module.exports = "${word}"`);
    const loaded = loadCompiled(file, () => cache);
    expect(loaded.exports).toBe(word);
    loaded.save();
  }
});

test("a cache that cannot be written is no failure", () => {
  const file = join(folder(), "bundle.cjs");
  writeFileSync(file, "module.exports = 1");
  const loaded = loadCompiled(file, () => join(file, "code"));
  expect(loaded.save).not.toThrow();
  expect(loaded.exports).toBe(1);
});
