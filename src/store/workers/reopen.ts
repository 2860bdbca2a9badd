import type { LedgerStamp } from "../../chain/ledger/views.js";
import { type BookPosition, reopenedAfter } from "../../workers/windows/position.js";
import type { Database } from "../database/database.js";
import { updateWindows, windowFrom, windowsOf } from "./worker-tables.js";

/** The condition ledger of an operator's oldest window that is held for this reason. */
export async function firstHeldFor(database: Database, workerId: string, operator: string, reason: string) {
  const held = windowsOf(database, workerId).selectAll().where("state", "=", "held").where("reason", "=", reason);
  const row = await held.orderBy("condition_ledger").limit(1).executeTakeFirst();
  return row && windowFrom(row).window.operator === operator ? row.condition_ledger : undefined;
}

/** A person who has closed a window has taken that time in hand, so nothing up to it is opened again. */
async function lastClosedByHand(transaction: Database, workerId: string, after: number) {
  const row = await windowsOf(transaction, workerId)
    .selectAll()
    .where("condition_ledger", ">", after)
    .where("state", "=", "settled")
    .where("settlement", "is", null)
    .orderBy("condition_ledger", "desc")
    .executeTakeFirst();
  const { window } = row ? windowFrom(row) : {};
  return window && { sequence: window.conditionLedger, closeTime: window.conditionTime };
}

/**
 * Forgets what became of a worker after a ledger, because its terms there were other than the store had them. The runner
 * then opens those windows on the true terms, and reads every call since. Call it under the worker's lock.
 */
export async function reopen(transaction: Database, workerId: string, position: BookPosition, stamp: LedgerStamp) {
  const after = (await lastClosedByHand(transaction, workerId, stamp.sequence)) ?? stamp;
  const unsettled = { settled_ledger: null, settlement: null, landed: null };
  await updateWindows(transaction, { ...unsettled, state: "lapsed" })
    .where("worker_id", "=", workerId)
    .where("condition_ledger", ">", after.sequence)
    .execute();
  // Their calls are read again, and would otherwise settle a second window.
  await updateWindows(transaction, { ...unsettled, state: "owed", refused_ledger: null })
    .where("worker_id", "=", workerId)
    .where("settled_ledger", ">", after.sequence)
    .execute();
  return { after: after.sequence, position: reopenedAfter(position, after) };
}
