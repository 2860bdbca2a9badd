import type { CallTarget } from "../../chain/ledger/calls/call-finder.js";
import type { ContractCall, LedgerStamp } from "../../chain/ledger/views.js";
import type { Revision } from "../definition/revision.js";
import { revisionAt } from "../definition/revision.js";
import { firstLedgerOf } from "./settlement.js";
import { isWaiting, type OwedWindow } from "./window.js";

export type LastCall = CallTarget & Pick<ContractCall, "ledger" | "closeTime">;

/** How far a worker's windows are known. Plain JSON. */
export interface BookPosition {
  /** Every window and settlement up to this ledger is accounted for. */
  readonly through: LedgerStamp;
  /** `through` was unreadable, and has the close time of the last ledger that was not. */
  readonly blind?: boolean;
  /** While `blind`: the ledger that has that close time. */
  readonly lastSeen?: number;
  /** Set when `through` was rewound to read calls again: windows up to this ledger are open already. */
  readonly openedThrough?: number;
  /** The last call that settled a window: what `after-last` counts from. */
  readonly lastCall?: LastCall;
}

/** The position from which calls after a ledger are read again, with no window opened twice. */
export function rewoundTo(position: BookPosition, sequence: number): BookPosition {
  const { through, lastSeen = through.sequence, lastCall, openedThrough = 0 } = position;
  if (through.sequence <= sequence) return position;
  if (sequence > lastSeen) return { ...position, through: { ...through, sequence } };
  // The close time only says from when to look for due times, so the later one serves.
  return {
    through: { sequence, closeTime: through.closeTime },
    lastCall,
    openedThrough: Math.max(lastSeen, openedThrough),
  };
}

/** The position from which every ledger is read again that could settle or cancel a window. */
export function rewoundFor(position: BookPosition, window: OwedWindow): BookPosition {
  const rewound = rewoundTo(position, window.conditionLedger - 1);
  if (window.queuedLedger === undefined) return rewound;
  // An earlier close time lets a due time after its event be found.
  const closeTime = Math.min(window.conditionTime, rewound.through.closeTime);
  return { ...rewound, through: { ...rewound.through, closeTime } };
}

/** Whether a window may have been called or cancelled, unseen, while it was set aside. */
export function hasUnreadLedgers(window: OwedWindow, through: LedgerStamp): boolean {
  return window.problem !== undefined || !isWaiting(window) || (window.dueMs ?? 0) <= through.closeTime * 1000;
}

/** The position from which the windows after a ledger are opened afresh. */
export function reopenedAfter(position: BookPosition, after: LedgerStamp) {
  const { through, blind, lastSeen, lastCall, openedThrough } = position;
  const kept = { lastCall: lastCall && lastCall.ledger <= after.sequence ? lastCall : undefined };
  if (through.sequence > after.sequence) return { ...kept, through: after };
  return { ...kept, through, blind, lastSeen, openedThrough: openedThrough && Math.min(openedThrough, after.sequence) };
}

/**
 * Where reading carries on from once the source has stored an event's window. A worker that has read past the event is
 * rewound to it. One that owes nothing skips ahead to it, unless another revision lies in between.
 */
export function positionWith(
  window: OwedWindow,
  { position, revisions }: { position: BookPosition; revisions: readonly Revision[] },
  owesNothing: boolean,
): BookPosition {
  const through = { sequence: firstLedgerOf(window) - 1, closeTime: window.conditionTime };
  const read = position.through.sequence;
  if (through.sequence <= read) return rewoundTo(position, through.sequence);
  const maySkip = owesNothing && revisionAt(revisions, read + 1)?.hash === window.revision;
  return maySkip ? { through, lastCall: position.lastCall, openedThrough: position.openedThrough } : position;
}
