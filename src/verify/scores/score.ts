import { InputError } from "../../base/errors.js";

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

/** Of values given with how often each occurs. */
function percentile95(counts: ReadonlyMap<number, number>, total: number): number | null {
  const ascending = [...counts].sort(([a], [b]) => a - b);
  const valueAt = (index: number) => {
    let seen = 0;
    return ascending.find(([, count]) => (seen += count) > index)?.[0];
  };
  const rank = 0.95 * (total - 1);
  const [below, above] = [valueAt(Math.floor(rank)), valueAt(Math.ceil(rank))];
  return below === undefined || above === undefined ? null : below + (above - below) * (rank % 1);
}

function contributor(verdict: Verdict, reason: Contributor["reason"], points: number): Contributor {
  return { verdict, reason, impact: 0 - Math.round(points * 1e6) / 1e6 };
}

/** The order in which verdicts are counted, so that the sums round alike wherever they came from. */
export function newestFirst(a: Pick<Verdict, "at" | "id">, b: Pick<Verdict, "at" | "id">): number {
  return b.at - a.at || (a.id < b.id ? -1 : 1);
}

/**
 * Works out a score from one operator's verdicts, given one at a time in the order of `newestFirst`. It keeps sums,
 * and only the verdicts that could be among the `listed` costliest.
 */
export class ScoreTally {
  private newestAt: number | undefined;
  private totalWeight = 0;
  private successWeight = 0;
  private totalExcess = 0;
  private readonly counts = { successes: 0, misses: 0, slow: 0 };
  /** How often each latency occurs. Ledgers close on whole seconds, so there are few. */
  private readonly latencies = new Map<number, number>();
  private readonly misses: Verdict[] = [];
  private readonly slow: Verdict[] = [];
  /** The `listed` longest latencies so far, longest first. */
  private readonly longest: number[] = [];

  constructor(
    private readonly operatorId: string,
    private readonly config: ScoreConfig,
    private readonly asOfMs: number,
    private readonly listed = Infinity,
  ) {
    checkConfig(config, asOfMs);
  }

  /** How many contributors there are, listed or not. */
  get contributors(): number {
    return this.counts.misses + this.counts.slow;
  }

  add(verdict: Verdict): void {
    checkVerdict(verdict);
    const { at, outcome, latencyMs } = verdict;
    if (at < this.asOfMs - this.config.windowMs || at > this.asOfMs) return;
    this.newestAt ??= at;
    const weight = this.weightOf(verdict);
    this.totalWeight += weight;
    if (outcome === "miss") {
      // No miss costs more than a newer one.
      if (this.counts.misses++ < this.listed) this.misses.push(verdict);
      return;
    }
    this.counts.successes++;
    this.successWeight += weight;
    this.latencies.set(latencyMs, (this.latencies.get(latencyMs) ?? 0) + 1);
    if (latencyMs > this.config.latencyTargetMs) this.addSlow(verdict);
  }

  score(): OperatorScore {
    const { operatorId, asOfMs, totalWeight, totalExcess } = this;
    const { formulaVersion, minSamples, latencyTargetMs: target } = this.config;
    const { successes, misses } = this.counts;
    const samples = successes + misses;
    const basis = { operatorId, formulaVersion, asOfMs, samples };
    if (samples === 0 || samples < minSamples) return { status: "insufficient_data", ...basis, minSamples };

    const availability = this.successWeight / totalWeight;
    const p95LatencyMs = percentile95(this.latencies, successes);
    const quality = p95LatencyMs === null ? 0 : Math.max(0, 1 - Math.max(0, p95LatencyMs - target) / target);
    const atStake = AVAILABILITY_POINTS + (successes === 0 ? QUALITY_POINTS : 0);
    const qualityLost = QUALITY_POINTS * (1 - quality);
    const contributors = [
      ...this.misses.map((miss) => contributor(miss, "miss", (atStake * this.weightOf(miss)) / totalWeight)),
      ...this.slow.map((one) => contributor(one, "slow", (qualityLost * (one.latencyMs - target)) / totalExcess)),
    ].sort((a, b) => a.impact - b.impact);
    return {
      status: "scored",
      ...basis,
      score: Math.round(AVAILABILITY_POINTS * availability + QUALITY_POINTS * quality),
      contributors: contributors.slice(0, this.listed),
      components: { availability, quality, p95LatencyMs, successes, misses },
    };
  }

  /** Only ratios of weights matter. Counting age from the newest keeps a short half-life from making them all zero. */
  private weightOf({ at }: Verdict): number {
    return 0.5 ** (((this.newestAt ?? at) - at) / this.config.halfLifeMs);
  }

  /** A slow call ranks behind every newer one that is as slow, so once there are `listed` of those it is dropped. */
  private addSlow(verdict: Verdict): void {
    const { latencyMs } = verdict;
    this.counts.slow++;
    this.totalExcess += latencyMs - this.config.latencyTargetMs;
    if (this.listed !== Infinity) {
      const place = this.longest.findLastIndex((longer) => longer >= latencyMs) + 1;
      if (place >= this.listed) return;
      this.longest.splice(place, 0, latencyMs);
      this.longest.splice(this.listed);
    }
    this.slow.push(verdict);
  }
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
  const tally = new ScoreTally(operatorId, config, asOfMs);
  for (const verdict of verdicts.filter((each) => each.operatorId === operatorId).sort(newestFirst)) tally.add(verdict);
  return tally.score();
}
