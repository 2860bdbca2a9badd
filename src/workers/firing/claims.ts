import type { FinalFate, SignedAttempt } from "../../submit/submitter.js";
import type { OwedWindow } from "../windows/window.js";
import type { StoredWindow, Tries } from "../worker-store.js";

/** The right to send one window's call from one source account, which nobody else uses meanwhile. */
export interface Claim {
  /** Never reused, so a holder that was taken over cannot write. */
  readonly id: number;
  readonly network: string;
  readonly window: OwedWindow;
  readonly operator: string;
  readonly sourceAccount: string;
  readonly subscriptionId?: string;
  /** The worker's newest revision when its holder found the call to be wanted. After an edit it may not sign. */
  readonly reviewedUnder?: string;
}

export interface LiveClaim extends Claim {
  readonly leaseEnded: boolean;
  /** False once someone else has settled its window. */
  readonly owed: boolean;
  /** The journalled envelopes of its current sequence. With none it is held; with any, in flight. */
  readonly attempts: readonly SignedAttempt[];
}

export interface ClaimRequest extends Omit<Claim, "id" | "sourceAccount"> {
  /** Tried in this order. */
  readonly sourceAccounts: readonly string[];
  readonly tip: number;
  /** The newest window of the queue. Default: `window`. */
  readonly newest?: OwedWindow;
  /** The worker may have only one claim, whatever the queue, so that its calls land in order. */
  readonly serial: boolean;
  readonly leaseMs: number;
}

export type ClaimResult =
  /** `minLedger` is the last in which the worker or the account had a transaction. */
  | { readonly kind: "won"; readonly claim: Claim; readonly minLedger: number }
  /** Someone holds it, it is no longer owed, or the chain must be read further first. */
  | { readonly kind: "lost" }
  | { readonly kind: "no-account" };

export interface Spending {
  /** Days since 1970, by ledger time. */
  readonly day: number;
  readonly budgetStroops: number;
  readonly leaseMs: number;
}

/** Gives the window's tries after one more, and the ledger of the refusal from which its queue rests, if it does. */
export type Retry = (previous: Tries | undefined) => { tries: Tries; refusedLedger?: number };

export type JournalAnswer = "journalled" | "lost" | "over-budget" | "stopped";

/** How a person has stopped a worker. */
export type Stop = "paused" | "ended";

/** What the store has of the worker that goes first, as it bears on one window of the worker that follows. */
export interface StepOneFacts {
  /** The first worker's window of the same cause; or else its newest up to step two's ledger; or else its very first. */
  readonly windows: readonly StoredWindow[];
  readonly hasSameCause: boolean;
  /** The first worker's windows are stored at least up to this ledger, but for those of events. */
  readonly readThrough: number;
  /** The last ledger whose events have their windows. Infinity if no event opens one. */
  readonly eventsThrough: number;
  /** The last ledger of its terms. */
  readonly activeUntil: number;
}

export interface ClaimStore {
  /** By worker. Nothing is claimed or journalled for these. */
  stopped(): Promise<Map<string, Stop>>;
  /** What the store has of the step that must land before a window is fired. */
  stepOne(leaderId: string, window: OwedWindow): Promise<StepOneFacts | undefined>;
  /** Ends the tries of one worker's windows, unless they are claimed. No call up to `readThrough` has settled them. */
  giveUp(windows: readonly OwedWindow[], reason: string, readThrough: number): Promise<void>;
  claim(request: ClaimRequest): Promise<ClaimResult>;
  /** Records an envelope before it is sent, and renews the lease. Only `journalled` permits the send. */
  journal(claim: Claim, attempt: SignedAttempt, spending: Spending): Promise<JournalAnswer>;
  live(network: string): Promise<LiveClaim[]>;
  /** Ends the holder's lease, and gives the claim as it stands; undefined if it has already ended. */
  relinquish(claim: Claim): Promise<LiveClaim | undefined>;
  /**
   * Frees the claim and its account. Does nothing, and gives false, if the journal has grown since `claim` was read,
   * if a held claim's lease still runs, or if the claim has already ended.
   */
  finish(claim: LiveClaim, fate: FinalFate, retry?: Retry): Promise<boolean>;
  /** Hears of each claim that is finished through this object, until the signal aborts. */
  onFinished(listener: () => void, signal: AbortSignal): void;
}
