import { sql } from "kysely";
import { breathe } from "../../base/breathe.js";
import { InputError } from "../../base/errors.js";
import { onOtherNetwork } from "../../workers/definition/ownership.js";
import type { Revision } from "../../workers/definition/revision.js";
import { positionWith } from "../../workers/windows/position.js";
import type { Settlement } from "../../workers/windows/settlement.js";
import type { OwedWindow } from "../../workers/windows/window.js";
import { isWithdrawn } from "../../workers/windows/window.js";
import type { UsedCall } from "../../workers/windows/window-book.js";
import {
  type Amendment,
  OPEN_STATES,
  type Progress,
  SHELVED_STATES,
  type StoredWindow,
  type SweepState,
  type SweptWorker,
  type Tries,
  type WorkerRecord,
  type WorkerSnapshot,
  type WorkerStore,
} from "../../workers/worker-store.js";
import { type Database, unindexed } from "../database/database.js";
import { sourceStore } from "../watch/source-store.js";
import { writeNewWindows } from "./book-rows.js";
import { endClosings, noteCallsRead, readClosings } from "./hand-calls.js";
import { changeKeys, readKeys } from "./item-keys.js";
import { OperatorLeaseStore } from "./operator-lease-store.js";
import { reopen } from "./reopen.js";
import {
  clearQueue,
  forgetLanding,
  insertWindows,
  recordRefusal,
  release,
  rest,
  rewind,
  setAside,
  settledBy,
  setWindows,
} from "./window-moves.js";
import {
  inBatches,
  lockWorker,
  outdateLogs,
  setWorker,
  windowFrom,
  windowsOf,
  workerFrom,
  workerTables,
} from "./worker-tables.js";

const RECENT_GAPS = 100;

function unsettledOf(database: Database, workerId: string) {
  return windowsOf(database, workerId).where("state", "in", OPEN_STATES);
}

function changedSince(database: Database, workerId: string, changes: number) {
  return windowsOf(database, workerId).where("changed_at", ">", changes);
}

/** Workers' revisions and windows. Takes a connection or a transaction. */
export class SqlWorkerStore implements WorkerStore {
  constructor(private readonly database: Database) {}

  async workers(network: string): Promise<WorkerRecord[]> {
    const rows = await workerTables(this.database)
      .selectFrom("workers")
      .selectAll()
      .where("network", "=", network)
      .execute();
    return rows.map(workerFrom);
  }

  /** The ids of the workers of other networks, each with its network. */
  async elsewhere(network: string): Promise<Map<string, string>> {
    const rows = await workerTables(this.database)
      .selectFrom("workers")
      .select(["worker_id", "network"])
      .where("network", "!=", network)
      .execute();
    return new Map(rows.map((row) => [row.worker_id, row.network]));
  }

  async record(workerId: string): Promise<WorkerRecord | undefined> {
    const row = await this.row(workerId);
    return row && workerFrom(row);
  }

  runningOperators(network: string): Promise<ReadonlySet<string>> {
    return new OperatorLeaseStore(this.database).running(network);
  }

  /** Oldest first; empty for a worker that was never registered. */
  async revisions(workerId: string): Promise<readonly Revision[]> {
    return (await this.record(workerId))?.revisions ?? [];
  }

  amend(network: string, amendments: ReadonlyMap<string, Amendment>): Promise<WorkerRecord[]> {
    // A worker that is not stored yet has no row to lock.
    return this.database.exclusively("workers", async (transaction) => {
      const query = workerTables(transaction);
      const running = await new OperatorLeaseStore(transaction).running(network);
      const records: WorkerRecord[] = [];
      for (const [workerId, amend] of [...amendments].sort(([a], [b]) => (a < b ? -1 : 1))) {
        const row = await lockWorker(transaction, workerId, { outdate: true });
        if (row && row.network !== network) throw onOtherNetwork({ id: workerId, network }, row.network);
        const stored = row && workerFrom(row);
        const reached = stored ? await reachedBy(transaction, stored) : 0;
        const { reopenAfter, ...amended } = amend(stored, reached, running);
        const reopened = stored && reopenAfter && (await reopen(transaction, stored, reopenAfter));
        const record = { workerId, network, ...amended, position: reopened?.position ?? amended.position };
        const swept = row?.swept_ledger ?? record.position.through.sequence;
        const values = {
          owned: record.owned ? 1 : 0,
          revisions: JSON.stringify(record.revisions),
          position: JSON.stringify(record.position),
          swept_ledger: Math.min(swept, reopened?.after ?? firstNew(stored, record) - 1),
        };
        const fresh = { worker_id: workerId, network, version: 0, landed_ledger: 0, cleared_ledger: 0 };
        if (row) await setWorker(transaction, workerId, values);
        else
          await query
            .insertInto("workers")
            .values({ ...fresh, ...values })
            .execute();
        if (stored) await lapseWithdrawn(transaction, record);
        records.push(record);
      }
      if (records[0]) await outdateLogs(transaction, records[0].workerId);
      return records;
    });
  }

  /** The ids of the network's workers that owe a window. */
  async owing(network: string): Promise<string[]> {
    return (await this.busy(network)).filter(({ owes }) => owes).map(({ workerId }) => workerId);
  }

  async busy(network: string): ReturnType<WorkerStore["busy"]> {
    const query = workerTables(this.database);
    const withClosings = query
      .selectFrom("workers")
      .select(["worker_id", sql.lit<number>(0).as("owes")])
      .where("closings_due", "=", 1)
      .where(unindexed("network"), "=", network);
    const rows = await query
      .selectFrom("windows")
      .select(["worker_id", sql.lit<number>(1).as("owes")])
      .distinct()
      .where("state", "in", ["owed", "released"])
      .where("network", "=", network)
      .unionAll(withClosings)
      .execute();
    return rows.map((row) => ({ workerId: row.worker_id, owes: row.owes === 1 }));
  }

  // The row is read first: if the windows then turn out newer than it, `advance` refuses its version.
  async snapshot(workerId: string, sinceChanges?: number): Promise<WorkerSnapshot | undefined> {
    const { database } = this;
    const row = await this.row(workerId);
    if (!row) return undefined;
    const record = workerFrom(row);
    const query =
      sinceChanges === undefined ? unsettledOf(database, workerId) : changedSince(database, workerId, sinceChanges);
    await breathe();
    const rows = row.changes === sinceChanges ? [] : await query.selectAll().execute();
    const windows: StoredWindow[] = [];
    for (const each of rows.sort((a, b) => a.condition_ledger - b.condition_ledger || a.seq - b.seq)) {
      windows.push(windowFrom(each));
      await breathe();
    }
    const used = record.position.openedThrough === undefined ? [] : await this.usedAfter(record);
    const { version, changes, cleared_ledger: clearedLedger } = row;
    return { ...record, version, changes, clearedLedger, areClosingsDue: row.closings_due === 1, windows, used };
  }

  advance(
    snapshot: WorkerSnapshot,
    { position, changes, marks = [], clearedLedger, keys, knows }: Progress,
  ): Promise<boolean> {
    return this.database.transaction(async (transaction) => {
      const worker = await lockWorker(transaction, snapshot.workerId);
      if (worker?.version !== snapshot.version) return false;
      // A new window spoils the read only if the read has passed its ledger. Otherwise a worker that is far behind
      // would never get level while events keep coming.
      const passed = await changedSince(transaction, snapshot.workerId, snapshot.changes)
        .select("window_id")
        .where(unindexed("state"), "=", "owed")
        .where("condition_ledger", "<=", position.through.sequence)
        .execute();
      if (passed.some((row) => !knows(row.window_id))) return false;
      await setWorker(transaction, snapshot.workerId, {
        version: snapshot.version + 1,
        position: JSON.stringify(position),
        cleared_ledger: clearedLedger ?? snapshot.clearedLedger,
      });
      await writeNewWindows(transaction, worker, changes);
      const doubted = new Map<string, OwedWindow>();
      for (const change of changes) {
        if (change.kind === "gap")
          for (const window of [...change.windows, ...change.waiting]) doubted.set(window.windowId, window);
        if (change.kind === "settled") await setWindows(transaction, change.windows, settledBy(change.call));
      }
      await setWindows(transaction, [...doubted.values()], { doubted: 1 });
      for (const { window, calledLedger } of marks) {
        await setWindows(transaction, [window], { called_ledger: calledLedger });
      }
      if (keys) await changeKeys(transaction, snapshot.workerId, keys);
      await noteCallsRead(transaction, worker, changes);
      return true;
    });
  }

  keys(workerId: string): ReturnType<WorkerStore["keys"]> {
    return readKeys(this.database, workerId);
  }

  async openWindows(windows: readonly OwedWindow[]): Promise<void> {
    if (windows.length === 0) return;
    await this.database.transaction(async (transaction) => {
      for (const workerId of [...new Set(windows.map((window) => window.workerId))].sort()) {
        const row = await lockWorker(transaction, workerId);
        if (!row) throw new InputError("unknown_worker", `Worker ${workerId} has not been registered`);
        const idle = !(await unsettledOf(transaction, workerId).select("seq").limit(1).executeTakeFirst());
        const record = workerFrom(row);
        const own = windows.filter((window) => window.workerId === workerId && !isWithdrawn(window, record.revisions));
        const [oldest] = await insertWindows(transaction, row, own);
        const position = oldest ? positionWith(oldest, record, idle) : record.position;
        if (position === record.position) continue;
        await setWorker(transaction, workerId, { version: row.version + 1, position: JSON.stringify(position) });
      }
    });
  }

  async swept(network: string, workerIds: readonly string[]): Promise<SweepState> {
    const workers: SweptWorker[] = [];
    for (const batch of inBatches(workerIds)) {
      const rows = workerTables(this.database).selectFrom("workers").selectAll().where("worker_id", "in", batch);
      for (const row of await rows.execute()) workers.push({ ...workerFrom(row), sweptThrough: row.swept_ledger });
    }
    const sources = sourceStore(this.database);
    const cursor = (await sources.get(network))?.cursor;
    const { items } = await sources.gaps({ network, limit: RECENT_GAPS });
    return { workers, cursor, gaps: items.toReversed() };
  }

  markSwept(workers: readonly SweptWorker[], through: number): Promise<void> {
    return this.database.transaction(async (transaction) => {
      // Locked in the order that every other writer uses.
      for (const { workerId, revisions } of workers.toSorted((a, b) => (a.workerId < b.workerId ? -1 : 1))) {
        await workerTables(transaction)
          .updateTable("workers")
          .set({ swept_ledger: through })
          .where("worker_id", "=", workerId)
          .where("revisions", "=", JSON.stringify(revisions))
          .where("swept_ledger", "<", through)
          .execute();
      }
    });
  }

  async settledIn(workerId: string, ledger: number): Promise<StoredWindow[]> {
    const rows = await windowsOf(this.database, workerId).selectAll().where("settled_ledger", "=", ledger).execute();
    return rows.map(windowFrom);
  }

  closings(workerId: string, tip: number): ReturnType<WorkerStore["closings"]> {
    return readClosings(this.database, workerId, tip);
  }

  endClosings(...args: Parameters<WorkerStore["endClosings"]>): Promise<void> {
    return endClosings(this.database, ...args);
  }

  setAside(...args: Parameters<WorkerStore["setAside"]>): Promise<void> {
    return setAside(this.database, ...args);
  }

  clear(windows: readonly OwedWindow[], misplaced?: StoredWindow): Promise<void> {
    return clearQueue(this.database, windows, misplaced);
  }

  release(...args: Parameters<WorkerStore["release"]>): Promise<void> {
    return release(this.database, ...args);
  }

  async shelved(workerId: string, limit: number): Promise<StoredWindow[]> {
    const rows = await windowsOf(this.database, workerId)
      .selectAll()
      .where("state", "in", SHELVED_STATES)
      .where("body", "like", '%"cancelKey":%')
      .orderBy("seq", "desc")
      .limit(limit)
      .execute();
    return rows.reverse().map(windowFrom);
  }

  refuse(window: OwedWindow, operator: string, tries: Tries, ledger: number): Promise<void> {
    return recordRefusal(this.database, window, { [operator]: tries }, ledger);
  }

  rest(windows: readonly OwedWindow[], ledger: number): Promise<void> {
    return rest(this.database, windows, ledger);
  }

  rewind(windows: readonly OwedWindow[]): Promise<void> {
    return rewind(this.database, windows);
  }

  forgetLanding(window: OwedWindow, landed: Settlement): Promise<void> {
    return forgetLanding(this.database, window, landed);
  }

  private async usedAfter({ workerId, position }: WorkerRecord): Promise<UsedCall[]> {
    const rows = await windowsOf(this.database, workerId)
      .select(["settlement", "queue"])
      .where("settled_ledger", ">", position.through.sequence)
      .execute();
    return rows.flatMap(({ settlement, queue }) =>
      settlement ? [{ txHash: (JSON.parse(settlement) as Settlement).txHash, queue }] : [],
    );
  }

  private row(workerId: string) {
    return workerTables(this.database)
      .selectFrom("workers")
      .selectAll()
      .where("worker_id", "=", workerId)
      .executeTakeFirst();
  }
}

/** The ledger at which the first revision that was not stored before begins. */
function firstNew(stored: WorkerRecord | undefined, { revisions }: WorkerRecord): number {
  const known = new Set(stored?.revisions.map(({ hash }) => hash));
  return (stored && revisions.find(({ hash }) => !known.has(hash))?.activeFrom) ?? Infinity;
}

/** Another operator's edit may be heard of after windows were opened on the old terms. */
async function lapseWithdrawn(transaction: Database, { workerId, revisions }: WorkerRecord): Promise<void> {
  const rows = await unsettledOf(transaction, workerId).selectAll().execute();
  const withdrawn = rows.map((row) => windowFrom(row).window).filter((window) => isWithdrawn(window, revisions));
  await setWindows(transaction, withdrawn, { state: "lapsed" });
}

async function reachedBy(transaction: Database, { workerId, position }: WorkerRecord): Promise<number> {
  const newest = await windowsOf(transaction, workerId)
    .select((rows) => rows.fn.max<number | null>("condition_ledger").as("condition_ledger"))
    .executeTakeFirst();
  return Math.max(position.through.sequence, position.openedThrough ?? 0, newest?.condition_ledger ?? 0);
}
