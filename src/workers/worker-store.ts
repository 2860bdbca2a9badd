import type { LedgerSpan } from "../chain/ledger/history.js";
import type { LedgerStamp } from "../chain/ledger/views.js";
import type { CallResult } from "../submit/call-result.js";
import type { Revision } from "./definition/revision.js";
import type { KeyChanges, StoredKey } from "./items/item-keys.js";
import type { BookPosition } from "./windows/position.js";
import type { Settlement } from "./windows/settlement.js";
import type { OwedWindow } from "./windows/window.js";
import type { BookChange, UsedCall } from "./windows/window-book.js";

/** One operator's tries at one window. A backstop has its own, so a primary's bad luck does not hold it back. */
export interface Tries extends Readonly<Pick<CallResult, "notDue" | "earlyAt" | "givesUp">> {
  readonly count: number;
  readonly afterGrace: number;
  /** Transactions that landed without settling it. */
  readonly paid: number;
  /** Those of them that ran out of the resources that they had declared. Left out when there are none. */
  readonly shortfalls?: number;
  /** The tip at which the last try began. */
  readonly at?: number;
  /** The first tip at which to try again. */
  readonly retryAt: number;
  readonly outcome: Exclude<CallResult["status"], "submitted" | "in_flight" | "unknown">;
  readonly reason: string;
}

/**
 * - `pending`: its event has come, and its due time has not.
 * - `cancelled`: an event of its trigger's `cancelOn` came before its call.
 * - `owed`: to be fired.
 * - `unknown`: it may have been settled, no history tells, and a person must decide.
 * - `held`: its call is not what the worker's present terms give, or it was closed and another window may have its
 *   call. A person must decide.
 * - `released`: a person wants it fired on the present terms, and the runner has yet to build that call.
 * - `dropped`: a person says that it had no call, and is to have none.
 * - `cleared`: the contract wants no call for it.
 * - `unbuildable`: its arguments could not be built.
 * - `lapsed`: a computation's condition turned false or its item left the list before it was fired, it made way for
 *   other items, or a newer manifest withdrew it.
 * - `given-up`: refused with one of `giveUpErrors`, or the step before it will never land. A person can give it back.
 */
export type WindowState =
  | "pending"
  | "cancelled"
  | "owed"
  | "unknown"
  | "held"
  | "released"
  | "settled"
  | "dropped"
  | "cleared"
  | "unbuildable"
  | "lapsed"
  | "given-up";

/** The states of the windows that the runner keeps in mind. */
export const OPEN_STATES: readonly WindowState[] = ["pending", "owed", "unknown", "held", "released"];

/** Not open, though a person may yet have such a window fired. */
export const SHELVED_STATES: readonly WindowState[] = ["unbuildable", "given-up"];

export interface StoredWindow {
  readonly window: OwedWindow;
  readonly state: WindowState;
  readonly queue: string;
  /** By operator. */
  readonly tries: Readonly<Record<string, Tries>>;
  /** The journal's word that its call succeeded, ahead of the book's reading of that ledger. */
  readonly landed?: Settlement;
  /** The call that the book gave it. */
  readonly settlement?: Settlement;
  /** Set while its queue rests: the last ledger, past grace, in which it was refused or read for. None is read after it. */
  readonly refusedLedger?: number;
  /** The ledger of a call that came after it had opened, and that an older window of its queue took. */
  readonly calledLedger?: number;
  /** The revision that was the newest when a person let it through. */
  readonly approved?: string;
}

export interface WorkerRecord {
  readonly workerId: string;
  readonly network: string;
  /** A process on this store runs it, so a published copy must not edit it. */
  readonly owned: boolean;
  readonly revisions: readonly Revision[];
  readonly position: BookPosition;
}

/** A worker as the runner reads it, all as of one version. */
export interface WorkerSnapshot extends WorkerRecord {
  readonly version: number;
  /** The last ledger in which a computation's condition was seen to be false, or its list was acted on. */
  readonly clearedLedger: number;
  /** A window has been closed, or another has taken a call that may be a closed one's. */
  readonly areClosingsDue: boolean;
  /** Rises with every write to the worker or its windows. */
  readonly changes: number;
  /** Those that are open, or else those that have changed since an earlier count of `changes`, in any state. */
  readonly windows: readonly StoredWindow[];
  /** Calls after `position.through` that have already settled a window. */
  readonly used: readonly UsedCall[];
}

export interface SweptWorker extends WorkerRecord {
  /** Every event up to this ledger has its window, whichever triggers the source had. */
  readonly sweptThrough: number;
}

export interface SweepState {
  readonly workers: readonly SweptWorker[];
  /** The last ledger that the network's source has committed, if it has started. */
  readonly cursor: number | undefined;
  /** What the source has left out, oldest first. */
  readonly gaps: readonly LedgerSpan[];
}

/** A window that a person has closed as settled, and that has no call to its name. */
export interface Closing extends Pick<StoredWindow, "window" | "approved"> {
  /** The transaction that made its call, if they named it. */
  readonly tx?: string;
  /** The tip when the runner first saw it closed. */
  readonly ledger: number;
  /** The runner has not seen it closed before. */
  readonly isNew: boolean;
}

/** A `fire-all` window that was settled by a call which is not in the journal. */
export interface Taker extends Pick<StoredWindow, "window" | "queue" | "approved"> {
  readonly settlement: Settlement;
  readonly wasHeld: boolean;
}

export interface ClosingState {
  readonly workerId: string;
  readonly version: number;
  readonly tip: number;
  readonly closed: readonly Closing[];
  readonly takers: readonly Taker[];
}

export interface ClosingChanges {
  /** Each heir gets the taker's call, and the taker is open again. */
  readonly passed: { heir: OwedWindow; taker: Taker }[];
  /** Each window gets the call that was named for it, which no other has. */
  readonly confirmed: { window: OwedWindow; settlement: Settlement; queue: string }[];
  /** Closed windows that a person must decide on again, by reason. */
  readonly held: ReadonlyMap<string, readonly OwedWindow[]>;
}

export interface Mark {
  readonly window: OwedWindow;
  readonly calledLedger: number;
}

export interface Progress {
  readonly position: BookPosition;
  readonly changes: readonly BookChange[];
  readonly marks?: readonly Mark[];
  readonly clearedLedger?: number;
  readonly keys?: KeyChanges;
  /** Whether the reader had this open window in mind. */
  readonly knows: (windowId: string) => boolean;
}

/**
 * Is given the stored worker and the last ledger that it has windows for, while both are locked, and the operators
 * whose daemons are running.
 */
export type Amendment = (
  stored: WorkerRecord | undefined,
  reached: number,
  running: ReadonlySet<string>,
) => Omit<WorkerRecord, "workerId" | "network"> & {
  /** Given if the terms after this ledger have changed, though it has passed. Its windows are then opened afresh. */
  readonly reopenAfter?: LedgerStamp | undefined;
};

export interface WorkerStore {
  workers(network: string): Promise<WorkerRecord[]>;
  /** The operators whose daemons are running on this store, with their key on this network. */
  runningOperators(network: string): Promise<ReadonlySet<string>>;
  /** Writes all or none. */
  amend(network: string, amendments: ReadonlyMap<string, Amendment>): Promise<WorkerRecord[]>;
  /** The network's workers that owe a window, and those whose closings are due. One may be listed for both. */
  busy(network: string): Promise<{ workerId: string; owes: boolean }[]>;
  snapshot(workerId: string, sinceChanges?: number): Promise<WorkerSnapshot | undefined>;
  /** False if the worker has changed since `snapshot` was read. */
  advance(snapshot: WorkerSnapshot, progress: Progress): Promise<boolean>;
  /** What is remembered of the keys of a worker's items. Only `advance` changes it. */
  keys(workerId: string): Promise<StoredKey[]>;
  /** Stores event windows. Call it in the transaction that moves the source's cursor. */
  openWindows(windows: readonly OwedWindow[]): Promise<void>;
  swept(network: string, workerIds: readonly string[]): Promise<SweepState>;
  /** Passes over a worker whose revisions have changed since it was read. */
  markSwept(workers: readonly SweptWorker[], through: number): Promise<void>;
  /** A worker's windows that were settled by calls in one ledger. */
  settledIn(workerId: string, ledger: number): Promise<StoredWindow[]>;
  closings(workerId: string, tip: number): Promise<ClosingState>;
  /** Does nothing if the worker has changed since `found` was read, and its closings then stay due. */
  endClosings(found: ClosingState, changes: ClosingChanges): Promise<void>;

  // Each of these takes windows of one worker.

  /** Takes windows out of the runner's hands, unless they are claimed. */
  setAside(
    windows: readonly OwedWindow[],
    state: "unknown" | "held" | "unbuildable" | "lapsed",
    reason?: string,
  ): Promise<void>;
  /**
   * Ends what is left of a queue, given oldest first, unless it is claimed. With `misplaced`, that window is cleared
   * too, and its call settles the newest instead.
   */
  clear(windows: readonly OwedWindow[], misplaced?: StoredWindow): Promise<void>;
  /**
   * Makes released windows owed or pending, with the calls that a revision gives them. The worker is rewound so that
   * the ledgers since the `unread` ones opened are read again.
   */
  release(windows: readonly OwedWindow[], revision: string, unread?: readonly OwedWindow[]): Promise<void>;
  /** The newest of a worker's shelved windows that an event can cancel, oldest first. */
  shelved(workerId: string, limit: number): Promise<StoredWindow[]>;
  /** Records that a resting window has been refused again. */
  refuse(window: OwedWindow, operator: string, tries: Tries, ledger: number): Promise<void>;
  /** Stops the reading of ledgers for queues' leads after this one, unless they are claimed. */
  rest(windows: readonly OwedWindow[], ledger: number): Promise<void>;
  /** Ends their rest, and rewinds the worker to read the ledgers since their last refusal. */
  rewind(windows: readonly OwedWindow[]): Promise<void>;
  /** Forgets that a window's own call has landed, because that call has settled another window. */
  forgetLanding(window: OwedWindow, landed: Settlement): Promise<void>;
}
