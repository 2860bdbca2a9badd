import { sql } from "kysely";
import pLimit, { type LimitFunction } from "p-limit";
import { getOrAdd } from "../../base/get-or-add.js";
import { type Database, isLockTimeout } from "../database/database.js";

type Work<T> = (transaction: Database) => Promise<T>;

const MESSAGES_KEY = sql`hashtextextended('outbox:messages', 0)`;

/** Those who wait for the messages' lock, on each connection pool. */
const queues = new WeakMap<Database, LimitFunction>();

/** Every write to lanes, or to undelivered rows, holds this lock, which rules out deadlocks. It is never held long. */
export function withLanesLock<T>(database: Database, work: Work<T>): Promise<T> {
  return database.exclusively("outbox", work);
}

/** Gives up after a second, which leaves the transaction usable. */
async function waitBriefly(transaction: Database): Promise<boolean> {
  const query = transaction.tables();
  await sql`savepoint waiting; set local lock_timeout = '1s'`.execute(query);
  try {
    await sql`select pg_advisory_xact_lock(${MESSAGES_KEY})`.execute(query);
    await sql`set local lock_timeout to default; release waiting`.execute(query);
    return true;
  } catch (error) {
    if (!isLockTimeout(error)) throw error;
    await sql`rollback to waiting; release waiting`.execute(query);
    return false;
  }
}

/** One statement that waited out a large commit would pass the time limit of a query, and be taken for an outage. */
async function lockMessages(transaction: Database, signal?: AbortSignal): Promise<void> {
  const attempt = sql<{ locked: boolean }>`select pg_try_advisory_xact_lock(${MESSAGES_KEY}) as locked`;
  if ((await attempt.execute(transaction.tables())).rows[0]?.locked) return;
  while (!(await waitBriefly(transaction))) signal?.throwIfAborted();
}

/**
 * Adding and pruning messages hold this lock, and take it before the lanes'. It makes messages commit in the order of
 * their numbers, which a reader that resumes from a number depends on. A ledger with a million alerts holds it for
 * a minute or more, so those who wait for it take turns, and leave the pool's connections to the rest of the daemon.
 */
export function withMessagesLock<T>(database: Database, work: Work<T>, signal?: AbortSignal): Promise<T> {
  if (database.dialect === "sqlite") return database.transaction(work);
  const locked = async (transaction: Database) => {
    await lockMessages(transaction, signal);
    return work(transaction);
  };
  const inTurn = getOrAdd(queues, database, () => pLimit(1));
  return inTurn(() => database.transaction(locked));
}
