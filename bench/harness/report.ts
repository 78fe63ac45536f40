import { median, quantile } from "./measure.ts";

export interface Row {
  work: string;
  unit: "ms" | "/s" | "MiB" | "B";
  ours: number[];
  baseline?: [name: string, samples: number[]];
  /** For the ratio of the medians, or without a baseline for the median itself. */
  target?: { atMost: number } | { atLeast: number };
}

export const HEADER = [
  "| Name | Work | Reprise | Baseline | Its figure | Ratio | Target |",
  "| --- | --- | ---: | --- | ---: | ---: | --- |",
].join("\n");

function scoreOf({ ours, baseline }: Row): number {
  return median(ours) / (baseline ? median(baseline[1]) : 1);
}

export function isMissed(row: Row): boolean {
  const { target } = row;
  if (!target) return false;
  return !("atMost" in target ? scoreOf(row) <= target.atMost : scoreOf(row) >= target.atLeast);
}

export function lineOf(name: string, row: Row): string {
  const { work, unit, ours, baseline } = row;
  const compared = baseline
    ? [baseline[0], figure(baseline[1], unit), `${scoreOf(row).toFixed(2)}x`]
    : ["", "", ""];
  return `| ${[name, work, figure(ours, unit), ...compared, verdict(row)].join(" | ")} |`;
}

function verdict(row: Row): string {
  const { target, baseline, unit } = row;
  if (!target) return "";
  const bound = "atMost" in target ? `≤ ${target.atMost}` : `≥ ${target.atLeast}`;
  return `${bound}${baseline ? "x" : ` ${unit}`}: ${isMissed(row) ? "**missed**" : "met"}`;
}

/** The median, and the quartiles where there are several samples. */
function figure(samples: number[], unit: Row["unit"]): string {
  const at = (share: number) =>
    quantile(samples, share).toLocaleString("en-US", { maximumSignificantDigits: 3 });
  const middle = `${at(0.5)}${unit === "/s" ? "" : " "}${unit}`;
  return samples.length > 1 ? `${middle} (${at(0.25)}–${at(0.75)})` : middle;
}
