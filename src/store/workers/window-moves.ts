import { type Selectable, sql, type Updateable } from "kysely";
import { breathe } from "../../base/breathe.js";
import { rewoundFor, rewoundTo } from "../../workers/windows/position.js";
import type { Settlement } from "../../workers/windows/settlement.js";
import { isWaiting, type OwedWindow, queueOf } from "../../workers/windows/window.js";
import type { StoredWindow, WorkerStore } from "../../workers/worker-store.js";
import { type Database, unindexed } from "../database/database.js";
import {
  claimedQueues,
  claimsOf,
  inBatches,
  lockWorker,
  owedIn,
  readWindow,
  setWorker,
  updateWindows,
  type WorkerTables,
  workerFrom,
  workerTables,
} from "./worker-tables.js";

// The writes that move windows of one worker from one state to another.

type WorkerRow = Selectable<WorkerTables["workers"]>;
type Windows = readonly OwedWindow[];

const idsOf = (windows: Windows) => inBatches(windows.map(({ windowId }) => windowId));

function bodyOf({ doubted: _doubted, ...window }: OwedWindow) {
  return { queue: queueOf(window), body: JSON.stringify(window) };
}

/** Runs `work` under the lock of the windows' worker, and outdates the books that others hold. */
export function underLock(
  database: Database,
  [first]: Windows,
  work: (transaction: Database, worker: WorkerRow) => Promise<void>,
) {
  return database.transaction(async (transaction) => {
    const worker = first && (await lockWorker(transaction, first.workerId, { outdate: true }));
    if (worker) await work(transaction, worker);
  });
}

/** A window that lapsed with its terms may open again under others, and keeps nothing but its id. */
const REOPENED = ["condition_ledger", "queue", "body", "state", "doubted", "tries", "changed_at"] as const;
const FORGOTTEN = {
  earlier_tries: null,
  paused_until: null,
  resolution: null,
  closed_ledger: null,
  refused_ledger: null,
  called_ledger: null,
  reason: null,
  approved: null,
};

/** Takes the worker's row as it was locked. Gives the windows that were not open or ended before. */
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
      .onConflict((conflict) =>
        conflict
          .column("window_id")
          .doUpdateSet((row) => ({
            ...Object.fromEntries(REOPENED.map((column) => [column, row.ref(`excluded.${column}`)])),
            ...FORGOTTEN,
          }))
          .where("windows.state", "=", "lapsed"),
      )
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

/** Call it before their tries are counted afresh. The first tries are the ones that say why a window was missed. */
export async function keepTries(transaction: Database, windows: Windows) {
  for (const batch of idsOf(windows)) {
    await workerTables(transaction)
      .updateTable("windows")
      .set({ earlier_tries: sql.ref<string>("tries") })
      .where("window_id", "in", batch)
      .where("earlier_tries", "is", null)
      .where("tries", "!=", "{}")
      .execute();
  }
}

export function setAside(database: Database, ...[windows, state, reason]: Parameters<WorkerStore["setAside"]>) {
  return underLock(database, windows, async (transaction, { worker_id }) => {
    const claimed = claimsOf(transaction, worker_id).select("window_id");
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

export function clearQueue(database: Database, windows: Windows, misplaced: StoredWindow | undefined) {
  return underLock(database, windows, async (transaction, { worker_id }) => {
    const newest = windows.at(-1) as OwedWindow;
    const queue = queueOf(newest);
    if ((await claimedQueues(transaction, worker_id)).includes(queue)) return;
    const rows = await owedIn(transaction, worker_id, queue).select(["window_id", "landed"]).execute();
    const untouched = new Set(rows.filter(({ landed }) => landed === null).map((row) => row.window_id));
    if (!windows.every(({ windowId }) => untouched.has(windowId))) return;
    const cleared = misplaced ? [misplaced.window, ...windows] : windows;
    await setWindows(transaction, cleared, { state: "cleared", settled_ledger: null, settlement: null, landed: null });
    if (!misplaced?.settlement) return;
    const landed = misplaced.landed ? JSON.stringify(misplaced.landed) : null;
    await setWindows(transaction, [newest], { ...settledBy(misplaced.settlement), landed, tries: "{}" });
    await workerTables(transaction)
      .updateTable("submissions")
      .set({ window_id: newest.windowId })
      .where("window_id", "=", misplaced.window.windowId)
      .where("hash", "=", misplaced.settlement.txHash)
      .execute();
  });
}

export function settledBy({ ledger, txHash, by }: Settlement) {
  return { state: "settled", settled_ledger: ledger, settlement: JSON.stringify({ ledger, txHash, by }) } as const;
}

export function forgetLanding(database: Database, window: OwedWindow, { txHash }: Settlement) {
  return underLock(database, [window], async (transaction) => {
    // Another process may have done this already, and landed a new call for the window.
    await updateWindows(transaction, { landed: null })
      .where("window_id", "=", window.windowId)
      .where("landed", "like", `%${txHash}%`)
      .execute();
  });
}

export function release(database: Database, ...[windows, approved, unread = []]: Parameters<WorkerStore["release"]>) {
  return underLock(database, windows, async (transaction, worker) => {
    if (unread.length > 0) {
      const position = unread.reduce(rewoundFor, workerFrom(worker).position);
      await setWorker(transaction, worker.worker_id, { position: JSON.stringify(position) });
    }
    for (const window of windows) {
      const state = isWaiting(window) ? "pending" : "owed";
      const dated = { ...bodyOf(window), condition_ledger: window.conditionLedger };
      await updateWindows(transaction, { ...dated, state, approved, refused_ledger: null })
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
    const stored = await readWindow(transaction, window.windowId);
    // Another process may have seen the contract accept the call since.
    if (!stored || (stored.refusedLedger ?? Infinity) > ledger) return;
    const all = JSON.stringify({ ...stored.tries, ...tries });
    await setWindows(transaction, [window], { tries: all, refused_ledger: ledger });
  });
}

export function rest(database: Database, windows: Windows, ledger: number): Promise<void> {
  return underLock(database, windows, async (transaction, worker) => {
    // Another process has rewound the worker, perhaps to read for one of these.
    if (workerFrom(worker).position.through.sequence < ledger) return;
    const claimed = claimsOf(transaction, worker.worker_id).select("queue");
    for (const batch of idsOf(windows)) {
      await updateWindows(transaction, { refused_ledger: ledger })
        .where("window_id", "in", batch)
        .where(unindexed("state"), "=", "owed")
        .where("refused_ledger", "is", null)
        .where("landed", "is", null)
        .where("queue", "not in", claimed)
        .execute();
      await breathe();
    }
  });
}

export function rewind(database: Database, windows: Windows): Promise<void> {
  return underLock(database, windows, async (transaction, worker) => {
    const query = workerTables(transaction);
    let { position } = workerFrom(worker);
    for (const batch of idsOf(windows)) {
      const rows = await query.selectFrom("windows").select("refused_ledger").where("window_id", "in", batch).execute();
      for (const row of rows) position = rewoundTo(position, row.refused_ledger ?? Infinity);
    }
    await setWindows(transaction, windows, { refused_ledger: null });
    await setWorker(transaction, worker.worker_id, { position: JSON.stringify(position) });
  });
}
