import { messageOf, SiderealError } from "../base/errors.js";
import type { ResolvedFee } from "./fees/fees.js";

/** How one try at a call ended. The submitter, the runner, the store, the metrics and a backstop all use this type. */
export interface CallResult {
  /**
   * A submitter gives the first three. The runner adds the others:
   * - `guarded`, `over_budget`: it held the call back.
   * - `in_flight`: the transaction may still land. Whichever process learns its fate reports again.
   * - `unknown`: no history tells what became of the transaction.
   */
  status: "submitted" | "contract_rejected" | "failed" | "guarded" | "over_budget" | "in_flight" | "unknown";
  reason?: string;
  hash?: string;
  /** Set if a transaction landed, and so cost a fee, whether it succeeded or not. */
  ledger?: number;
  /** What it cost after refunds, in stroops. */
  feeCharged?: number;
  /** The contract's error code. */
  code?: number;
  /** Never true while anything that was signed can still land. */
  retryable?: boolean;
  /** The fault is the channel's that it was to be sent from, and another may work. */
  unusableChannel?: true;
  /** It landed, and ran out of the resources that it had declared. */
  shortfall?: true;
  /** The contract answered with one of the worker's `notDueErrors`. */
  notDue?: true;
  /** The target itself answered with one of the worker's `giveUpErrors`. */
  givesUp?: true;
  /** The tip's close time, if the contract's answer was that, or sounded like it. */
  earlyAt?: number;
}

export interface Submitted extends CallResult {
  status: "submitted";
  hash: string;
  ledger: number;
  /** `totalStroops` is the signed envelope's fee. */
  fee: ResolvedFee;
}

export interface ContractRejected extends CallResult {
  status: "contract_rejected";
  reason: string;
  code: number;
  /** The code's name in the contract's spec. */
  name?: string;
  /** Set when the code is that of another contract, which the target called. */
  raisedBy?: string;
  /** The node's diagnostic events do not say which contract raised it. */
  untraced?: true;
}

export interface SubmitFailed extends CallResult {
  status: "failed";
  reason: string;
  retryable: boolean;
  /** A value was missing, which is believed only if it is missing in a later ledger too. The node itself works. */
  unconfirmed?: true;
}

export type SubmitOutcome = Submitted | ContractRejected | SubmitFailed;

export function failure(reason: string, retryable: boolean, hash?: string): SubmitFailed {
  return { status: "failed", reason, retryable, ...(hash === undefined ? {} : { hash }) };
}

/** For an error met while nothing is in flight. */
export function failureFrom(error: unknown, signal?: AbortSignal): SubmitFailed {
  if (signal?.aborted) return failure("Stopped before anything was sent", true);
  return failure(messageOf(error), error instanceof SiderealError && error.retryable);
}

/** Waiting is unlikely to cure such a failure, though a change in the contract's state still may. */
export function isLasting({ status, retryable, hash, unusableChannel }: CallResult): boolean {
  return status === "failed" && retryable === false && hash === undefined && !unusableChannel;
}
