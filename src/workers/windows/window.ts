import type { LedgerStamp } from "../../chain/ledger/views.js";
import type { Revision } from "../definition/revision.js";
import { hashOf } from "../definition/revision.js";
import type { CancelTerms } from "../triggers/deferral.js";
import type { Trigger } from "../triggers/kinds.js";
import { kindOf } from "../triggers/kinds.js";
import type { Cause } from "../triggers/trigger-kind.js";

/** One occasion on which a worker owes a call. */
export interface Window {
  /** `<worker>:t:<dueMs>`, `<worker>:e:<eventId>` or `<worker>:c:<ledger>`. */
  readonly windowId: string;
  readonly workerId: string;
  readonly conditionLedger: number;
  readonly deadlineLedger: number;
  /** Under a trigger with a delay or a cancellation: the ledger of its event. */
  readonly queuedLedger?: number;
}

/** A window with all that is needed to fire it and to know its call on the chain. Plain JSON. */
export interface OwedWindow extends Window, CancelTerms {
  /** The kind of trigger that opened it. */
  readonly kind: Trigger["kind"];
  /** The hash of the revision that opened it. */
  readonly revision: string;
  readonly operator: string;
  readonly graceLedgers: number;
  readonly catchUp: "fire-once" | "fire-all";
  /** The condition ledger's close time, in Unix seconds. */
  readonly conditionTime: number;
  readonly dueMs?: number;
  /** Of an event's window: its transaction's place in the condition ledger, or -1 if that came in an earlier one. */
  readonly conditionOrder?: number;
  readonly contractId: string;
  readonly functionName: string;
  /** Each argument's ScVal in base64. */
  readonly args: readonly string[];
  /** Why its arguments could not be built. Such a window can be neither fired nor settled. */
  readonly problem?: string;
  /** A ledger that could have settled or cancelled it was unreadable. */
  readonly doubted?: boolean;
  /** Its schedule came due among unreadable ledgers. `perhaps` if its revision began or ended there too, near that time. */
  readonly dueInGap?: "surely" | "perhaps";
  /** It was unbuildable, so a cancellation may lie in ledgers that had been read before its release. */
  readonly requeued?: boolean;
}

export function windowIdOf(workerId: string, trigger: Pick<Trigger, "kind">, cause: Cause): string {
  return `${workerId}:${kindOf(trigger).windowKey(cause)}`;
}

/** The ledger whose revision a window belongs to. A delayed window keeps the terms that its event came under. */
export function originOf({ queuedLedger, conditionLedger }: Pick<Window, "queuedLedger" | "conditionLedger">): number {
  return queuedLedger ?? conditionLedger;
}

/** Whether a window's time has yet to come. Until it does, it has its event's ledger as condition ledger. */
export function isWaiting({ queuedLedger, dueMs = 0, conditionTime }: OwedWindow): boolean {
  return queuedLedger !== undefined && dueMs > conditionTime * 1000;
}

/** A window that has waited, with the ledger in which its wait ended as condition ledger. */
export function movedTo(window: OwedWindow, { sequence, closeTime }: LedgerStamp): OwedWindow {
  if (sequence === window.conditionLedger) return window;
  const deadlineLedger = sequence + window.deadlineLedger - window.conditionLedger;
  return { ...window, conditionLedger: sequence, deadlineLedger, conditionTime: closeTime, conditionOrder: -1 };
}

/** The last ledger in which the operator's call still counts, as `late`. */
export function graceEnd(window: OwedWindow): number {
  return window.deadlineLedger + window.graceLedgers;
}

/**
 * Windows that one call could be taken for wait in one queue, which has one claim at a time. Under `fire-all` they are
 * the windows with the same arguments, and under `fire-once` all that call the same function.
 */
export function queueOf(window: Pick<OwedWindow, "contractId" | "functionName" | "catchUp" | "args">): string {
  const { contractId, functionName, catchUp, args } = window;
  return hashOf([contractId, functionName, catchUp === "fire-all" ? args : null]).slice(0, 32);
}

/** Orders one worker's windows, oldest first. Events' ids are of one length, and sort as the events came. */
export function byAge(a: OwedWindow, b: OwedWindow): number {
  const byId = Number(a.windowId > b.windowId) - Number(a.windowId < b.windowId);
  return a.conditionLedger - b.conditionLedger || (a.dueMs ?? 0) - (b.dueMs ?? 0) || byId;
}

/** Whether the revision that opened a window had ended by its ledger, which the opener had not heard. */
export function isWithdrawn(window: OwedWindow, revisions: readonly Revision[]): boolean {
  return (revisions.find(({ hash }) => hash === window.revision)?.activeUntil ?? Infinity) < originOf(window);
}

/** Part of the chain cannot be read, and either the window may not be owed or it is too late to fire without it. */
export function inDoubt({ doubted = false, deadlineLedger, cancelKey, dueInGap }: OwedWindow, tip: number): boolean {
  return doubted && (tip >= deadlineLedger || cancelKey !== undefined || dueInGap === "perhaps");
}
