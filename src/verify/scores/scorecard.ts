import { WINDOW_STATUSES, type WindowStatus, type WindowVerdict } from "../verdicts/window-verdict.js";
import { newestFirst, type OperatorScore, type ScoreConfig, ScoreTally, type Verdict } from "./score.js";

/** An operator's record over one scoring window. */
export interface Scorecard {
  readonly operator: string;
  /** Anyone can reproduce this one from the ledger. */
  readonly score: OperatorScore;
  /** Without the windows that this installation saw the contract refuse. */
  readonly adjustedScore: OperatorScore;
  readonly windows: Readonly<Record<WindowStatus, number>>;
  readonly excused: number;
}

/**
 * Maps window verdicts to the input of a score. `fired` and `late` are successes, `missed` is a miss, and the rest
 * are left out. Each is dated by the close of its condition ledger.
 *
 * @example
 * scoreOperator(toVerdicts(report.verdicts), operator, DEFAULT_SCORE_CONFIG, report.through.closeTime * 1000);
 */
export function toVerdicts(windows: readonly WindowVerdict[]): Verdict[] {
  return windows
    .filter(({ status }) => status === "fired" || status === "late" || status === "missed")
    .map(({ windowId, operator, conditionTime, status, latencyMs = 0 }) => ({
      id: windowId,
      operatorId: operator,
      at: conditionTime * 1000,
      outcome: status === "missed" ? "miss" : "success",
      latencyMs,
    }));
}

export function countByStatus(windows: readonly Pick<WindowVerdict, "status">[]): Record<WindowStatus, number> {
  const counts = Object.fromEntries(WINDOW_STATUSES.map((status) => [status, 0])) as Record<WindowStatus, number>;
  for (const { status } of windows) counts[status]++;
  return counts;
}

type JudgedWindow = WindowVerdict & { readonly excused?: unknown };

/** Works out a scorecard from one operator's windows, given one at a time: newest first, then by id. */
export class ScorecardTally {
  private readonly all: ScoreTally;
  private readonly unexcused: ScoreTally;
  private readonly windows = countByStatus([]);
  private excused = 0;

  /** Each score lists at most `listed` contributors. */
  constructor(
    private readonly operator: string,
    private readonly config: ScoreConfig,
    private readonly asOfMs: number,
    listed?: number,
  ) {
    this.all = new ScoreTally(operator, config, asOfMs, listed);
    this.unexcused = new ScoreTally(operator, config, asOfMs, listed);
  }

  /** How many contributors the score has, listed or not. */
  get contributors(): number {
    return this.all.contributors;
  }

  add(window: JudgedWindow): void {
    const age = this.asOfMs - window.conditionTime * 1000;
    if (!(age >= 0 && age <= this.config.windowMs)) return;
    this.windows[window.status]++;
    if (window.excused) this.excused++;
    const [verdict] = toVerdicts([window]);
    if (!verdict) return;
    this.all.add(verdict);
    if (!window.excused) this.unexcused.add(verdict);
  }

  card(): Scorecard {
    const { operator, excused } = this;
    const windows = { ...this.windows };
    return { operator, score: this.all.score(), adjustedScore: this.unexcused.score(), windows, excused };
  }
}

/** Both scores of an operator, with the counts behind them. */
export function scorecardOf(
  windows: readonly JudgedWindow[],
  operator: string,
  config: ScoreConfig,
  asOfMs: number,
): Scorecard {
  const tally = new ScorecardTally(operator, config, asOfMs);
  const own = windows
    .filter((window) => window.operator === operator)
    .map((window) => ({ window, at: window.conditionTime, id: window.windowId }));
  for (const { window } of own.sort(newestFirst)) tally.add(window);
  return tally.card();
}
