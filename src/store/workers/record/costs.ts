import type { Database } from "../../database/database.js";
import { workerTables } from "../worker-tables.js";

/** Failed transactions and restores are in it. One whose fate is open counts at its signed fee, as in the budget. */
export interface Cost {
  readonly stroops: number;
  readonly transactions: number;
}

/** For those of a page of windows that have had a transaction. */
export async function costsOfWindows(database: Database, windowIds: readonly string[]): Promise<Map<string, Cost>> {
  if (windowIds.length === 0) return new Map();
  const rows = await workerTables(database)
    .selectFrom("submissions")
    .select(({ fn }) => ["window_id", fn.sum<number>("cost").as("stroops"), fn.countAll<number>().as("transactions")])
    .where("window_id", "in", windowIds)
    .groupBy("window_id")
    .execute();
  return new Map(rows.map(({ window_id, ...cost }) => [window_id, cost]));
}

/** With `fromDay`, in days since 1970 by ledger time, only from that day on. */
export async function costOfWorker(database: Database, workerId: string, fromDay = 0): Promise<Cost> {
  const { stroops, transactions } = await workerTables(database)
    .selectFrom("submissions")
    .select(({ fn }) => [fn.sum<number | null>("cost").as("stroops"), fn.countAll<number>().as("transactions")])
    .where("worker_id", "=", workerId)
    .where("day", ">=", fromDay)
    .executeTakeFirstOrThrow();
  return { stroops: stroops ?? 0, transactions };
}
