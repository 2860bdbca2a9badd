import { type LedgerHistory, unlessUnreadable } from "../../chain/ledger/history.js";
import type { Notice } from "../../notify/notice.js";
import { hasCooldown, type RevisionRange, targetOf } from "../../workers/definition/revision.js";
import { emptyBook } from "../../workers/windows/empty-book.js";
import type { Timetable } from "../../workers/windows/timetable.js";
import { originOf } from "../../workers/windows/window.js";
import type { StoredCheckpoint, VerdictStore } from "./verdict-store.js";
import type { WindowCheckpoint } from "./verification.js";

export function basisOf(revisions: readonly RevisionRange[]): RevisionRange[] {
  return revisions.map(({ hash, activeFrom, activeUntil }) => ({ hash, activeFrom, activeUntil }));
}

/** Whether a further revision has begun in the stored checkpoint: another replica has heard of an edit first. */
export function isBehind(mine: readonly RevisionRange[], { basis, checkpoint }: StoredCheckpoint): boolean {
  const begun = (basis[mine.length]?.activeFrom ?? Infinity) <= checkpoint.book.through.sequence;
  return begun && mine.every(({ hash }, index) => hash === basis[index]?.hash);
}

/** Tells of the misses that judging again from a ledger discards, if there are any. */
export async function rejudgedNotice(
  store: VerdictStore,
  workerId: string,
  ledger: number,
): Promise<Notice | undefined> {
  let misses = 0;
  let before: string | undefined;
  do {
    const { items, next } = await store.list({ workerId, status: "missed", limit: 500, before });
    misses += items.filter((verdict) => originOf(verdict) >= ledger).length;
    before = next;
  } while (before !== undefined);
  if (misses === 0) return undefined;
  return {
    id: `worker.rejudged:${workerId}:${ledger}`,
    type: "worker.rejudged",
    workerId,
    message: `Worker ${workerId} is judged again from ledger ${ledger}, on newer terms. Misses discarded: ${misses}`,
    data: { ledger, misses },
  };
}

interface RewindContext {
  readonly timetable: Timetable;
  readonly history: LedgerHistory;
  readonly store: VerdictStore;
  readonly signal?: AbortSignal;
}

/** What an `after-last` schedule counted from. It has one window at a time, so the newest that was settled tells. */
async function lastCallBefore(workerId: string, ledger: number, { timetable, history, store, signal }: RewindContext) {
  let before: string | undefined;
  do {
    const { items, next } = await store.list({ workerId, limit: 500, before });
    const { settlement, conditionLedger = 0 } =
      items.find((one) => (one.settlement?.ledger ?? Infinity) < ledger) ?? {};
    const revision = timetable.at(conditionLedger);
    if (settlement && revision) {
      const stamp = await history.stamp(settlement.ledger, signal).catch(unlessUnreadable);
      return stamp && { ...targetOf(revision), ledger: stamp.sequence, closeTime: stamp.closeTime };
    }
    before = next;
  } while (before !== undefined);
  return undefined;
}

/**
 * The checkpoint from which to judge again, when an edit that took effect in `ledger` is heard of only later, as when
 * a subscriber fetches a newer manifest. Windows that opened or were queued before it keep their verdicts and their calls.
 */
export async function rewound(
  checkpoint: WindowCheckpoint,
  ledger: number,
  context: RewindContext,
): Promise<WindowCheckpoint> {
  const { workerId, book, cases, assumedFrom, unfollowed } = checkpoint;
  const empty = await emptyBook(context.history, ledger, context.signal);
  const from = empty.through.sequence + 1;
  const unsettled = book.unsettled.filter((window) => originOf(window) < ledger);
  const waiting = book.waiting?.filter((window) => originOf(window) < ledger);
  const kept = new Set(unsettled.map(({ windowId }) => windowId));
  const settled = await context.store.straddling(workerId, ledger);
  const isForgotten = book.lastCall !== undefined && book.lastCall.ledger >= ledger;
  const needsLastCall = isForgotten && hasCooldown(context.timetable.at(from));
  const lastCall = needsLastCall
    ? await lastCallBefore(workerId, ledger, context)
    : isForgotten
      ? undefined
      : book.lastCall;
  const cooldownUnknown = needsLastCall && !lastCall;
  return {
    workerId,
    book: { ...empty, unsettled, waiting, lastCall, ...(cooldownUnknown && { blind: true }) },
    cases: cases.filter(({ windowId }) => kept.has(windowId)),
    used: settled.flatMap(({ settlement }) => settlement?.txHash ?? []),
    assumedFrom: from > ledger ? from : assumedFrom,
    unfollowed,
  };
}
