import type { CallResult } from "../submit/call-result.js";
import type { Settlement } from "../workers/windows/settlement.js";
import type { Window } from "../workers/windows/window.js";
import type { BackstopSubscription } from "./subscription.js";

/** What a backstop reads of a window's verdict. A `WindowVerdict` fits. */
export interface BackstopVerdict {
  readonly status?: string;
  /** Read when there is no `status`. */
  readonly verdict?: string;
  readonly settlement?: Settlement;
}

/** What is kept of a call's result. A program's own submitter may give any `status`. */
export type FallbackResult = Readonly<Pick<CallResult, "reason" | "hash" | "ledger"> & { status: string }>;

export interface Intervention {
  readonly windowId: string;
  readonly workerId: string;
  readonly subscriptionId: string;
  readonly cause: "primary-missed";
  readonly verdict: BackstopVerdict;
  readonly decidedAtLedger: number;
  readonly primaryDeadlineLedger: number;
  readonly graceLedgers: number;
  /** How the backstop's own call went. */
  readonly result: FallbackResult;
}

export type BackstopOutcome = { readonly windowId: string } & (
  | { readonly kind: "waiting" /** It acts in the ledger after this. */; readonly firesAtLedger: number }
  | { readonly kind: "no-intervention"; readonly verdict: BackstopVerdict }
  | { readonly kind: "primary-won" }
  | { readonly kind: "intervened"; readonly intervention: Intervention }
  | { readonly kind: "submission-failed"; readonly error: Error }
);

/** The last ledger in which a subscription leaves a window to its operator. */
export function waitsThrough({ graceLedgers }: BackstopSubscription, { deadlineLedger }: Window): number {
  return deadlineLedger + graceLedgers;
}

export type Decision =
  | Extract<BackstopOutcome, { kind: "waiting" | "no-intervention" }>
  | { readonly kind: "intervene"; readonly intervention: Omit<Intervention, "result"> };

/** Whether to make the call for a window. It is pure. */
export function decide(
  subscription: BackstopSubscription,
  window: Window,
  ledger: number,
  verdict: BackstopVerdict = { status: "unverifiable" },
): Decision {
  const { subscriptionId, graceLedgers } = subscription;
  const { windowId, workerId, deadlineLedger: primaryDeadlineLedger } = window;
  const firesAtLedger = waitsThrough(subscription, window);
  if (ledger <= firesAtLedger) return { kind: "waiting", windowId, firesAtLedger };
  if ((verdict.status ?? verdict.verdict) !== "missed" || verdict.settlement) {
    return { kind: "no-intervention", windowId, verdict };
  }
  const grounds = { cause: "primary-missed", verdict, decidedAtLedger: ledger, primaryDeadlineLedger } as const;
  return { kind: "intervene", intervention: { windowId, workerId, subscriptionId, ...grounds, graceLedgers } };
}
