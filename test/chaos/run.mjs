// `npm run chaos`. Node 20 cannot run TypeScript, so the campaign is bundled first.
import { rmSync } from "node:fs";
import { fileURLToPath } from "node:url";

await import("../../scripts/install.mjs");
await import("../../scripts/build.mjs");
const { build } = await import("esbuild");

const bundle = new URL(`../../dist/chaos-${process.pid}.mjs`, import.meta.url);
await build({
  entryPoints: [fileURLToPath(new URL("main.ts", import.meta.url))],
  outfile: fileURLToPath(bundle),
  bundle: true,
  packages: "external",
  platform: "node",
  format: "esm",
});
const { main } = await import(bundle).finally(() => rmSync(bundle));
process.exit(await main(process.argv.slice(2)));
