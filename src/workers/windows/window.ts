import { placeOf } from "../../chain/ledger/ids.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import type { Occurrence } from "../../decode/occurrence.js";
import { hashOf } from "../definition/revision.js";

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
  /** Of an event's window: its transaction's place in the condition ledger. */
  readonly conditionOrder?: number;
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
  readonly conditionOrder?: number;
}

export function windowIdOf(workerId: string, { ledger, dueMs, event }: Cause): string {
  if (event) return `${workerId}:e:${event.id}`;
  return dueMs === undefined ? `${workerId}:c:${ledger.sequence}` : `${workerId}:t:${dueMs}`;
}

export function eventCause(event: Occurrence): Cause {
  const ledger = { sequence: event.block.number, closeTime: event.block.timestamp };
  return { ledger, event, conditionOrder: placeOf(event.id).transaction };
}

/** The last ledger in which the operator's call still counts, as `late`. */
export function graceEnd(window: OwedWindow): number {
  return window.deadlineLedger + window.graceLedgers;
}

/**
 * Windows that one call could be taken for share a lane, and a lane has one claim at a time. Under `fire-once` that
 * is a worker's whole backlog.
 */
export function laneOf(window: Pick<OwedWindow, "contractId" | "functionName" | "catchUp" | "args">): string {
  const { contractId, functionName, catchUp, args } = window;
  return hashOf([contractId, functionName, catchUp === "fire-all" ? args : null]).slice(0, 32);
}

/** Orders one worker's windows, oldest first. Events' ids are of one length, and sort as the events came. */
export function byAge(a: OwedWindow, b: OwedWindow): number {
  const byId = Number(a.windowId > b.windowId) - Number(a.windowId < b.windowId);
  return a.conditionLedger - b.conditionLedger || (a.dueMs ?? 0) - (b.dueMs ?? 0) || byId;
}
