import type { LedgerStamp } from "../../chain/ledger/views.js";
import type { Occurrence } from "../../watch/decode/occurrence.js";

/** One occasion on which a worker owes a call. */
export interface Window {
  /** `<worker>:t:<dueMs>`, `<worker>:e:<eventId>` or `<worker>:c:<ledger>`. */
  readonly windowId: string;
  readonly workerId: string;
  readonly conditionLedger: number;
  readonly deadlineLedger: number;
}

/** A window with all that is needed to fire it and to know its call on the chain. Plain JSON. */
export interface OwedWindow extends Window {
  /** The hash of the revision that opened it. */
  readonly revision: string;
  readonly operator: string;
  readonly graceLedgers: number;
  readonly catchUp: "fire-once" | "fire-all";
  /** The condition ledger's close time, in Unix seconds. */
  readonly conditionTime: number;
  readonly dueMs?: number;
  readonly contractId: string;
  readonly functionName: string;
  /** Each argument's ScVal in base64. */
  readonly args: readonly string[];
  /** Why its arguments could not be built. Such a window can be neither fired nor settled. */
  readonly problem?: string;
  /** A ledger that could have settled it was unreadable. */
  readonly doubted?: boolean;
}

/** What opened a window. One with neither `dueMs` nor `event` is a computation's. */
export interface Cause {
  readonly ledger: LedgerStamp;
  readonly dueMs?: number;
  readonly event?: Occurrence;
}

export function windowIdOf(workerId: string, { ledger, dueMs, event }: Cause): string {
  if (event) return `${workerId}:e:${event.id}`;
  return dueMs === undefined ? `${workerId}:c:${ledger.sequence}` : `${workerId}:t:${dueMs}`;
}

export function eventCause(event: Occurrence): Cause {
  return { ledger: { sequence: event.block.number, closeTime: event.block.timestamp }, event };
}

/** The last ledger in which the operator's call still counts, as `late`. */
export function graceEnd(window: OwedWindow): number {
  return window.deadlineLedger + window.graceLedgers;
}
