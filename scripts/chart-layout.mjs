// Lays the charts out at build time, as the `Drawing`s of src/inspector/chart/drawing.ts.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { arrowsOf, loadCharts, statesOf } from "./chart-source.mjs";

// The drawings are set in a monospaced font, so a width follows from a length.
const STATE_CHARACTER = 6.7;
const LABEL_CHARACTER = 6.1;
const LABEL_LINE = 13;

/** Layout takes seconds, so it is kept until the charts or the scripts that draw them change. */
export async function chartDrawings() {
  const charts = await loadCharts();
  const hash = createHash("sha256").update(JSON.stringify(charts));
  for (const script of ["chart-layout.mjs", "chart-source.mjs"]) {
    hash.update(readFileSync(new URL(script, import.meta.url)));
  }
  const folder = new URL("../node_modules/.cache/reprise/", import.meta.url);
  const file = new URL(`charts-${hash.digest("hex").slice(0, 16)}.json`, folder);
  if (existsSync(file)) return JSON.parse(readFileSync(file, "utf8"));

  const elk = new (await import("elkjs/lib/elk.bundled.js")).default();
  const drawings = {};
  for (const [name, chart] of Object.entries(charts)) {
    drawings[name] = { compact: await draw(elk, chart, false), labelled: await draw(elk, chart, true) };
  }
  const partial = new URL(`${process.pid}.tmp`, folder);
  mkdirSync(folder, { recursive: true });
  writeFileSync(partial, JSON.stringify(drawings));
  renameSync(partial, file);
  return drawings;
}

async function draw(elk, chart, labelled) {
  const arrows = arrowsOf(chart);
  const spacing = {
    "elk.spacing.nodeNode": 12,
    "elk.spacing.edgeNode": labelled ? 12 : 8,
    "elk.spacing.edgeEdge": labelled ? 10 : 5,
    "elk.spacing.edgeLabel": 4,
    "elk.layered.spacing.nodeNodeBetweenLayers": labelled ? 12 : 16,
    "elk.layered.spacing.edgeNodeBetweenLayers": 9,
    "elk.layered.spacing.edgeEdgeBetweenLayers": 5,
    "elk.layered.nodePlacement.strategy": "NETWORK_SIMPLEX",
  };
  const boxOf = ({ path, name, children }) =>
    children.length > 0
      ? {
          id: path,
          children: children.map(boxOf),
          layoutOptions: { ...spacing, "elk.padding": "[top=22,left=8,bottom=8,right=8]" },
        }
      : { id: path, width: Math.ceil(name.length * STATE_CHARACTER) + 22, height: 22 };
  const graph = await elk.layout({
    id: "chart",
    layoutOptions: {
      ...spacing,
      "elk.algorithm": "layered",
      "elk.direction": "DOWN",
      "elk.hierarchyHandling": "INCLUDE_CHILDREN",
      "elk.layered.cycleBreaking.strategy": "DEPTH_FIRST",
      "elk.json.shapeCoords": "ROOT",
      "elk.json.edgeCoords": "ROOT",
      "elk.padding": "[top=6,left=6,bottom=6,right=6]",
    },
    children: chart.children.map(boxOf),
    edges: arrows.map(({ from, to, labels }, index) => ({
      id: `arrow ${index}`,
      sources: [from],
      targets: [to],
      labels: labelled ? [labelBox(labels)] : [],
    })),
  });
  const boxes = new Map(statesOf(withChildren(graph)).map((box) => [box.id, box]));
  return {
    width: Math.ceil(graph.width),
    height: Math.ceil(graph.height),
    states: statesOf(chart).map(({ children, ...state }) => {
      const { x, y, width, height } = boxes.get(state.path);
      return { ...state, parent: children.length > 0, ...rounded({ x, y, width, height }) };
    }),
    arrows: graph.edges.map(({ sections: [{ startPoint, bendPoints = [], endPoint }], labels }, index) => ({
      ...arrows[index],
      points: [startPoint, ...bendPoints, endPoint].map(({ x, y }) => rounded({ x, y })),
      labelAt: labels?.[0] && rounded({ x: labels[0].x, y: labels[0].y }),
    })),
  };
}

const withChildren = (box) => ({ ...box, children: (box.children ?? []).map(withChildren) });

const labelBox = (lines) => ({
  text: lines.join("\n"),
  width: Math.max(...lines.map((line) => line.length)) * LABEL_CHARACTER,
  height: lines.length * LABEL_LINE,
});

const rounded = (numbers) =>
  Object.fromEntries(Object.entries(numbers).map(([key, value]) => [key, Math.round(value)]));
