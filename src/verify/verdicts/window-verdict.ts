import { hashOf } from "../../workers/definition/revision.js";
import type { Settlement } from "../../workers/windows/settlement.js";
import type { OwedWindow, Window } from "../../workers/windows/window.js";

export const WINDOW_STATUSES = ["fired", "late", "not-due", "missed", "pending", "unverifiable"] as const;

export type WindowStatus = (typeof WINDOW_STATUSES)[number];

export const VERDICT_REASONS = [
  "settled-by-other",
  "coalesced",
  "cancelled",
  "grace-ended",
  "gap",
  "indirect",
  "arguments",
  "computation",
] as const;

export type VerdictReason = (typeof VERDICT_REASONS)[number];

/** Whether a worker fired on time for one window. Plain JSON, and a function of its revisions and the ledgers alone. */
export interface WindowVerdict extends Window {
  readonly operator: string;
  /** The hash of the revision that opened the window. */
  readonly revision: string;
  /** The condition ledger's close time, in Unix seconds. */
  readonly conditionTime: number;
  /** Never changes once it is other than `pending`. */
  readonly status: WindowStatus;
  readonly reason?: VerdictReason;
  /** From the condition ledger to the operator's call. */
  readonly latencyLedgers?: number;
  /** From the close of the ledger after the condition ledger, the first in which the call could have landed. */
  readonly latencyMs?: number;
  /** Written once. For a missed window that may be long after the status. */
  readonly settlement?: Settlement;
  /** The event that decided it, if its reason is `cancelled`. */
  readonly cancellation?: Pick<Settlement, "ledger" | "txHash">;
}

export type Ruling = Pick<
  WindowVerdict,
  "status" | "reason" | "latencyLedgers" | "latencyMs" | "settlement" | "cancellation"
>;

export function verdictFor(window: OwedWindow, ruling: Ruling): WindowVerdict {
  const { windowId, workerId, conditionLedger, deadlineLedger, conditionTime, operator, revision, queuedLedger } =
    window;
  const queued = queuedLedger !== undefined && { queuedLedger };
  return {
    windowId,
    workerId,
    conditionLedger,
    deadlineLedger,
    ...queued,
    conditionTime,
    operator,
    revision,
    ...ruling,
  };
}

function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

/**
 * Joins the verdicts of consecutive pieces of a range, given oldest piece first. The last word on each window stands.
 * The result is ordered by worker, condition ledger and window id.
 *
 * @example
 * const whole = mergeVerdicts([...first.verdicts, ...second.verdicts]);
 */
export function mergeVerdicts(verdicts: Iterable<WindowVerdict>): WindowVerdict[] {
  const latest = new Map<string, WindowVerdict>();
  for (const verdict of verdicts) latest.set(verdict.windowId, verdict);
  return [...latest.values()].sort(
    (a, b) =>
      compareText(a.workerId, b.workerId) ||
      a.conditionLedger - b.conditionLedger ||
      compareText(a.windowId, b.windowId),
  );
}

/**
 * SHA-256 of the merged verdicts, as a JSON array with sorted keys and no white space. What a store adds to a verdict,
 * `network` and `excused`, is left out, and so are the `basis` and `coverage` that `sidereal verify` prints beside it.
 *
 * @example
 * fingerprintVerdicts(mine) === fingerprintVerdicts(theirs);
 */
export function fingerprintVerdicts(verdicts: Iterable<WindowVerdict>): string {
  const added = { network: undefined, excused: undefined, basis: undefined, coverage: undefined };
  return hashOf(mergeVerdicts(verdicts).map((verdict) => ({ ...verdict, ...added })));
}
