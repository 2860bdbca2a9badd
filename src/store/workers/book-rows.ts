import type { Selectable } from "kysely";
import { breathe } from "../../base/breathe.js";
import type { OwedWindow } from "../../workers/windows/window.js";
import type { BookChange } from "../../workers/windows/window-book.js";
import { OPEN_STATES, SHELVED_STATES } from "../../workers/worker-store.js";
import { type Database, unindexed } from "../database/database.js";
import { insertWindows, setWindows } from "./window-moves.js";
import { inBatches, updateWindows, type WorkerTables, workerTables } from "./worker-tables.js";

const idsOf = (windows: readonly OwedWindow[]) => inBatches(windows.map(({ windowId }) => windowId));

/** Writes the windows that were queued, opened or cancelled in a book. Takes the worker's row as it was locked. */
export async function writeNewWindows(
  transaction: Database,
  worker: Selectable<WorkerTables["workers"]>,
  changes: readonly BookChange[],
): Promise<void> {
  const waiting = new Map<string, OwedWindow>();
  const dated = new Map<string, OwedWindow>();
  for (const change of changes) {
    if (change.kind === "queued") waiting.set(change.window.windowId, change.window);
    const windows = change.kind === "opened" ? [change.window] : change.kind === "cancelled" ? change.windows : [];
    for (const window of windows) {
      waiting.delete(window.windowId);
      dated.set(window.windowId, window);
    }
  }
  // A window gets a new row when it opens, since claims go by the order of rows and the book by that of due times.
  const decided = [];
  for (const batch of idsOf([...dated.values()].filter(({ queuedLedger }) => queuedLedger !== undefined))) {
    const rows = await workerTables(transaction)
      .deleteFrom("windows")
      .where("window_id", "in", batch)
      .where(unindexed("state"), "=", "pending")
      .returning(["window_id", "approved", "resolution"])
      .execute();
    decided.push(...rows.filter(({ resolution }) => resolution !== null));
  }
  await insertWindows(transaction, worker, [...dated.values()]);
  for (const { window_id, ...word } of decided) {
    await updateWindows(transaction, word).where("window_id", "=", window_id).execute();
    await breathe();
  }
  await setWindows(transaction, await insertWindows(transaction, worker, [...waiting.values()]), { state: "pending" });

  for (const batch of idsOf(changes.flatMap((change) => (change.kind === "cancelled" ? change.windows : [])))) {
    await updateWindows(transaction, { state: "cancelled", refused_ledger: null })
      .where("window_id", "in", batch)
      .where(unindexed("state"), "in", [...OPEN_STATES, ...SHELVED_STATES])
      .execute();
  }
}
