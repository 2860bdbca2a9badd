import type { SourceProblem, SourceRecord } from "./source-store.js";

type SourceState = "starting" | "live" | "catching-up" | "degraded" | "halted" | "paused" | "stopped";

export interface SourceStatus {
  readonly network: string;
  readonly state: SourceState;
  /** The last ledger that is done. */
  readonly cursor?: number;
  readonly tip?: number;
  /** In ledgers. */
  readonly lag?: number;
  /** The replica that reads this network. */
  readonly holder?: string;
  readonly problem?: SourceProblem;
  /** How many gaps have been recorded, ever. */
  readonly gaps: number;
}

const LIVE_LAG = 10;

export function statusOf(record: SourceRecord): SourceStatus {
  const { network, cursor, tip = cursor, lease, problem, gaps } = record;
  const lag = Math.max(0, tip - cursor);
  const running = problem?.severity ?? (lag > LIVE_LAG ? "catching-up" : "live");
  const state = record.paused ? "paused" : lease ? running : "stopped";
  return { network, state, cursor, tip, lag, holder: lease?.holder, problem, gaps };
}
