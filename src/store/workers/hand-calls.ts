// The windows that a person has closed as settled, and the calls by others that may be theirs. The runner compares
// the two in workers/runner/closings.ts, because only it can build a window's call from its event or by `buildArgs`.

import type { SignedAttempt } from "../../submit/submitter.js";
import { kindOf } from "../../workers/triggers/kinds.js";
import { rewoundTo } from "../../workers/windows/position.js";
import type { Resolution } from "../../workers/windows/resolution.js";
import { firstLedgerOf } from "../../workers/windows/settlement.js";
import type { OwedWindow } from "../../workers/windows/window.js";
import type { BookChange } from "../../workers/windows/window-book.js";
import type { Closing, ClosingChanges, ClosingState, Taker } from "../../workers/worker-store.js";
import { type Database, unindexed } from "../database/database.js";
import { settledBy, setWindows } from "./window-moves.js";
import {
  inBatches,
  lockWorker,
  setWorker,
  updateWindows,
  windowFrom,
  windowsOf,
  workerFrom,
  workerTables,
} from "./worker-tables.js";

/** The `closed_ledger` of a window until the runner has seen it. The command that closes it has no node to ask. */
const UNSEEN = 0;

const resolutionOf = (row: { resolution: string | null }): Partial<Resolution> => JSON.parse(row.resolution ?? "{}");

/** Call it under the worker's lock, once a person has closed the window as settled. */
export async function noteClosing(transaction: Database, window: OwedWindow): Promise<void> {
  await setWindows(transaction, [window], { closed_ledger: UNSEEN });
  await setWorker(transaction, window.workerId, { closings_due: 1 });
}

/** Call it once a book's changes are written. Takes the worker's row as it was locked. */
export async function noteCallsRead(
  transaction: Database,
  worker: { worker_id: string; closed_ledger: number },
  changes: readonly BookChange[],
): Promise<void> {
  const settled = changes.flatMap((change) => (change.kind === "settled" ? change.windows : []));
  const wereOpen = settled.filter(({ conditionLedger }) => conditionLedger <= worker.closed_ledger);
  for (const batch of inBatches(wereOpen.map(({ windowId }) => windowId))) {
    const windows = workerTables(transaction).selectFrom("windows").select("seq").where("window_id", "in", batch);
    const byOther = await windows.where("landed", "is", null).limit(1).executeTakeFirst();
    if (byOther) return setWorker(transaction, worker.worker_id, { closings_due: 1 });
  }
}

// The version is read first: if the windows then turn out newer than it, `endClosings` refuses it.
export async function readClosings(database: Database, workerId: string, tip: number): Promise<ClosingState> {
  const workers = workerTables(database).selectFrom("workers").select("version").where("worker_id", "=", workerId);
  const { version } = await workers.executeTakeFirstOrThrow();
  const rows = await windowsOf(database, workerId)
    .selectAll()
    .where("settled_ledger", "is", null)
    .where(unindexed("state"), "=", "settled")
    .where("closed_ledger", "is not", null)
    .execute();
  const closed = rows
    .sort((a, b) => a.condition_ledger - b.condition_ledger || a.seq - b.seq)
    .map((row): Closing => {
      const { window, approved } = windowFrom(row);
      const isNew = row.closed_ledger === UNSEEN;
      return { window, approved, tx: resolutionOf(row).tx, ledger: row.closed_ledger || tip, isNew };
    });
  const from = closed.reduce((first, { window }) => Math.min(first, firstLedgerOf(window)), Infinity);
  const takers = closed.length > 0 ? await takersFrom(database, workerId, from) : [];
  return { workerId, version, tip, closed, takers };
}

/** In the order of their calls. */
async function takersFrom(database: Database, workerId: string, ledger: number): Promise<Taker[]> {
  const rows = await windowsOf(database, workerId)
    .selectAll()
    .where("settled_ledger", ">=", ledger)
    .where("landed", "is", null)
    .orderBy("settled_ledger")
    .orderBy("seq")
    .execute();
  const journalled = rows.length > 0 ? await journalledFrom(database, workerId, ledger) : undefined;
  return rows.flatMap((row) => {
    const { window, queue, approved, settlement } = windowFrom(row);
    if (!settlement || journalled?.has(settlement.txHash)) return [];
    // The hash that was named may be a fee bump's inner one, and the settlement has the outer.
    const isOwnCall = resolutionOf(row).tx !== undefined && row.closed_ledger !== null;
    if (isOwnCall || window.catchUp !== "fire-all" || kindOf(window).poller) return [];
    // A window keeps the reason for which it was held, also once it is settled.
    const wasHeld = row.reason !== null && resolutionOf(row).as !== "unsettled";
    return { window, queue, approved, settlement, wasHeld };
  });
}

/** A released window can also take the call that the daemon made for a later one. */
async function journalledFrom(database: Database, workerId: string, ledger: number): Promise<Set<string>> {
  const rows = await workerTables(database)
    .selectFrom("submissions")
    .select("attempts")
    .where("worker_id", "=", workerId)
    .where((row) => row.or([row("ledger", "is", null), row("ledger", ">=", ledger)]))
    .execute();
  return new Set(rows.flatMap((row) => (JSON.parse(row.attempts) as SignedAttempt[]).map(({ hash }) => hash)));
}

export function endClosings(database: Database, found: ClosingState, changes: ClosingChanges): Promise<void> {
  const { passed, confirmed, held } = changes;
  const { workerId, tip } = found;
  return database.transaction(async (transaction) => {
    const worker = await lockWorker(transaction, workerId);
    if (worker?.version !== found.version) return;
    await updateWindows(transaction, { closed_ledger: tip })
      .where("worker_id", "=", workerId)
      .where("settled_ledger", "is", null)
      .where("closed_ledger", "=", UNSEEN)
      .execute();
    let { position } = workerFrom(worker);
    for (const { heir, taker } of passed) {
      // The queue is how the call is known to be used when its ledger is read again.
      await setWindows(transaction, [heir], { ...settledBy(taker.settlement), queue: taker.queue });
      const uncalled = { settled_ledger: null, settlement: null, refused_ledger: null, called_ledger: null };
      await setWindows(transaction, [taker.window], { ...uncalled, state: taker.wasHeld ? "held" : "owed" });
      // A second call by hand may lie in ledgers that were not read for it.
      position = rewoundTo(position, taker.settlement.ledger - 1);
    }
    for (const { window, settlement, queue } of confirmed) {
      await setWindows(transaction, [window], { ...settledBy(settlement), queue });
    }
    for (const [reason, windows] of held) {
      await setWindows(transaction, windows, { state: "held", reason, closed_ledger: null });
    }
    await setWorker(transaction, workerId, {
      version: worker.version + 1,
      position: JSON.stringify(position),
      closings_due: 0,
      closed_ledger: found.closed.reduce((last, { ledger }) => Math.max(last, ledger), worker.closed_ledger),
    });
  });
}
