// A call does not say which of several windows with the same arguments it was made for. Say that four are held, one is
// paid by hand and closed as settled, and three are released. Reading back, the runner gives that payment to a released
// window, and would make two calls. So the payment is passed on to the closed window, and the other is owed again.

import type { Selectable } from "kysely";
import { isOneAtATime } from "../../workers/definition/revision.js";
import { rewoundTo } from "../../workers/windows/position.js";
import { PresentTerms } from "../../workers/windows/present-terms.js";
import type { Resolution } from "../../workers/windows/resolution.js";
import { callKey, firstLedgerOf } from "../../workers/windows/settlement.js";
import { Timetable } from "../../workers/windows/timetable.js";
import type { BookChange } from "../../workers/windows/window-book.js";
import type { StoredWindow } from "../../workers/worker-store.js";
import { type Database, unindexed } from "../database/database.js";
import { settledBy, setWindows } from "./window-moves.js";
import {
  inBatches,
  lockWorker,
  setWorker,
  updateWindows,
  type WorkerTables,
  windowFrom,
  windowsOf,
  workerFrom,
  workerTables,
} from "./worker-tables.js";

type WindowRow = Selectable<WorkerTables["windows"]>;

/** A released window that has taken someone else's call. `calledAt` is in Unix milliseconds, and 0 for any past time. */
interface Taker extends StoredWindow {
  readonly calledAt: number;
}

/** Call it once a book's changes are written. */
export async function passOnCallsRead(transaction: Database, workerId: string, changes: readonly BookChange[]) {
  const calledAt = new Map<string, number>();
  for (const change of changes) {
    if (change.kind !== "settled") continue;
    for (const { windowId } of change.windows) calledAt.set(windowId, change.call.closeTime * 1000);
  }
  const takers: Taker[] = [];
  for (const batch of inBatches(calledAt.keys())) {
    const windows = workerTables(transaction).selectFrom("windows").selectAll().where("window_id", "in", batch);
    const rows = await windows.where("resolution", "is not", null).execute();
    for (const row of rows.filter(isTaker)) {
      takers.push({ ...windowFrom(row), calledAt: calledAt.get(row.window_id) ?? 0 });
    }
  }
  if (takers.length > 0)
    await passOn(transaction, workerId, takers, await closedWindows(transaction, workerId).execute());
}

/** Call it once a person has closed a window. The others may have been released first. */
export async function noteClosing(transaction: Database, { window }: StoredWindow): Promise<void> {
  const { workerId, windowId } = window;
  await updateWindows(transaction, {}).set({ closed_at: transaction.now }).where("window_id", "=", windowId).execute();
  const rows = await windowsOf(transaction, workerId)
    .selectAll()
    .where("settled_ledger", ">=", firstLedgerOf(window))
    .where("resolution", "is not", null)
    .where("landed", "is", null)
    .execute();
  const takers = rows.filter(isTaker).map((row) => ({ ...windowFrom(row), calledAt: 0 }));
  if (takers.length === 0) return;
  const closed = await closedWindows(transaction, workerId).where("window_id", "=", windowId).execute();
  await passOn(transaction, workerId, takers, closed);
}

function isTaker(row: WindowRow): boolean {
  const isReleased = row.resolution !== null && (JSON.parse(row.resolution) as Resolution).as === "unsettled";
  return isReleased && row.landed === null && windowFrom(row).window.catchUp === "fire-all";
}

/** Those with no call to their name, oldest first. A doubted one was closed for a call in ledgers that are lost. */
function closedWindows(transaction: Database, workerId: string) {
  return windowsOf(transaction, workerId)
    .selectAll()
    .where("settled_ledger", "is", null)
    .where(unindexed("state"), "=", "settled")
    .where("closed_at", "is not", null)
    .where("doubted", "=", 0)
    .orderBy("condition_ledger");
}

async function passOn(transaction: Database, workerId: string, takers: Taker[], rows: readonly WindowRow[]) {
  const worker = rows.length > 0 ? await lockWorker(transaction, workerId, { outdate: true }) : undefined;
  if (!worker) return;
  const record = workerFrom(worker);
  const { revisions } = record;
  let { position } = record;
  const latest = revisions.at(-1);
  if (!latest || isOneAtATime(latest)) return;
  const terms = new PresentTerms(await Timetable.of(revisions), latest);
  const closed = rows.map((row) => {
    const { window } = windowFrom(row);
    return { window, at: row.closed_at ?? 0, calls: [callKey(window), terms.plainCall(window)] };
  });

  takers.sort((a, b) => (a.settlement?.ledger ?? 0) - (b.settlement?.ledger ?? 0));
  for (const { window, queue, settlement, calledAt } of takers) {
    if (!settlement) continue;
    const index = closed.findIndex(
      (each) =>
        each.calls.includes(callKey(window)) && firstLedgerOf(each.window) <= settlement.ledger && calledAt <= each.at,
    );
    const heir = closed[index];
    if (!heir || (await isJournalled(transaction, workerId, settlement.txHash))) continue;
    closed.splice(index, 1);
    // The queue is how the call is known to be used when its ledger is read again.
    await setWindows(transaction, [heir.window], { ...settledBy(settlement), queue });
    const owedAgain = { state: "owed", settled_ledger: null, settlement: null } as const;
    await setWindows(transaction, [window], { ...owedAgain, refused_ledger: null, called_ledger: null });
    // A second call by hand may lie in ledgers that were not read for it.
    position = rewoundTo(position, settlement.ledger - 1);
  }
  await setWorker(transaction, workerId, { position: JSON.stringify(position) });
}

/** A released window can also take the call that the daemon made for a later one. */
async function isJournalled(transaction: Database, workerId: string, txHash: string): Promise<boolean> {
  const journal = workerTables(transaction).selectFrom("submissions").select("seq").where("worker_id", "=", workerId);
  return (await journal.where("attempts", "like", `%${txHash}%`).limit(1).executeTakeFirst()) !== undefined;
}
