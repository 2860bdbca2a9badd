import type { z } from "zod";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import type { Value } from "../../chain/xdr/value.js";
import type { Occurrence } from "../../decode/occurrence.js";
import type { Shape, Spec } from "../../decode/specs/spec.js";
import type { Subscription } from "../../decode/subscription.js";
import type { Deferral } from "./deferral.js";

/** What a read-only call gave, for a window's arguments. */
export interface ViewValues {
  readonly result?: Value;
  readonly item?: Value;
}

/** What opened a window. */
export interface Cause {
  /** The condition ledger. */
  readonly ledger: LedgerStamp;
  readonly dueMs?: number;
  readonly event?: Occurrence;
  /** The place of the event's transaction in the condition ledger. */
  readonly conditionOrder?: number;
  readonly read?: ViewValues;
  /** The key of an item, as it is written in a window's id. */
  readonly key?: string;
}

/** What a schedule may count from. */
export interface Past {
  /** Windows have been opened up to this ledger. */
  readonly through: LedgerStamp;
  /** The close time of the last call that settled a window, or `awaited` while a window waits for the next. */
  lastCallTime(): number | "awaited" | undefined;
}

export interface CheckContext {
  readonly networkPassphrase: string;
  readonly tip: LedgerStamp;
  specOf(contractId: string): Promise<Spec>;
}

export interface PollInput {
  readonly client: SorobanRpcClient;
  readonly operator: string;
  /** Every call up to this ledger has been read. */
  readonly ledger: LedgerStamp;
  readonly lastCallLedger: number | undefined;
  /** The ledger of the newest simulation that has been acted on. An older one must not be believed. */
  readonly clearedLedger: number;
  readonly hasUnsettled: boolean;
  readonly signal: AbortSignal | undefined;
}

/** One reading of a list whose items each open a window. */
export interface Listing {
  readonly seenInLedger: number;
  readonly result: Value;
  /** The items that want a call, by key, in the list's order. */
  readonly items: ReadonlyMap<string, Value>;
  /** The keys of items that could not be tested. They want no call, and are not absent either. */
  readonly unreadable: ReadonlySet<string>;
  /** What was wrong with the first item that was passed over. */
  readonly problem?: string;
  readonly maxItems: number;
  readonly cooldownLedgers: number;
}

export interface Polled {
  /** While the condition is false nothing is fired, and the windows that it opened lapse. */
  readonly holds: boolean;
  readonly causes: readonly Cause[];
  /** Set when the condition is first seen to be false after a call. */
  readonly clearedLedger?: number;
  /** Given in place of causes. Which of its items open a window depends on what the store has of their keys. */
  readonly listing?: Listing;
}

export type Poll = (input: PollInput) => Promise<Polled>;

/**
 * All that the runner, the verifier and the checks know of one kind of trigger. A kind opens windows in one of three
 * ways, which also says when its workers wake: by the clock (`nextDue` and `dueIn`), on events (`subscription`), or by
 * reading a contract in every ledger (`poller`).
 */
export interface TriggerKind<Trigger> {
  readonly schema: z.ZodType;
  /** What the expressions in `args` can read, besides the ledger and the window's id. */
  readonly variables: Readonly<Record<string, Shape>>;
  /** Whether an outsider can find its windows in the ledgers. If not, they can be neither judged nor backstopped. */
  readonly verifiable: boolean;
  /** Whether a worker makes one call at a time, in the order of its windows. */
  readonly serial: boolean;
  /** Why a config must choose `catchUp`, if it must. */
  readonly needsCatchUp?: string;
  /** Whether each window gets a call of its own under either `catchUp`, so that none has to be chosen. */
  readonly ignoresCatchUp?: boolean;
  /** The entry that stands in for this one, for a trigger whose settings change how it behaves. */
  variant?(trigger: Partial<Trigger>): TriggerKind<Trigger> | undefined;
  /** The exact shapes of those `variables` that only a contract's spec can tell. */
  shapes?(trigger: Trigger, specOf: CheckContext["specOf"]): Promise<Record<string, Shape>>;

  /** What follows the worker's id in a window's. It is stored and published, so it never changes. */
  windowKey(cause: Cause): string;
  /** A call in the condition ledger itself counts for the window only if its transaction comes after this place. */
  countsAfter(window: Pick<Cause, "conditionOrder">): number;
  /** Whether no window opens while another is unsettled. */
  oneAtATime?(trigger: Trigger): boolean;
  /** Equal for triggers that come due together, or may. Channels are planned by it. */
  crowdKey(trigger: Trigger): string;

  /**
   * Checks the trigger against its contract, and gives it with its types filled in. Spelling is checked only if
   * `isOwn`, since another operator's worker is verified on the terms that it really has.
   */
  check?(trigger: Trigger, context: CheckContext, isOwn: boolean): Promise<Trigger>;
  /** What is likely to be a mistake in a checked trigger. */
  warning?(trigger: Trigger, context: CheckContext): Promise<string | undefined>;
  /** The cause of the next window, were it to open in this ledger. Without this, arguments cannot be tried in advance. */
  sample?(trigger: Trigger, ledger: LedgerStamp): Cause;

  /** When it next comes due, in Unix milliseconds; 0 for at once. */
  nextDue?(trigger: Trigger, past: Past): number | undefined;
  /** The due times whose condition ledger is this one. No ledger since `past.through` may have had any. */
  dueIn?(trigger: Trigger, ledger: LedgerStamp, past: Past): number[];
  /** What the decoder must look for. Each match opens a window. */
  subscription?(trigger: Trigger): Promise<Omit<Subscription, "id">>;
  /** Whether an event's window may wait for its time, or be cancelled. If so, `deferral` says how. */
  defers?(trigger: Trigger): boolean;
  deferral?(trigger: Trigger): Promise<Deferral>;
  poller?(trigger: Trigger, specOf: CheckContext["specOf"]): Promise<Poll>;
}
