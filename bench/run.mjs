// `npm run bench`. Node 20 cannot run TypeScript, so the benchmarks are bundled first.
import { rmSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";

await import("../scripts/install.mjs");
await import("../scripts/build.mjs");
const { build } = await import("esbuild");

// Inside the package, where "reprise" names the built library: that is what is measured.
const outdir = fileURLToPath(new URL(`../dist/bench-${process.pid}`, import.meta.url));
process.on("exit", () => rmSync(outdir, { recursive: true, force: true }));
await build({
  absWorkingDir: fileURLToPath(new URL(".", import.meta.url)),
  entryPoints: ["main.ts", "programs/*.ts"],
  outdir,
  bundle: true,
  packages: "external",
  platform: "node",
  format: "esm",
});
const { main } = await import(pathToFileURL(`${outdir}/main.js`));
process.exit(await main(process.argv.slice(2)));
