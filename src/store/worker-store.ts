import type { Updateable } from "kysely";
import { InputError } from "../errors.js";
import { type Revision, revisionAt } from "../workers/revision.js";
import { laneOf } from "../workers/runner/claims.js";
import type {
  Amendment,
  Progress,
  SweepState,
  SweptWorker,
  WorkerAccount,
  WorkerRecord,
  WorkerStore,
} from "../workers/runner/worker-store.js";
import type { Settlement } from "../workers/windows/settlement.js";
import type { OwedWindow } from "../workers/windows/window.js";
import type { BookPosition } from "../workers/windows/window-book.js";
import { type Database, unindexed } from "./database.js";
import { sourceStore } from "./source-store.js";
import { inBatches, lockWorker, type WorkerTables, windowFrom, workerFrom, workerTables } from "./worker-tables.js";

const RECENT_GAPS = 100;

async function insertWindows(transaction: Database, network: string, windows: readonly OwedWindow[]) {
  const inserted = new Set<string>();
  for (const batch of inBatches(windows)) {
    const values = batch.map(({ doubted, ...window }) => ({
      window_id: window.windowId,
      worker_id: window.workerId,
      network,
      lane: laneOf(window),
      condition_ledger: window.conditionLedger,
      body: JSON.stringify(window),
      state: "owed" as const,
      doubted: doubted ? 1 : 0,
      tries: "{}",
      created_at: transaction.now,
    }));
    const rows = await workerTables(transaction)
      .insertInto("windows")
      .values(values)
      .onConflict((conflict) => conflict.column("window_id").doNothing())
      .returning("window_id")
      .execute();
    for (const row of rows) inserted.add(row.window_id);
  }
  return windows.filter((window) => inserted.has(window.windowId));
}

async function updateWindows(
  transaction: Database,
  windows: readonly OwedWindow[],
  set: Updateable<WorkerTables["windows"]>,
) {
  for (const batch of inBatches(windows.map((window) => window.windowId))) {
    await workerTables(transaction).updateTable("windows").set(set).where("window_id", "in", batch).execute();
  }
}

function unsettledOf(database: Database, workerId: string) {
  return workerTables(database)
    .selectFrom("windows")
    .where("worker_id", "=", workerId)
    .where("state", "in", ["owed", "unknown"]);
}

/** Whether the revision that opened a window had ended by its ledger, which the opener had not heard. */
function isWithdrawn({ revision, conditionLedger }: OwedWindow, revisions: readonly Revision[]): boolean {
  return (revisions.find(({ hash }) => hash === revision)?.activeUntil ?? Infinity) < conditionLedger;
}

/** Where reading must carry on from, now that an event has opened this window. */
function positionWith(window: OwedWindow, { position, revisions }: WorkerRecord, idle: boolean): BookPosition {
  const through = { sequence: window.conditionLedger, closeTime: window.conditionTime };
  const read = position.through.sequence;
  if (through.sequence < read) {
    return { through, lastCall: position.lastCall, openedThrough: Math.max(read, position.openedThrough ?? 0) };
  }
  const nothingBetween = idle && revisionAt(revisions, read + 1)?.hash === window.revision;
  return nothingBetween ? { through, lastCall: position.lastCall, openedThrough: position.openedThrough } : position;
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

  /** Oldest first; empty for a worker that was never registered. */
  async revisions(workerId: string): Promise<readonly Revision[]> {
    const row = await this.row(workerId);
    return row ? workerFrom(row).revisions : [];
  }

  amend(network: string, amendments: ReadonlyMap<string, Amendment>): Promise<WorkerRecord[]> {
    // A worker that is not stored yet has no row to lock.
    return this.database.exclusively("workers", async (transaction) => {
      const query = workerTables(transaction);
      const records: WorkerRecord[] = [];
      for (const [workerId, amend] of [...amendments].sort(([a], [b]) => (a < b ? -1 : 1))) {
        const row = await lockWorker(transaction, workerId, { outdate: true });
        if (row && row.network !== network) {
          throw new InputError("invalid_worker", `Worker ${workerId} is registered on the network ${row.network}`, {
            hint: `Give it a new id to run it on ${network}.`,
          });
        }
        const stored = row && workerFrom(row);
        const record = { workerId, network, ...amend(stored, stored ? await reachedBy(transaction, stored) : 0) };
        const values = {
          owned: record.owned ? 1 : 0,
          revisions: JSON.stringify(record.revisions),
          position: JSON.stringify(record.position),
          swept_ledger: Math.min(row?.swept_ledger ?? record.position.through.sequence, firstNew(stored, record) - 1),
        };
        const fresh = { worker_id: workerId, network, version: 0, landed_ledger: 0, cleared_ledger: 0 };
        if (row) await query.updateTable("workers").set(values).where("worker_id", "=", workerId).execute();
        else
          await query
            .insertInto("workers")
            .values({ ...fresh, ...values })
            .execute();
        if (stored) await lapseWithdrawn(transaction, record);
        records.push(record);
      }
      return records;
    });
  }

  async owing(network: string): Promise<string[]> {
    const rows = await workerTables(this.database)
      .selectFrom("windows")
      .select("worker_id")
      .distinct()
      .where("state", "=", "owed")
      .where("network", "=", network)
      .execute();
    return rows.map((row) => row.worker_id);
  }

  // The row is read first: if the windows then turn out newer than it, `advance` refuses its version.
  async account(workerId: string): Promise<WorkerAccount | undefined> {
    const row = await this.row(workerId);
    if (!row) return undefined;
    const record = workerFrom(row);
    const windows = await unsettledOf(this.database, workerId).selectAll().execute();
    windows.sort((a, b) => a.condition_ledger - b.condition_ledger || a.seq - b.seq);
    const used = new Set<string>();
    if (record.position.openedThrough !== undefined) {
      const settled = await workerTables(this.database)
        .selectFrom("windows")
        .select("settlement")
        .where("worker_id", "=", workerId)
        .where("settled_ledger", ">", record.position.through.sequence)
        .execute();
      for (const { settlement } of settled) if (settlement) used.add((JSON.parse(settlement) as Settlement).txHash);
    }
    return {
      ...record,
      version: row.version,
      clearedLedger: row.cleared_ledger,
      windows: windows.map(windowFrom),
      used,
    };
  }

  advance(account: WorkerAccount, { position, changes, clearedLedger }: Progress): Promise<boolean> {
    return this.database.transaction(async (transaction) => {
      if ((await lockWorker(transaction, account.workerId))?.version !== account.version) return false;
      // Only a window that the read has passed spoils it. Were any new one to, steady events would starve a catch-up.
      const known = new Set(account.windows.map(({ window }) => window.windowId));
      const passed = await unsettledOf(transaction, account.workerId)
        .select("window_id")
        .where("condition_ledger", "<", position.through.sequence)
        .execute();
      if (passed.some((row) => !known.has(row.window_id))) return false;
      await workerTables(transaction)
        .updateTable("workers")
        .set({
          version: account.version + 1,
          position: JSON.stringify(position),
          cleared_ledger: clearedLedger ?? account.clearedLedger,
        })
        .where("worker_id", "=", account.workerId)
        .execute();
      const opened = changes.flatMap((change) => (change.kind === "opened" ? [change.window] : []));
      await insertWindows(transaction, account.network, opened);
      const doubted = new Map<string, OwedWindow>();
      for (const change of changes) {
        if (change.kind === "gap") for (const window of change.windows) doubted.set(window.windowId, window);
        if (change.kind !== "settled") continue;
        const { ledger, txHash, by } = change.call;
        const settlement = JSON.stringify({ ledger, txHash, by });
        await updateWindows(transaction, change.windows, { state: "settled", settled_ledger: ledger, settlement });
      }
      await updateWindows(transaction, [...doubted.values()], { doubted: 1 });
      return true;
    });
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
        const [oldest] = await insertWindows(transaction, row.network, own);
        const position = oldest ? positionWith(oldest, record, idle) : record.position;
        if (position === record.position) continue;
        await workerTables(transaction)
          .updateTable("workers")
          .set({ version: row.version + 1, position: JSON.stringify(position) })
          .where("worker_id", "=", workerId)
          .execute();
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

  setAside(windows: readonly OwedWindow[], state: "unknown" | "unbuildable" | "lapsed"): Promise<void> {
    return this.database.transaction(async (transaction) => {
      const query = workerTables(transaction);
      const workerId = windows[0]?.workerId;
      if (workerId === undefined) return;
      await lockWorker(transaction, workerId, { outdate: true });
      for (const batch of inBatches(windows.map((window) => window.windowId))) {
        let update = query
          .updateTable("windows")
          .set({ state })
          .where("window_id", "in", batch)
          .where(unindexed("state"), "=", "owed")
          .where("landed", "is", null)
          .where(
            "window_id",
            "not in",
            query.selectFrom("claims").select("window_id").where("worker_id", "=", workerId),
          );
        // A person may have lifted the doubt since the caller read it.
        if (state === "unknown") update = update.where("doubted", "=", 1);
        await update.execute();
      }
    });
  }

  async excuse(windowId: string, excused: boolean): Promise<void> {
    await workerTables(this.database)
      .updateTable("windows")
      .set({ excused: excused ? 1 : 0 })
      .where("window_id", "=", windowId)
      .where((row) => row.or([row("excused", "is", null), row("excused", "=", 0)]))
      .execute();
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
  await updateWindows(transaction, withdrawn, { state: "lapsed" });
}

async function reachedBy(transaction: Database, { workerId, position }: WorkerRecord): Promise<number> {
  const newest = await workerTables(transaction)
    .selectFrom("windows")
    .select((rows) => rows.fn.max<number | null>("condition_ledger").as("condition_ledger"))
    .where("worker_id", "=", workerId)
    .executeTakeFirst();
  return Math.max(position.through.sequence, position.openedThrough ?? 0, newest?.condition_ledger ?? 0);
}
