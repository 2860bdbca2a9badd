import type { ContractSpec } from "../../watch/decode/specs/spec.js";
import type { ContractRejected } from "../submit/submitter.js";
import { graceEnd, type OwedWindow } from "../windows/window.js";
import type { Worker } from "../worker-schema.js";
import { laneOf } from "./claims.js";
import type { StoredWindow, Tries } from "./worker-store.js";

export const DEFAULT_PAID_ATTEMPTS = 3;
export const DEFAULT_DAILY_FEE_STROOPS = 500_000_000;

/** Pauses between tries, in ledgers. */
const PAUSE = { inGrace: 4, guarded: 12, unlikely: 60, longest: 720 };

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

export interface Setback extends Pick<Tries, "outcome" | "reason"> {
  readonly paid: boolean;
  /** It landed, and ran out of the resources that it had declared. */
  readonly shortfall?: boolean;
  /** Waiting is unlikely to cure it, though a change in the contract's state still may. */
  readonly unlikely?: boolean;
}

/** The tries at a window after one more that did not settle it. */
export function afterSetback(previous: Tries | undefined, setback: Setback, window: OwedWindow, tip: number): Tries {
  const count = (previous?.count ?? 0) + 1;
  const afterGrace = (previous?.afterGrace ?? 0) + (tip >= graceEnd(window) ? 1 : 0);
  // Whoever re-enables a breaker expects the worker to go on, and a look at the guard costs no fee.
  const longest = setback.outcome === "guarded" ? PAUSE.guarded : PAUSE.longest;
  const pause = Math.min(2 ** (count - 1), PAUSE.inGrace * 2 ** afterGrace, longest);
  const shortfalls = (previous?.shortfalls ?? 0) + (setback.shortfall ? 1 : 0);
  return {
    count,
    afterGrace,
    paid: (previous?.paid ?? 0) + (setback.paid ? 1 : 0),
    ...(shortfalls > 0 && { shortfalls }),
    retryAt: tip + Math.max(pause, setback.unlikely ? PAUSE.unlikely : 1),
    outcome: setback.outcome,
    reason: setback.reason,
  };
}

/** The next call of one lane. */
export interface Offer {
  /** The window whose arguments the call takes: the oldest, or under `fire-once` the newest. */
  readonly window: OwedWindow;
  /** Every window that waits in the lane, oldest first. */
  readonly backlog: readonly OwedWindow[];
  readonly tries: Tries | undefined;
  /** Over the whole lane, since under `fire-once` a newer window takes over the call of one that fell short. */
  readonly shortfalls: number;
  readonly state: "ready" | "pausing" | "out-of-attempts";
}

/** What a worker has to fire, oldest first. */
export function offersOf(worker: Worker, windows: readonly StoredWindow[], operator: string, tip: number): Offer[] {
  const lanes = new Map<string, StoredWindow[]>();
  for (const stored of windows) {
    if (stored.state !== "owed") continue;
    const key = laneOf(stored.window);
    const lane = lanes.get(key);
    if (lane) lane.push(stored);
    else lanes.set(key, [stored]);
  }
  return [...lanes.values()].flatMap((lane) => {
    const each = lane[0]?.window.catchUp === "fire-all";
    const lead = each ? lane[0] : lane.at(-1);
    if (!lead) return [];
    const tries = lead.tries[operator];
    // Any call in this lane would be taken for its oldest window, so those behind it lend it their attempts.
    const allowance = (worker.limits?.paidAttemptsPerWindow ?? DEFAULT_PAID_ATTEMPTS) * (each ? lane.length : 1);
    const waiting = (tries?.retryAt ?? 0) > tip || (lead.window.doubted && tip >= lead.window.deadlineLedger);
    const state = (tries?.paid ?? 0) >= allowance ? "out-of-attempts" : waiting ? "pausing" : "ready";
    const shortfalls = lane.reduce((sum, stored) => sum + (stored.tries[operator]?.shortfalls ?? 0), 0);
    return [{ window: lead.window, backlog: lane.map(({ window }) => window), tries, shortfalls, state }];
  });
}
