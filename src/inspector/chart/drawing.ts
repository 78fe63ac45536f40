// The charts with their geometry, which scripts/chart-layout.mjs works out when the inspector is built.
import type { ChartName, ChartNode, Step } from "../../tooling.ts";

export interface Point {
  x: number;
  y: number;
}

export interface Box extends Omit<ChartNode, "children">, Point {
  /** Only for a state with children, whose name stands along its top. */
  nameX?: number;
  width: number;
  height: number;
}

/** All the transitions from one state to another. */
export interface Way {
  from: string;
  to: string;
  labels: string[];
}

/** A labelled drawing has an arrow for each way. A compact one bundles those between the same two boxes. */
export interface Arrow {
  from: string;
  to: string;
  ways: Way[];
  points: Point[];
  lines?: string[];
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
 * The shortest route between two states that begins with the event, or without one, and goes on without one.
 * A record holds only where a step began and ended; the states that it passed through follow from the chart.
 */
export function routeOf(drawing: Drawing, { from, to, event }: Pick<Step, "from" | "to" | "event">): Way[] {
  const ways = drawing.arrows.flatMap((arrow) => arrow.ways);
  const routes = new Map<string, Way[]>([[from, []]]);
  for (const [at, route] of routes) {
    if (at === to) return route;
    const fits = (label: string) =>
      label.startsWith("[") || (route.length === 0 && label.split(" ")[0] === event.type);
    for (const way of ways) {
      if (!isWithin(at, way.from) || !way.labels.some(fits)) continue;
      const next = entered(drawing, way.to);
      if (!routes.has(next)) routes.set(next, [...route, way]);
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
