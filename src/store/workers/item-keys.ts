import { breathe } from "../../base/breathe.js";
import type { KeyChanges, Outcome, StoredKey } from "../../workers/items/item-keys.js";
import { OPEN_STATES, type WindowState } from "../../workers/worker-store.js";
import { type Database, unindexed } from "../database/database.js";
import { claimsOf, inBatches, updateWindows, workerTables } from "./worker-tables.js";

const LEFT = "Its item left the list";
/** Stored, and read back to tell the two apart, so it never changes. */
const MADE_WAY = "It made way for other items";

function kindOfEnd(state: WindowState, reason: string | null): Outcome["kind"] {
  if (state === "lapsed") return reason === MADE_WAY ? "made-way" : "lapsed";
  return OPEN_STATES.includes(state) ? "open" : "ended";
}

export async function readKeys(database: Database, workerId: string): Promise<StoredKey[]> {
  const rows = await workerTables(database)
    .selectFrom("item_keys")
    .leftJoin("windows", "windows.window_id", "item_keys.window_id")
    .select(["item_keys.body", "windows.state", "windows.settled_ledger", "windows.reason"])
    .where("item_keys.worker_id", "=", workerId)
    .execute();
  return rows.map(({ body, state, settled_ledger, reason }) => ({
    record: JSON.parse(body),
    ...(state && { outcome: { kind: kindOfEnd(state, reason), settledLedger: settled_ledger ?? undefined } }),
  }));
}

/** A claim alone does not keep a window: the journal refuses a call for one that is no longer owed. */
async function lapse(transaction: Database, workerId: string, windowIds: readonly string[], reason: string) {
  const signed = claimsOf(transaction, workerId).select("window_id").where("submission", "is not", null);
  for (const batch of inBatches(windowIds)) {
    await updateWindows(transaction, { state: "lapsed", reason })
      .where("window_id", "in", batch)
      .where(unindexed("state"), "=", "owed")
      .where("landed", "is", null)
      .where("window_id", "not in", signed)
      .execute();
  }
}

/** Call it under the worker's lock. A key that is both dropped and put is kept, as it was put last. */
export async function changeKeys(transaction: Database, workerId: string, changes: KeyChanges): Promise<void> {
  const query = workerTables(transaction);
  await lapse(transaction, workerId, changes.left, LEFT);
  await lapse(transaction, workerId, changes.makeWay, MADE_WAY);
  const put = new Map(changes.put.map((record) => [record.key, record]));
  for (const batch of inBatches([...changes.drop, ...put.keys()])) {
    await query.deleteFrom("item_keys").where("worker_id", "=", workerId).where("item_key", "in", batch).execute();
    await breathe();
  }
  for (const batch of inBatches(put.values())) {
    const rows = batch.map((record) => ({
      worker_id: workerId,
      item_key: record.key,
      window_id: record.endedLedger === undefined ? record.windowId : null,
      body: JSON.stringify(record),
    }));
    await query.insertInto("item_keys").values(rows).execute();
    await breathe();
  }
}
