import type { Selectable } from "kysely";
import { breathe } from "../../base/breathe.js";
import { type Database, unindexed } from "../database/database.js";
import { withHeavyWriter } from "../database/sized-transaction.js";
import { withMessagesLock } from "./outbox-locks.js";
import type { OutboxTables } from "./outbox-tables.js";
import { blockOf, reindexBlock } from "./search/match-index.js";
import { storeTime } from "./store-time.js";

/** Ids are hashes, so each message that goes changes two pages of indexes that no other in its piece does. */
const MESSAGES_PER_PIECE = 500;

type OldMessage = Pick<Selectable<OutboxTables["messages"]>, "seq" | "id" | "created_at">;

function oldMessages(database: Database, cutoff: number, after?: OldMessage): Promise<OldMessage[]> {
  const old = database
    .tables<OutboxTables>()
    .selectFrom("messages")
    .select(["seq", "id", "created_at"])
    .where("created_at", "<", cutoff)
    .orderBy("created_at")
    .orderBy("seq")
    .limit(MESSAGES_PER_PIECE);
  if (!after) return old.execute();
  return old
    .where("created_at", ">=", after.created_at)
    .where((row) => row("created_at", ">", after.created_at).or("seq", ">", after.seq))
    .execute();
}

/** Gives the numbers of those that went. */
async function drop(transaction: Database, messages: readonly OldMessage[], cutoff: number): Promise<number[]> {
  const query = transaction.tables<OutboxTables>();
  const ids = messages.map(({ id }) => id);
  await query
    .deleteFrom("deliveries")
    .where("message_id", "in", ids)
    .where(unindexed("state"), "=", "delivered")
    .where("updated_at", "<", cutoff)
    .execute();
  // Not one statement with `not exists`, for which PostgreSQL may read the whole of the other table.
  const awaited = await query.selectFrom("deliveries").select("message_id").where("message_id", "in", ids).execute();
  const kept = new Set(awaited.map(({ message_id }) => message_id));
  const unwanted = messages.filter(({ id }) => !kept.has(id)).map(({ seq }) => seq);
  if (unwanted.length > 0) await query.deleteFrom("messages").where("seq", "in", unwanted).execute();
  return unwanted;
}

/** Takes pruned matches out of the search's index. A block that the next piece goes on with waits for that piece. */
async function reindex(transaction: Database, stale: Set<number>, unfinished: number | undefined): Promise<void> {
  for (const block of stale) {
    if (block === unfinished) continue;
    await reindexBlock(transaction, block);
    stale.delete(block);
    await breathe();
  }
}

/**
 * Goes once through the messages that are past their time, a piece in each transaction. A delivery is never older than
 * its message, so no younger row is read. It returns early, and quietly, when the signal aborts.
 */
export async function pruneOutbox(database: Database, olderThanMs: number, signal?: AbortSignal): Promise<void> {
  const cutoff = (await storeTime(database)) - Math.ceil(olderThanMs);
  try {
    await withHeavyWriter(database, async (transact) => {
      const stale = new Set<number>();
      for (let last: OldMessage | undefined; !signal?.aborted; await breathe()) {
        const messages = await oldMessages(database, cutoff, last);
        last = messages.at(-1);
        if (!last && stale.size === 0) return;
        const unfinished = last && messages.length === MESSAGES_PER_PIECE ? blockOf(last.seq) : undefined;
        const prune = async (locked: Database) => {
          if (messages.length > 0) for (const seq of await drop(locked, messages, cutoff)) stale.add(blockOf(seq));
          await reindex(locked, stale, unfinished);
        };
        const prunePiece = (writer: Database) => withMessagesLock(writer, prune, signal);
        if (unfinished === undefined) return prunePiece(database);
        await transact(prunePiece);
      }
    });
  } catch (error) {
    if (error !== signal?.reason) throw error;
  }
}
