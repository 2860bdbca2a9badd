import type { LedgerStamp } from "../../chain/ledger/views.js";
import { scheduleOf } from "../../workers/triggers/time.js";
import { type LastCall, reopenedAfter } from "../../workers/windows/position.js";
import { originOf } from "../../workers/windows/window.js";
import type { WorkerRecord } from "../../workers/worker-store.js";
import type { Database } from "../database/database.js";
import { setWindows } from "./window-moves.js";
import { updateWindows, windowFrom, windowsOf, workerTables } from "./worker-tables.js";

/** The condition ledger of an operator's oldest window that is held for this reason. */
export async function firstHeldFor(database: Database, workerId: string, operator: string, reason: string) {
  const held = windowsOf(database, workerId).selectAll().where("state", "=", "held").where("reason", "=", reason);
  const row = await held.orderBy("condition_ledger").limit(1).executeTakeFirst();
  return row && windowFrom(row).window.operator === operator ? row.condition_ledger : undefined;
}

export async function isHeldFor(database: Database, windowId: string, reason: string): Promise<boolean> {
  const rows = workerTables(database).selectFrom("windows").select(["state", "reason"]);
  const row = await rows.where("window_id", "=", windowId).executeTakeFirst();
  return row?.state === "held" && row.reason === reason;
}

/** A person who has closed a window has taken that time in hand, so nothing up to it is opened again. */
export async function lastClosedByHand(transaction: Database, workerId: string, after: number) {
  const row = await windowsOf(transaction, workerId)
    .selectAll()
    .where("condition_ledger", ">", after)
    .where("state", "in", ["settled", "dropped"])
    .where("settlement", "is", null)
    .orderBy("condition_ledger", "desc")
    .executeTakeFirst();
  const { window } = row ? windowFrom(row) : {};
  return window && { sequence: window.conditionLedger, closeTime: window.conditionTime };
}

/** What an `after-last` schedule counted from in a ledger. The due time of its next window tells. */
async function lastCallAt(transaction: Database, { workerId, revisions }: WorkerRecord, ledger: number) {
  const later = windowsOf(transaction, workerId).selectAll().where("condition_ledger", ">", ledger);
  const row = await later.where("state", "!=", "lapsed").orderBy("condition_ledger").limit(1).executeTakeFirst();
  if (!row) return undefined;
  const { contractId, functionName, conditionLedger, dueMs, revision: hash } = windowFrom(row).window;
  const revision = revisions.find((each) => each.hash === hash);
  const schedule = scheduleOf(revision?.trigger);
  // A window in its revision's first ledger was due at once.
  if (schedule?.kind !== "after-last" || dueMs === undefined || conditionLedger === revision?.activeFrom)
    return undefined;
  return { contractId, functionName, ledger, closeTime: (dueMs - schedule.everyMs) / 1000 } satisfies LastCall;
}

/**
 * Forgets what became of a worker after a ledger, because its terms there were other than the store had them. The runner
 * then opens those windows on the true terms, and reads every call since. Call it under the worker's lock.
 */
export async function reopen(transaction: Database, stored: WorkerRecord, stamp: LedgerStamp) {
  const { workerId } = stored;
  const closed = await lastClosedByHand(transaction, workerId, stamp.sequence);
  const after = closed ?? stamp;
  const position = reopenedAfter(stored.position, after);
  // Without a last call, an `after-last` schedule would open a window at once that its operator never had.
  const lastCall =
    position.lastCall ??
    (await lastCallAt(transaction, stored, after.sequence)) ??
    (closed && stored.position.lastCall);
  const unsettled = { settled_ledger: null, settlement: null, landed: null };
  const later = await windowsOf(transaction, workerId)
    .selectAll()
    .where("condition_ledger", ">", after.sequence)
    .execute();
  // A window that was queued by then keeps its terms, and its event is not read again.
  const lapsed = later.map((row) => windowFrom(row).window).filter((window) => originOf(window) > after.sequence);
  await setWindows(transaction, lapsed, { ...unsettled, state: "lapsed" });
  // Their calls are read again, and would otherwise settle a second window.
  await updateWindows(transaction, { ...unsettled, state: "owed", refused_ledger: null })
    .where("worker_id", "=", workerId)
    .where("settled_ledger", ">", after.sequence)
    .execute();
  return { after: after.sequence, position: { ...position, lastCall } };
}
