import { sql } from "kysely";
import type { Database } from "./database.js";

/** From about this many alerts on, SQLite's commit alone can hold the event loop for a tenth of a second. */
export const MANY_ROWS = 2_000;

type Work<T> = (transaction: Database) => Promise<T>;

/** Undefined for PostgreSQL, and for a store in memory, which no other connection can open. */
async function fileOf(database: Database): Promise<string | undefined> {
  if (database.dialect !== "sqlite") return undefined;
  const main = sql<{ file: string }>`select file from pragma_database_list where name = 'main'`;
  return (await main.execute(database.tables())).rows[0]?.file || undefined;
}

/**
 * For transactions that write much, one after another. SQLite ends each with a single call that goes over every page
 * written and waits for the disk, so there they run on a thread.
 */
export async function withHeavyWriter<T>(
  database: Database,
  use: (transact: <Result>(work: Work<Result>) => Promise<Result>) => Promise<T>,
): Promise<T> {
  const path = await fileOf(database);
  if (!path) return use((work) => database.transaction(work));
  const { openOnThread } = await import("./sqlite-thread.js");
  let writer: Database | undefined;
  // The process's own connection is kept meanwhile, so that its other writers wait in line and do not time out.
  const alone = <Result>(step: () => Promise<Result>) => database.tables().connection().execute(step);
  try {
    return await use((work) => alone(() => (writer ??= openOnThread(path)).transaction(work)));
  } finally {
    await alone(async () => writer?.close());
  }
}

/** A transaction that will write about that many rows. */
export function sizedTransaction<T>(database: Database, rows: number, work: Work<T>): Promise<T> {
  return rows < MANY_ROWS ? database.transaction(work) : withHeavyWriter(database, (transact) => transact(work));
}
