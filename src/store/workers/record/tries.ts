import { sql } from "kysely";
import { isPaused } from "../../../workers/firing/retries.js";
import type { OwedWindow } from "../../../workers/windows/window.js";
import type { Tries } from "../../../workers/worker-store.js";
import type { Database } from "../../database/database.js";
import { claimsOf, windowsOf, workerTables } from "../worker-tables.js";

/** A worker with more queues than this to try again has a try in every ledger. */
const MOST_QUEUES = 200;

/** The latest try in a window's column of tries, by whichever operator. */
export function latestTry(json: string | null): Tries | undefined {
  const all: Tries[] = Object.values(JSON.parse(json ?? "{}"));
  return all.filter(({ count }) => count > 0).sort((a, b) => (b.at ?? 0) - (a.at ?? 0))[0];
}

export interface TriedWindow {
  readonly windowId: string;
  readonly queue: string;
  readonly isOwed: boolean;
  readonly catchUp: OwedWindow["catchUp"];
  readonly tries: Tries;
}

/** A worker's owed and given-up windows that have been tried in vain, the latest try first. */
export async function triedWindows(database: Database, workerId: string): Promise<TriedWindow[]> {
  const rows = await windowsOf(database, workerId)
    .select(["window_id", "queue", "state", "body", "tries"])
    .where("state", "in", ["owed", "given-up"])
    .where("landed", "is", null)
    .where("tries", "!=", "{}")
    // The index of changes would lead through every settled window too.
    .orderBy(sql`changed_at + 0`, "desc")
    .orderBy(sql`seq + 0`, "desc")
    .limit(MOST_QUEUES)
    .execute();
  const tried = rows.flatMap(({ window_id: windowId, queue, state, body, tries: json }) => {
    const tries = latestTry(json);
    const { catchUp }: OwedWindow = JSON.parse(body);
    return tries ? { windowId, queue, isOwed: state === "owed", catchUp, tries } : [];
  });
  return tried.sort((a, b) => (b.tries.at ?? 0) - (a.tries.at ?? 0));
}

export type NextTry = { kind: "in-flight" | "out-of-attempts" } | { kind: "at"; ledger: number };

interface Outlook {
  readonly tried: readonly TriedWindow[];
  readonly tip: number;
  readonly paidAttempts: number;
}

/** When the runner next tries one of a worker's owed windows, if nothing stops the worker. Undefined if it owes none. */
export async function nextTryOf(
  database: Database,
  workerId: string,
  { tried, tip, paidAttempts }: Outlook,
): Promise<NextTry | undefined> {
  const signed = claimsOf(database, workerId).select("seq").where("submission", "is not", null);
  if (await signed.executeTakeFirst()) return { kind: "in-flight" };
  const queues = await windowsOf(database, workerId)
    .select(({ fn }) => ["queue", fn.countAll<number>().as("length"), fn.max("condition_ledger").as("newest")])
    .where("state", "=", "owed")
    .where("landed", "is", null)
    .groupBy("queue")
    .limit(MOST_QUEUES)
    .execute();
  if (queues.length === 0) return undefined;
  const ledgers = queues.map(({ queue, length, newest }) => {
    const lead = tried.find((window) => window.isOwed && window.queue === queue);
    if (!lead) return tip;
    const isReplaced = lead.catchUp === "fire-once" && newest > (lead.tries.at ?? Infinity);
    const allowed = paidAttempts * (lead.catchUp === "fire-all" ? length : 1);
    if (!isReplaced && lead.tries.paid >= allowed) return Infinity;
    return isPaused(lead.tries, { conditionLedger: newest }, tip) ? Math.max(tip, lead.tries.retryAt) : tip;
  });
  const ledger = Math.min(...ledgers);
  return ledger === Infinity ? { kind: "out-of-attempts" } : { kind: "at", ledger };
}

/** The newest call that landed from this store. `at` is when it was signed. */
export async function lastLanded(database: Database, workerId: string) {
  return workerTables(database)
    .selectFrom("submissions")
    .select(["window_id as windowId", "hash as txHash", "ledger", "created_at as at"])
    .where("worker_id", "=", workerId)
    .where("status", "=", "succeeded")
    .where("attempts", "not like", '%"purpose":"restore"%')
    .orderBy("seq", "desc")
    .limit(1)
    .executeTakeFirst();
}
