import { sql } from "kysely";
import type { Database } from "./database.js";

/** From about this many alerts on, SQLite's commit alone can hold the event loop for a tenth of a second. */
export const MANY_ROWS = 2_000;

/**
 * A transaction that will write about that many rows. SQLite ends one with a single call that goes over every page
 * written and waits for the disk, so a large one runs on a thread of its own.
 */
export async function sizedTransaction<T>(
  database: Database,
  rows: number,
  work: (transaction: Database) => Promise<T>,
): Promise<T> {
  if (database.dialect !== "sqlite" || rows < MANY_ROWS) return database.transaction(work);
  const main = sql<{ file: string }>`select file from pragma_database_list where name = 'main'`;
  const path = (await main.execute(database.tables())).rows[0]?.file;
  // A store in memory has no file for another connection to open.
  if (!path) return database.transaction(work);
  const { transactionOnThread } = await import("./sqlite-thread.js");
  // The process's own connection is kept meanwhile, so that its other writers wait in line and do not time out.
  return database
    .tables()
    .connection()
    .execute(() => transactionOnThread(path, work));
}
