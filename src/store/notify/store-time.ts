import type { Database } from "../database/database.js";

/** The time on the clock that replicas share. */
export async function storeTime(database: Database): Promise<number> {
  const row = await database.tables().selectNoFrom(database.now.as("now")).executeTakeFirstOrThrow();
  return row.now;
}
