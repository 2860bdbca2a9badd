import type { Occurrence } from "../../decode/occurrence.js";
import type { SpecInput } from "../../decode/specs/load-spec.js";

/** The condition ledger's state. It is the same whenever `buildArgs` runs, so a verifier can rebuild the call. */
export interface ChainState {
  ledgerSequence: number;
  closeTimeUnix: number;
  windowId?: string;
  dueMs?: number;
  event?: Occurrence;
}

/** Pure. Gives the arguments by position or by name. */
export type ArgBuilder<TArgs = unknown> = (state: ChainState) => TArgs;

export interface IntervalSchedule {
  kind: "interval";
  everyMs: number;
  /** Unix milliseconds that the intervals count from. Default 0. */
  startAt?: number;
  timezone: string;
}

export interface CronSchedule {
  kind: "cron";
  expression: string;
  timezone: string;
}

/** Counts from anyone's last successful call, for contracts with a cooldown. */
export interface AfterLastSchedule {
  kind: "after-last";
  everyMs: number;
}

export type Schedule = IntervalSchedule | CronSchedule | AfterLastSchedule;

export interface TimeTrigger {
  kind: "time";
  schedule: Schedule;
}

export interface EventTrigger {
  kind: "event";
  contractId: string;
  /** The event's name. */
  eventTopic: string;
  where?: string;
  /** Types the event, for a contract that does not declare it. Default: the contract's own spec. */
  spec?: SpecInput;
}

export interface ComputationTrigger {
  kind: "computation";
  contractId: string;
  functionName: string;
  args?: readonly unknown[] | Readonly<Record<string, unknown>>;
  /** CEL over `result`. */
  when: string;
  /** How long after a landing the trigger arms again although the condition never turned false. */
  cooldownLedgers?: number;
}

export type Trigger = TimeTrigger | EventTrigger | ComputationTrigger;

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
export interface WorkerDefinition<TArgs = unknown> {
  id: string;
  /** The operator's account, G…. */
  operator: string;
  network: string;
  targetContractId: string;
  functionName: string;
  buildArgs: ArgBuilder<TArgs>;
  trigger: Trigger;
  feeBump?: { sourceAccount: string; maxFeeStroops: number };
  /** Default 12. */
  latencyBoundLedgers?: number;
  /** Default 12. */
  graceLedgers?: number;
  /** Default `fire-once`. */
  catchUp?: "fire-once" | "fire-all";
  /** Contract errors that mean "not yet". Any other refusal also alerts. */
  notDueErrors?: number[];
  activeFrom?: number;
  activeUntil?: number;
  guards?: PriceGuards;
  limits?: SpendingLimits;
  /** The id of a worker that goes first: this one waits while that one has a window to fire. */
  after?: string;
  /** The target's argument types. Default: the contract's own spec. */
  spec?: SpecInput;
}
