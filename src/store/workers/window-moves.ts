import type { Selectable, Updateable } from "kysely";
import { breathe } from "../../base/breathe.js";
import type { Settlement } from "../../workers/windows/settlement.js";
import { graceEnd, laneOf, type OwedWindow } from "../../workers/windows/window.js";
import { movedBack } from "../../workers/windows/window-book.js";
import type { StoredWindow, WorkerStore } from "../../workers/worker-store.js";
import { type Database, unindexed } from "../database/database.js";
import {
  inBatches,
  lockWorker,
  updateWindows,
  type WorkerTables,
  windowFrom,
  workerFrom,
  workerTables,
} from "./worker-tables.js";

// The writes that move windows of one worker from one state to another.

type WorkerRow = Selectable<WorkerTables["workers"]>;
type Windows = readonly OwedWindow[];

const idsOf = (windows: Windows) => inBatches(windows.map(({ windowId }) => windowId));

function bodyOf({ doubted: _doubted, ...window }: OwedWindow) {
  return { lane: laneOf(window), body: JSON.stringify(window) };
}

/** Runs `work` under the lock of the windows' worker, and outdates the books that others hold. */
function underLock(
  database: Database,
  [first]: Windows,
  work: (transaction: Database, worker: WorkerRow) => Promise<void>,
) {
  return database.transaction(async (transaction) => {
    const worker = first && (await lockWorker(transaction, first.workerId, { outdate: true }));
    if (worker) await work(transaction, worker);
  });
}

/** Takes the worker's row as it was locked. Gives the windows that were not there before. */
export async function insertWindows(transaction: Database, { network, changes }: WorkerRow, windows: Windows) {
  const inserted = new Set<string>();
  for (const batch of inBatches(windows)) {
    const values = batch.map((window) => ({
      window_id: window.windowId,
      worker_id: window.workerId,
      network,
      condition_ledger: window.conditionLedger,
      ...bodyOf(window),
      state: "owed" as const,
      doubted: window.doubted ? 1 : 0,
      tries: "{}",
      changed_at: changes,
      created_at: transaction.now,
    }));
    const rows = await workerTables(transaction)
      .insertInto("windows")
      .values(values)
      .onConflict((conflict) => conflict.column("window_id").doNothing())
      .returning("window_id")
      .execute();
    for (const row of rows) inserted.add(row.window_id);
    await breathe();
  }
  return windows.filter((window) => inserted.has(window.windowId));
}

export async function setWindows(transaction: Database, windows: Windows, set: Updateable<WorkerTables["windows"]>) {
  for (const batch of idsOf(windows)) {
    await updateWindows(transaction, set).where("window_id", "in", batch).execute();
    await breathe();
  }
}

export function setAside(database: Database, ...[windows, state, reason]: Parameters<WorkerStore["setAside"]>) {
  return underLock(database, windows, async (transaction, { worker_id }) => {
    const claimed = workerTables(transaction)
      .selectFrom("claims")
      .select("window_id")
      .where("worker_id", "=", worker_id);
    for (const batch of idsOf(windows)) {
      // The reason can quote a program's error, and PostgreSQL's text has no room for a zero byte.
      let update = updateWindows(transaction, { state, reason: reason?.replaceAll("\0", "\ufffd") })
        .where("window_id", "in", batch)
        .where(unindexed("state"), "in", ["owed", "released"])
        .where("landed", "is", null)
        .where("window_id", "not in", claimed);
      // A person may have lifted the doubt since the caller read it.
      if (state === "unknown") update = update.where("doubted", "=", 1);
      await update.execute();
      await breathe();
    }
  });
}

/**
 * The lane's last call went to its oldest window, as every call does while windows are only counted. If it came in the
 * grace of the newest and too late for that one, it was the newest's, and the verdicts say so too.
 */
async function misplacedCall(database: Database, newest: OwedWindow) {
  const query = workerTables(database);
  const own = await query.selectFrom("windows").selectAll().where("window_id", "=", newest.windowId).executeTakeFirst();
  const ledger = own?.called_ledger ?? Infinity;
  if (!own || ledger > graceEnd(newest)) return undefined;
  const rows = await query
    .selectFrom("windows")
    .selectAll()
    .where("worker_id", "=", newest.workerId)
    .where("settled_ledger", "=", ledger)
    .where(unindexed("lane"), "=", own.lane)
    .execute();
  const taker = rows.find((row) => graceEnd(windowFrom(row).window) < ledger);
  if (!taker?.settlement) return undefined;
  const { txHash, by }: Settlement = JSON.parse(taker.settlement);
  // A backstop's call stays with the window that its intervention names.
  return taker.landed !== null && by !== newest.operator ? undefined : { taker, txHash };
}

export async function clearLane(database: Database, ...[windows, announce]: Parameters<WorkerStore["clear"]>) {
  const newest = windows.at(-1);
  if (!newest) return;
  const misplaced = await misplacedCall(database, newest);
  const cleared = misplaced ? [windowFrom(misplaced.taker).window, ...windows.slice(0, -1)] : windows;
  // Before the write, so that a crash between the two repeats the notice and does not lose it.
  await announce(cleared);
  await underLock(database, windows, async (transaction) => {
    const query = workerTables(transaction);
    const lane = laneOf(newest);
    const inLane = query
      .selectFrom("claims")
      .select("seq")
      .where("worker_id", "=", newest.workerId)
      .where("lane", "=", lane);
    const owed = await query
      .selectFrom("windows")
      .select(["window_id", "landed"])
      .where("worker_id", "=", newest.workerId)
      .where("state", "=", "owed")
      .where("lane", "=", lane)
      .execute();
    const untouched = new Set(owed.filter(({ landed }) => landed === null).map((row) => row.window_id));
    if ((await inLane.executeTakeFirst()) || !windows.every(({ windowId }) => untouched.has(windowId))) return;
    await setWindows(transaction, cleared, { state: "cleared", settled_ledger: null, settlement: null, landed: null });
    if (!misplaced) return;
    const { window_id, settled_ledger, settlement, landed } = misplaced.taker;
    await setWindows(transaction, [newest], { state: "settled", settled_ledger, settlement, landed, tries: "{}" });
    await query
      .updateTable("submissions")
      .set({ window_id: newest.windowId })
      .where("window_id", "=", window_id)
      .where("hash", "=", misplaced.txHash)
      .execute();
  });
}

export async function forgetIfSpent(database: Database, window: OwedWindow, { ledger, txHash }: Settlement) {
  const rows = await workerTables(database)
    .selectFrom("windows")
    .select("settlement")
    .where("worker_id", "=", window.workerId)
    .where("settled_ledger", "=", ledger)
    .where("window_id", "!=", window.windowId)
    .execute();
  if (!rows.some(({ settlement }) => settlement?.includes(txHash))) return false;
  await underLock(database, [window], async (transaction) => {
    // Another process may have done this already, and landed a new call for the window.
    await updateWindows(transaction, { landed: null })
      .where("window_id", "=", window.windowId)
      .where("landed", "like", `%${txHash}%`)
      .execute();
  });
  return true;
}

export function release(database: Database, windows: Windows, approved: string): Promise<void> {
  return underLock(database, windows, async (transaction) => {
    for (const window of windows) {
      await updateWindows(transaction, { ...bodyOf(window), state: "owed", approved })
        .where("window_id", "=", window.windowId)
        .where(unindexed("state"), "=", "released")
        .execute();
      await breathe();
    }
  });
}

export function recordRefusal(database: Database, window: OwedWindow, tries: StoredWindow["tries"], ledger: number) {
  return database.transaction(async (transaction) => {
    await lockWorker(transaction, window.workerId);
    const row = await workerTables(transaction)
      .selectFrom("windows")
      .selectAll()
      .where("window_id", "=", window.windowId)
      .executeTakeFirst();
    // Another process may have seen the contract accept the call since.
    if (!row || row.refused_ledger === null || row.refused_ledger > ledger) return;
    const all = JSON.stringify({ ...windowFrom(row).tries, ...tries });
    await setWindows(transaction, [window], { tries: all, refused_ledger: ledger });
  });
}

export function recordExcuse(database: Database, windows: Windows, excused: boolean): Promise<void> {
  return database.transaction(async (transaction) => {
    if (windows[0]) await lockWorker(transaction, windows[0].workerId);
    for (const batch of idsOf(windows)) {
      await updateWindows(transaction, { excused: excused ? 1 : 0 })
        .where("window_id", "in", batch)
        .where((row) => row.or([row("excused", "is", null), row("excused", "=", 0)]))
        .execute();
      await breathe();
    }
  });
}

export function rest(database: Database, windows: Windows, ledger: number): Promise<void> {
  return underLock(database, windows, async (transaction, worker) => {
    // Another process has moved the worker back, perhaps to read for one of these.
    if (workerFrom(worker).position.through.sequence < ledger) return;
    const claimed = workerTables(transaction)
      .selectFrom("claims")
      .select("lane")
      .where("worker_id", "=", worker.worker_id);
    for (const batch of idsOf(windows)) {
      await updateWindows(transaction, { refused_ledger: ledger })
        .where("window_id", "in", batch)
        .where(unindexed("state"), "=", "owed")
        .where("refused_ledger", "is", null)
        .where("landed", "is", null)
        .where("lane", "not in", claimed)
        .execute();
      await breathe();
    }
  });
}

export function rouse(database: Database, windows: Windows): Promise<void> {
  return underLock(database, windows, async (transaction, worker) => {
    const query = workerTables(transaction);
    let { position } = workerFrom(worker);
    for (const batch of idsOf(windows)) {
      const rows = await query.selectFrom("windows").select("refused_ledger").where("window_id", "in", batch).execute();
      for (const row of rows) position = movedBack(position, row.refused_ledger ?? Infinity);
    }
    await setWindows(transaction, windows, { refused_ledger: null });
    await query
      .updateTable("workers")
      .set({ position: JSON.stringify(position) })
      .where("worker_id", "=", worker.worker_id)
      .execute();
  });
}
