import { WINDOW_STATUSES, type WindowStatus, type WindowVerdict } from "../verdicts/window-verdict.js";
import { type OperatorScore, type ScoreConfig, scoreOperator, type Verdict } from "./score.js";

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

/** Both scores of an operator, with the counts behind them. */
export function scorecardOf(
  windows: readonly (WindowVerdict & { readonly excused?: unknown })[],
  operator: string,
  config: ScoreConfig,
  asOfMs: number,
): Scorecard {
  const own = windows.filter((window) => {
    const age = asOfMs - window.conditionTime * 1000;
    return window.operator === operator && age >= 0 && age <= config.windowMs;
  });
  const unexcused = own.filter(({ excused }) => !excused);
  return {
    operator,
    score: scoreOperator(toVerdicts(own), operator, config, asOfMs),
    adjustedScore: scoreOperator(toVerdicts(unexcused), operator, config, asOfMs),
    windows: countByStatus(own),
    excused: own.length - unexcused.length,
  };
}
