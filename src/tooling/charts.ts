// The charts as plain data, read off the machines, so that no drawing of them can fall behind.
import type { AnyStateMachine, AnyStateNode } from "xstate";
import { providerChart } from "../machines/provider.ts";
import { sessionChart } from "../machines/session.ts";
import { sideChart } from "../machines/side.ts";

export type ChartName = "session" | "side" | "provider";

export interface ChartTransition {
  /** Absent when the transition is taken as soon as its guard holds. */
  event?: string;
  guard?: string;
  /** A path. Absent when the event is handled without leaving the state. */
  target?: string;
}

export interface ChartNode {
  /** Names from the top down, joined by dots. The chart itself has the empty path. */
  path: string;
  name: string;
  initial: boolean;
  final: boolean;
  transitions: ChartTransition[];
  children: ChartNode[];
}

export function describeCharts(): Record<ChartName, ChartNode> {
  return {
    session: describe(sessionChart.machine),
    side: describe(sideChart.machine),
    provider: describe(providerChart.machine),
  };
}

function describe(machine: AnyStateMachine): ChartNode {
  return nodeOf(machine.root);
}

function nodeOf(node: AnyStateNode): ChartNode {
  const transitions = [...[...node.transitions.values()].flat(), ...(node.always ?? [])];
  return {
    path: node.path.join("."),
    name: node.key,
    initial: node.parent?.config.initial === node.key,
    final: node.type === "final",
    transitions: transitions.map(({ eventType, guard, target }) => ({
      event: eventType || undefined,
      guard: guard === undefined ? undefined : guardText(guard),
      target: target?.[0]?.path.join("."),
    })),
    children: Object.values(node.states).map(nodeOf),
  };
}

/** XState's `and`, `or` and `not` return functions of those names, which carry their operands. */
function guardText(guard: unknown, nested = false): string {
  if (typeof guard === "string") return guard;
  const { name, guards } = guard as { name: string; guards?: unknown[] };
  if (!guards) throw new Error("A guard has no name to be drawn under. Name it in the chart's setup().");
  const operands = guards.map((operand) => guardText(operand, true));
  if (name === "not") return `not ${operands[0]}`;
  const text = operands.join(` ${name} `);
  return nested ? `(${text})` : text;
}
