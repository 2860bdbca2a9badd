import { InputError } from "../../errors.js";

export const SCORE_FORMULA_VERSION = "1.0.0";

/** The input of a score. */
export interface Verdict {
  readonly id: string;
  readonly operatorId: string;
  /** Unix milliseconds. */
  readonly at: number;
  readonly outcome: "success" | "miss";
  /** Ignored for a miss. */
  readonly latencyMs: number;
}

export interface ScoreConfig {
  readonly formulaVersion: string;
  readonly windowMs: number;
  readonly halfLifeMs: number;
  readonly minSamples: number;
  readonly latencyTargetMs: number;
}

const DAY_MS = 86_400_000;

export const DEFAULT_SCORE_CONFIG: ScoreConfig = {
  formulaVersion: SCORE_FORMULA_VERSION,
  windowMs: 30 * DAY_MS,
  halfLifeMs: 7 * DAY_MS,
  minSamples: 20,
  latencyTargetMs: 60_000,
};

export interface Contributor {
  readonly verdict: Verdict;
  readonly reason: "miss" | "slow";
  /** Points, zero or below. Together they are what separates the score from 1000, before it is rounded. */
  readonly impact: number;
}

export interface ScoreComponents {
  readonly availability: number;
  readonly quality: number;
  /** Null without successes. */
  readonly p95LatencyMs: number | null;
  readonly successes: number;
  readonly misses: number;
}

interface ScoreBasis {
  readonly operatorId: string;
  readonly formulaVersion: string;
  readonly asOfMs: number;
  readonly samples: number;
}

export type OperatorScore =
  | (ScoreBasis & { readonly status: "insufficient_data"; readonly minSamples: number })
  | (ScoreBasis & {
      readonly status: "scored";
      /** 0 to 1000. */
      readonly score: number;
      /** The costliest first. */
      readonly contributors: Contributor[];
      readonly components: ScoreComponents;
    });

const AVAILABILITY_POINTS = 700;
const QUALITY_POINTS = 300;

function checkConfig(config: ScoreConfig, asOfMs: number): void {
  if (config.formulaVersion !== SCORE_FORMULA_VERSION) {
    const message = `Unknown formulaVersion ${config.formulaVersion}: this release has ${SCORE_FORMULA_VERSION}`;
    throw new InputError("unknown_formula", message);
  }
  for (const key of ["windowMs", "halfLifeMs", "latencyTargetMs"] as const) {
    if (!(config[key] > 0)) throw new InputError("invalid_score_config", `${key} must be above 0, not ${config[key]}`);
  }
  if (!Number.isInteger(config.minSamples) || config.minSamples < 0) {
    throw new InputError("invalid_score_config", `minSamples must be a whole number, not ${config.minSamples}`);
  }
  if (!Number.isFinite(asOfMs)) throw new InputError("invalid_score_config", "asOfMs must be Unix milliseconds");
}

function checkVerdict({ id, at, outcome, latencyMs }: Verdict): void {
  const timed = outcome === "success" && Number.isFinite(latencyMs) && latencyMs >= 0;
  if (Number.isFinite(at) && (timed || outcome === "miss")) return;
  throw new InputError("invalid_verdict", `Verdict ${id} needs a time, and must be a miss or a success with a latency`);
}

function percentile95(values: readonly number[]): number | null {
  const sorted = values.toSorted((a, b) => a - b);
  const rank = 0.95 * (sorted.length - 1);
  const [below, above] = [sorted[Math.floor(rank)], sorted[Math.ceil(rank)]];
  return below === undefined || above === undefined ? null : below + (above - below) * (rank % 1);
}

function sum(verdicts: readonly Verdict[], value: (verdict: Verdict) => number): number {
  return verdicts.reduce((total, verdict) => total + value(verdict), 0);
}

/**
 * Scores an operator from 0 to 1000: 700 points for availability, weighted towards recent verdicts, and 300 for a
 * 95th-percentile latency within the target.
 *
 * @example
 * const result = scoreOperator(verdicts, operator, DEFAULT_SCORE_CONFIG, Date.now());
 * if (result.status === "scored") console.log(result.score, result.contributors);
 */
export function scoreOperator(
  verdicts: readonly Verdict[],
  operatorId: string,
  config: ScoreConfig,
  asOfMs: number,
): OperatorScore {
  checkConfig(config, asOfMs);
  const { formulaVersion, windowMs, halfLifeMs, minSamples, latencyTargetMs: target } = config;
  const own = verdicts.filter((verdict) => verdict.operatorId === operatorId);
  own.forEach(checkVerdict);
  // Sorted, so that the sums round alike in whatever order the verdicts came.
  const samples = own
    .filter(({ at }) => asOfMs - windowMs <= at && at <= asOfMs)
    .sort((a, b) => b.at - a.at || (a.id < b.id ? -1 : 1));
  const basis = { operatorId, formulaVersion, asOfMs, samples: samples.length };
  const newest = samples[0];
  if (!newest || samples.length < minSamples) return { status: "insufficient_data", ...basis, minSamples };

  // Only ratios of weights matter. Counting age from the newest keeps a short half-life from making them all zero.
  const weight = ({ at }: Verdict) => 0.5 ** ((newest.at - at) / halfLifeMs);
  const successes = samples.filter(({ outcome }) => outcome === "success");
  const misses = samples.filter(({ outcome }) => outcome === "miss");
  const totalWeight = sum(samples, weight);
  const availability = sum(successes, weight) / totalWeight;
  const p95LatencyMs = percentile95(successes.map(({ latencyMs }) => latencyMs));
  const quality = p95LatencyMs === null ? 0 : Math.max(0, 1 - Math.max(0, p95LatencyMs - target) / target);

  const slow = successes.filter(({ latencyMs }) => latencyMs > target);
  const totalExcess = sum(slow, ({ latencyMs }) => latencyMs - target);
  const atStake = AVAILABILITY_POINTS + (successes.length === 0 ? QUALITY_POINTS : 0);
  const cost = (verdict: Verdict, reason: Contributor["reason"], points: number) => ({
    verdict,
    reason,
    impact: 0 - Math.round(points * 1e6) / 1e6,
  });
  const contributors = [
    ...misses.map((miss) => cost(miss, "miss", (atStake * weight(miss)) / totalWeight)),
    ...slow.map((one) => cost(one, "slow", (QUALITY_POINTS * (1 - quality) * (one.latencyMs - target)) / totalExcess)),
  ].sort((a, b) => a.impact - b.impact);
  return {
    status: "scored",
    ...basis,
    score: Math.round(AVAILABILITY_POINTS * availability + QUALITY_POINTS * quality),
    contributors,
    components: { availability, quality, p95LatencyMs, successes: successes.length, misses: misses.length },
  };
}
