// The charts with their geometry, which scripts/chart-layout.mjs works out when the inspector is built.
import type { ChartName, ChartNode } from "../../tooling.ts";

export interface Point {
  x: number;
  y: number;
}

export interface Box extends Omit<ChartNode, "children">, Point {
  parent: boolean;
  width: number;
  height: number;
}

export interface Arrow {
  from: string;
  to: string;
  labels: string[];
  points: Point[];
  labelAt?: Point;
}

export interface Drawing {
  width: number;
  height: number;
  /** Parents before their children. */
  states: Box[];
  arrows: Arrow[];
}

declare const CHART_DRAWINGS: Record<ChartName, Record<"compact" | "labelled", Drawing>>;

export const DRAWINGS = CHART_DRAWINGS;

export const isWithin = (path: string, state: string): boolean =>
  path === state || path.startsWith(`${state}.`);

/** Where entering a state ends up. */
function entered({ states }: Drawing, path: string): string {
  let reached = path;
  for (const state of states)
    if (state.initial && state.path === `${reached}.${state.name}`) reached = state.path;
  return reached;
}

/**
 * The shortest way between two states that begins with the event, or without one, and goes on without one.
 * A record holds only where a step began and ended; the states that it passed through follow from the chart.
 */
export function wayOf(
  drawing: Drawing,
  { from, to, event }: { from: string; to: string; event: string },
): Arrow[] {
  const ways: [at: string, way: Arrow[]][] = [[from, []]];
  for (const [at, way] of ways) {
    if (at === to) return way;
    for (const arrow of drawing.arrows) {
      const fits = (label: string) =>
        label.startsWith("[") || (way.length === 0 && label.split(" ")[0] === event);
      if (!isWithin(at, arrow.from) || !arrow.labels.some(fits)) continue;
      const next = entered(drawing, arrow.to);
      if (!ways.some(([seen]) => seen === next)) ways.push([next, [...way, arrow]]);
    }
  }
  return [];
}

/** A line through the points, with its corners rounded. */
export function pathThrough(points: Point[]): string {
  const toward = (corner: Point, other: Point) => {
    const length = Math.hypot(other.x - corner.x, other.y - corner.y) || 1;
    const share = Math.min(5 / length, 0.5);
    return `${corner.x + (other.x - corner.x) * share} ${corner.y + (other.y - corner.y) * share}`;
  };
  return points
    .map((point, index) => {
      const [before, after, here] = [points[index - 1], points[index + 1], `${point.x} ${point.y}`];
      if (!before) return `M${here}`;
      return after ? `L${toward(point, before)}Q${here} ${toward(point, after)}` : `L${here}`;
    })
    .join("");
}
