import type { ContractSpec } from "../../decode/specs/spec.js";
import type { CallResult, ContractRejected } from "../../submit/call-result.js";
import { isLasting } from "../../submit/call-result.js";
import type { Worker } from "../definition/worker-schema.js";
import { graceEnd, type OwedWindow } from "../windows/window.js";
import type { Tries } from "../worker-store.js";

export const DEFAULT_PAID_ATTEMPTS = 3;
export const DEFAULT_DAILY_FEE_STROOPS = 500_000_000;

/** Pauses between tries, in ledgers. */
const PAUSE = { inGrace: 4, free: 12, lasting: 60, longest: 720 };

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

/** Whether a refusal is one of the worker's `giveUpErrors`. Another contract's code of that number means something else. */
export function isFinal(
  { giveUpErrors = [] }: Pick<Worker, "giveUpErrors">,
  { code, raisedBy, untraced }: ContractRejected,
): boolean {
  return giveUpErrors.includes(code) && !raisedBy && !untraced;
}

/** A queue's tries after one more, begun at the ledger `at`, that settled nothing. `newest` is its newest window. */
export function triesAfter(
  previous: Tries | undefined,
  result: CallResult,
  newest: OwedWindow,
  at: number,
  tip = at,
): Tries {
  const paid = result.ledger !== undefined;
  const count = (previous?.count ?? 0) + 1;
  const afterGrace = tip >= graceEnd(newest) ? (previous?.afterGrace ?? 0) + 1 : 0;
  // Whoever refunds an account or re-enables a breaker expects the worker to go on, and a look costs no fee.
  const longest = paid ? PAUSE.longest : PAUSE.free;
  const growing = Math.min(2 ** (count - 1), PAUSE.inGrace * 2 ** afterGrace, longest);
  const pause = afterGrace > 0 && result.status === "contract_rejected" ? PAUSE.free : growing;
  const shortfalls = (previous?.shortfalls ?? 0) + (result.shortfall ? 1 : 0);
  return {
    count,
    afterGrace,
    paid: (previous?.paid ?? 0) + (paid ? 1 : 0),
    ...(shortfalls > 0 && { shortfalls }),
    at,
    notDue: result.notDue,
    earlyAt: result.earlyAt,
    givesUp: result.givesUp,
    // The window is given up after one more ledger, since a stranger's call may be the cause of the refusal.
    retryAt: tip + (result.givesUp ? 1 : Math.max(pause, isLasting(result) ? PAUSE.lasting : 1)),
    // The other statuses end a window or its claim, and are never counted as a try.
    outcome: result.status as Tries["outcome"],
    reason: result.reason ?? "",
  };
}

/** A window's tries once a person has asked for more. The margin that its calls have been found to need is kept. */
export function triesAfresh(tries: Readonly<Record<string, Tries>>): Record<string, Tries> {
  const kept = Object.entries(tries).filter(([, { shortfalls }]) => shortfalls !== undefined);
  const none = { count: 0, afterGrace: 0, paid: 0, retryAt: 0, outcome: "failed" } as const;
  return Object.fromEntries(
    kept.map(([operator, { shortfalls, reason }]) => [operator, { ...none, shortfalls, reason }]),
  );
}

/** A window that has opened in the queue since its last try does not wait for that try's pause. */
export function isPaused(tries: Tries | undefined, newest: Pick<OwedWindow, "conditionLedger">, tip: number): boolean {
  const isWaiting = tries !== undefined && (tries.retryAt > tip || tries.givesUp === true);
  return isWaiting && newest.conditionLedger <= (tries.at ?? Infinity);
}
