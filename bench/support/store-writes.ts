import assert from "node:assert/strict";
import { statSync } from "node:fs";
import Sqlite from "better-sqlite3";

/** The bytes that a daemon commits to its SQLite store during some work. */
export async function bytesCommitted(store: string, work: () => Promise<void>): Promise<number> {
  const database = new Sqlite(store, { fileMustExist: true });
  try {
    assert.equal(database.pragma("wal_checkpoint(truncate)", { simple: true }), 0, "The log could not be emptied");
    // While a reader is open the write-ahead log cannot start over, so it grows by every page that is written.
    database.exec("begin; select count(*) from workers");
    const before = statSync(`${store}-wal`).size;
    await work();
    return statSync(`${store}-wal`).size - before;
  } finally {
    database.close();
  }
}
