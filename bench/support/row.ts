import assert from "node:assert/strict";

/** One line of the report. A row without a target is there for comparison. */
export interface Row {
  readonly work: string;
  readonly figure: string;
  readonly baseline?: string;
  readonly target?: { readonly text: string; readonly met: boolean };
}

const threeDigits = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3, roundingMode: "trunc" });

/** Cut, not rounded, so that a figure just under its target never reads as reaching it. */
export const short = (value: number) => threeDigits.format(value);
export const whole = (value: number) => Math.round(value).toLocaleString("en-US");

export function timesAtLeast(least: number, ratio: number) {
  return { text: `${least} times`, met: ratio >= least };
}

/** By nearest rank. */
export function percentile(values: readonly number[], share: number): number {
  const value = values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];
  assert(value !== undefined, "Nothing was measured");
  return value;
}

export const median = (values: readonly number[]) => percentile(values, 0.5);

/** A shared machine's speed drifts, so what is compared takes turns, and each gives the median of its rounds. */
export async function inTurns<Name extends string>(rounds: number, measures: Record<Name, () => Promise<number>>) {
  const turns = (Object.keys(measures) as Name[]).map((name) => ({ name, values: [] as number[] }));
  for (let round = 0; round < rounds; round++) {
    for (const { name, values } of turns) values.push(await measures[name]());
  }
  return Object.fromEntries(turns.map(({ name, values }) => [name, median(values)])) as Record<Name, number>;
}

export function formatRow({ work, figure, baseline, target }: Row): string {
  const verdict = target && (target.met ? "met" : "MISSED");
  const details = Object.entries({ figure, baseline, target: target?.text })
    .filter(([, text]) => text !== undefined)
    .map(([label, text]) => `        ${label.padEnd(10)}${text}\n`);
  return `${(verdict ?? "").padEnd(8)}${work}\n${details.join("")}`;
}
