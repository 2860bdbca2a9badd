import type { ContractSpec } from "../../decode/specs/spec.js";
import type { ContractRejected } from "../../submit/submitter.js";
import type { Worker } from "../definition/worker-schema.js";
import { graceEnd, type OwedWindow } from "../windows/window.js";
import type { Tries } from "../worker-store.js";

export const DEFAULT_PAID_ATTEMPTS = 3;
export const DEFAULT_DAILY_FEE_STROOPS = 500_000_000;

/** Pauses between tries, in ledgers. */
const PAUSE = { inGrace: 4, free: 12, unlikely: 60, longest: 720 };

/**
 * Whether a refusal is one of the worker's `notDueErrors`. A target may pass on the "not yet" of a contract that it
 * calls, but if it declares the same number itself, the worker's list means that one.
 */
export function isNotDue(
  { notDueErrors = [] }: Pick<Worker, "notDueErrors">,
  { code, raisedBy }: ContractRejected,
  target: ContractSpec | undefined,
): boolean {
  return notDueErrors.includes(code) && (!raisedBy || target?.errors.has(code) === false);
}

export interface Setback extends Pick<Tries, "outcome" | "reason" | "notDue" | "earlyAt"> {
  readonly paid: boolean;
  /** It landed, and ran out of the resources that it had declared. */
  readonly shortfall?: boolean;
  /** Waiting is unlikely to cure it, though a change in the contract's state still may. */
  readonly unlikely?: boolean;
}

/** A lane's tries after one more, begun at the ledger `at`, that settled nothing. `newest` is its newest window. */
export function afterSetback(
  previous: Tries | undefined,
  setback: Setback,
  newest: OwedWindow,
  at: number,
  tip = at,
): Tries {
  const count = (previous?.count ?? 0) + 1;
  const afterGrace = tip >= graceEnd(newest) ? (previous?.afterGrace ?? 0) + 1 : 0;
  // Whoever refunds an account or re-enables a breaker expects the worker to go on, and a look costs no fee.
  const longest = setback.paid ? PAUSE.longest : PAUSE.free;
  const growing = Math.min(2 ** (count - 1), PAUSE.inGrace * 2 ** afterGrace, longest);
  const pause = afterGrace > 0 && setback.outcome === "contract_rejected" ? PAUSE.free : growing;
  const shortfalls = (previous?.shortfalls ?? 0) + (setback.shortfall ? 1 : 0);
  return {
    count,
    afterGrace,
    paid: (previous?.paid ?? 0) + (setback.paid ? 1 : 0),
    ...(shortfalls > 0 && { shortfalls }),
    at,
    notDue: setback.notDue,
    earlyAt: setback.earlyAt,
    retryAt: tip + Math.max(pause, setback.unlikely ? PAUSE.unlikely : 1),
    outcome: setback.outcome,
    reason: setback.reason,
  };
}

/** A window that has opened in the lane since its last try does not wait for that try's pause. */
export function isPaused(tries: Tries | undefined, newest: Pick<OwedWindow, "conditionLedger">, tip: number): boolean {
  return tries !== undefined && tries.retryAt > tip && newest.conditionLedger <= (tries.at ?? Infinity);
}
