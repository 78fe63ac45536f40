// Lays the charts out at build time, as the `Drawing`s of src/inspector/chart/drawing.ts.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { arrowsOf, loadCharts, statesOf } from "./chart-source.mjs";

// The drawings are set in a monospaced font, so a width follows from a length.
const STATE_CHARACTER = 6.7;
const LABEL_CHARACTER = 6.1;
const LABEL_LINE = 13;
const LABEL_WRAP = /\S.{0,19}(?= |$)|\S+/g;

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
  const arrows = labelled ? arrowsOf(chart).map(withLabel) : bundled(arrowsOf(chart));
  // Laid out as if every arrow led on, a chart reads from top to bottom as its source does.
  const order = statesOf(chart).map(({ path }) => path);
  const leadsBack = ({ from, to }) => order.indexOf(to) < order.indexOf(from);
  const spacing = {
    "elk.spacing.nodeNode": 16,
    "elk.spacing.edgeNode": labelled ? 12 : 8,
    "elk.spacing.edgeEdge": labelled ? 10 : 8,
    "elk.spacing.edgeLabel": 4,
    "elk.layered.spacing.nodeNodeBetweenLayers": labelled ? 12 : 18,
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
      "elk.json.shapeCoords": "ROOT",
      "elk.json.edgeCoords": "ROOT",
      "elk.padding": "[top=6,left=6,bottom=6,right=6]",
    },
    children: chart.children.map(boxOf),
    edges: arrows.map(({ from, to, lines }, index) => ({
      id: `arrow ${index}`,
      sources: [leadsBack({ from, to }) ? to : from],
      targets: [leadsBack({ from, to }) ? from : to],
      labels: lines ? [labelBox(lines)] : [],
    })),
  });
  const boxes = new Map(statesOf(withChildren(graph)).map((box) => [box.id, box]));
  const lines = graph.edges.map(({ sections: [{ startPoint, bendPoints = [], endPoint }] }) =>
    [startPoint, ...bendPoints, endPoint].map(({ x, y }) => rounded({ x, y })),
  );
  return {
    width: Math.ceil(graph.width),
    height: Math.ceil(graph.height),
    states: statesOf(chart).map(({ children, ...state }) => {
      const { x, y, width, height } = boxes.get(state.path);
      const box = { ...state, ...rounded({ x, y, width, height }) };
      return children.length > 0 ? { ...box, nameX: placeForName(box, lines) } : box;
    }),
    arrows: graph.edges.map(({ labels }, index) => ({
      ...arrows[index],
      points: leadsBack(arrows[index]) ? lines[index].toReversed() : lines[index],
      labelAt: labels?.[0] && rounded({ x: labels[0].x, y: labels[0].y }),
    })),
  };
}

function withLabel(way) {
  const lines = way.labels.flatMap((label) =>
    label.match(LABEL_WRAP).map((line, index) => (index > 0 ? ` ${line}` : line)),
  );
  return { from: way.from, to: way.to, ways: [way], lines };
}

/** All the ways from anywhere in one state to anywhere in its sibling become one arrow between the two. */
function bundled(ways) {
  const arrows = new Map();
  for (const way of ways) {
    const [source, target] = [way.from.split("."), way.to.split(".")];
    const depth = target.findIndex((name, index) => name !== source[index]) + 1 || source.length;
    const [from, to] = [source, target].map((names) => names.slice(0, depth).join("."));
    const key = `${from} ${to}`;
    arrows.set(key, { from, to, ways: [...(arrows.get(key)?.ways ?? []), way] });
  }
  return [...arrows.values()];
}

/** The leftmost place along the top of a box at which no arrow runs through its name. */
function placeForName({ x, y, width, name }, lines) {
  const crossings = lines.flatMap((points) =>
    points.flatMap((to, index) => {
      const from = points[index - 1];
      return from && Math.min(from.y, to.y) < y + 18 && Math.max(from.y, to.y) > y + 4 ? [to.x] : [];
    }),
  );
  const needed = name.length * STATE_CHARACTER + 16;
  const isFree = (left) =>
    left >= x && left + needed <= x + width && !crossings.some((at) => at > left && at < left + needed);
  return [x, ...crossings.sort((one, other) => one - other)].find(isFree) ?? x;
}

const withChildren = (box) => ({ ...box, children: (box.children ?? []).map(withChildren) });

const labelBox = (lines) => ({
  text: lines.join("\n"),
  width: Math.max(...lines.map((line) => line.length)) * LABEL_CHARACTER,
  height: lines.length * LABEL_LINE,
});

const rounded = (numbers) =>
  Object.fromEntries(Object.entries(numbers).map(([key, value]) => [key, Math.round(value)]));
