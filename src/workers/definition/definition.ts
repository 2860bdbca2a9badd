import type { SpecInput } from "../../decode/specs/spec-input.js";
import type { ArgBuilder, CallDefinition } from "../../submit/call-definition.js";
import type { Trigger } from "../triggers/kinds.js";
import type { After } from "./after.js";

/** One asset on a SEP-40 oracle. `asset` is a contract id or a symbol such as `BTC`. */
export interface OracleFeed {
  contractId: string;
  asset: string;
}

export interface PriceGuards {
  primary: OracleFeed;
  secondary: OracleFeed;
  staleness: { maxAgeSeconds: number };
  deviation: { maxDivergenceBps: number };
  breaker?: { maxConsecutiveTrips: number };
}

export interface SpendingLimits {
  /** Transactions that may land, and so cost a fee, without settling one window. Default 3. */
  paidAttemptsPerWindow?: number;
  /** Fees for one UTC day of ledger time. Default 500,000,000, which is 50 XLM. */
  dailyFeeStroops?: number;
}

/** A call that anyone could make, and when to make it. It holds nothing secret, so it can be published. */
export interface WorkerDefinition<TArgs = unknown> extends CallDefinition<TArgs> {
  id: string;
  network: string;
  buildArgs: ArgBuilder<TArgs>;
  trigger: Trigger;
  /** Default 12. */
  latencyBoundLedgers?: number;
  /** Default 12. */
  graceLedgers?: number;
  /** Default `fire-once`. */
  catchUp?: "fire-once" | "fire-all";
  /** Contract errors that mean "not yet". Any other refusal also alerts. */
  notDueErrors?: number[];
  /** The target's errors that mean "never". A window that is refused with one is not tried again. */
  giveUpErrors?: number[];
  activeFrom?: number;
  activeUntil?: number;
  guards?: PriceGuards;
  limits?: SpendingLimits;
  /** A worker that goes first: this one waits while that one has a window to fire, or until its call has landed. */
  after?: After;
  /** The target's argument types. Default: the contract's own spec. */
  spec?: SpecInput;
}
