import { sql } from "kysely";
import type { Database } from "../database/database.js";
import { workerTables } from "./worker-tables.js";

/** What one operator was charged for one worker or chore on one day. */
export interface DayOfSpending {
  /** Days since 1970, by ledger time. */
  readonly day: number;
  readonly operator: string;
  /** Failed transactions and restores are in it. */
  readonly stroops: number;
  /** The windows whose call landed. */
  readonly calls: number;
}

/** The journal's charges from a day and a ledger on, oldest first. */
export function spendingOf(
  database: Database,
  sender: string,
  from: { day: number; ledger: number },
): Promise<DayOfSpending[]> {
  const calls = sql<number>`count(distinct case when status = 'succeeded' then window_id end)`;
  return workerTables(database)
    .selectFrom("submissions")
    .select((rows) => ["day", "operator", rows.fn.sum<number>("cost").as("stroops"), calls.as("calls")])
    .where("worker_id", "=", sender)
    .where("day", ">=", from.day)
    .where(sql<number>`coalesce(ledger, -1)`, ">=", from.ledger)
    .groupBy(["day", "operator"])
    .orderBy("day")
    .execute();
}
