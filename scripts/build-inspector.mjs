// Builds dist/inspector: one page, one script and one style sheet, which ask for nothing else.
import { readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { chartDrawings } from "./chart-layout.mjs";

const BUNDLED = ["preact", "marked", "diff"];

export async function buildInspector(root) {
  await build({
    absWorkingDir: root,
    entryPoints: ["main.tsx", "styles/main.css", "index.html", "icon.svg"].map(
      (file) => `src/inspector/${file}`,
    ),
    entryNames: "[name]",
    loader: { ".html": "copy", ".svg": "copy" },
    define: { CHART_DRAWINGS: JSON.stringify(await chartDrawings()) },
    bundle: true,
    minify: true,
    format: "esm",
    target: ["chrome123", "firefox120", "safari17.5"],
    outdir: "dist/inspector",
    logLevel: "warning",
  });
  const licences = BUNDLED.map((name) => `${name}\n\n${readFileSync(`${root}node_modules/${name}/LICENSE`)}`);
  writeFileSync(`${root}dist/inspector/LICENSES.txt`, licences.join("\n\n"));
}
