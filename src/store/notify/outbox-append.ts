import { breathe } from "../../base/breathe.js";
import { inPieces } from "../../base/in-pieces.js";
import type { Message } from "../../notify/outbox/message.js";
import type { Lane } from "../../notify/outbox/outbox.js";
import { type Database, unindexed } from "../database/database.js";
import { insertNew } from "../database/insert-new.js";
import { LaneCounts } from "./outbox-counts.js";
import { withLanesLock, withMessagesLock } from "./outbox-locks.js";
import type { OutboxTables } from "./outbox-tables.js";
import { indexMatches } from "./search/match-index.js";
import { storeTime } from "./store-time.js";

export interface Entry {
  readonly message: Message;
  readonly sinks: readonly string[];
}

/** The most entries in a piece. */
export const ROWS_PER_STATEMENT = 500;

/** Gives the ids of the messages that are new. */
async function insert(transaction: Database, entries: readonly Entry[], counts: LaneCounts) {
  const now = await storeTime(transaction);
  const messages = entries.map(({ message: { id, stream, type, network, body } }) => {
    return { id, stream, type, network, body, created_at: now };
  });
  const added = await insertNew<{ id: string; seq: number }>(transaction, "messages", messages, ["id", "seq"]);
  const byId = new Map(entries.map(({ message }) => [message.id, message]));
  const numbered = added.flatMap(({ id, seq }) => {
    const message = byId.get(id);
    return message ? { seq, ...message } : [];
  });
  await indexMatches(transaction, numbered);
  const deliveries = entries.flatMap(({ message: { id, stream }, sinks }) =>
    sinks.map((sink) => ({ message_id: id, stream, sink, state: "pending", updated_at: now })),
  );
  for (const rows of inPieces(deliveries, ROWS_PER_STATEMENT)) {
    const queued = await insertNew<Lane>(transaction, "deliveries", rows, ["stream", "sink"]);
    counts.add(queued, { to: "pending" });
    await breathe();
  }
  return added.map(({ id }) => id);
}

/** So that they are queued anew, behind what is waiting. */
async function forgetDelivered(transaction: Database, entries: readonly Entry[]): Promise<void> {
  const sinks = [...new Set(entries.flatMap((entry) => entry.sinks))];
  if (sinks.length === 0) return;
  await transaction
    .tables<OutboxTables>()
    .deleteFrom("deliveries")
    .where(
      "message_id",
      "in",
      entries.map(({ message }) => message.id),
    )
    .where(unindexed("sink"), "in", sinks)
    .where(unindexed("state"), "=", "delivered")
    .execute();
}

interface AppendOptions {
  readonly onAdded?: (id: string) => void;
  /** Also queues what has been delivered before. */
  readonly again?: boolean;
  readonly signal?: AbortSignal;
}

/**
 * Adds each message for its sinks, all in one transaction. What is already there stays as it is. Each piece is written
 * before the next is asked for, so memory holds only one, and PostgreSQL never finds the transaction idle for long.
 */
export function appendPieces(
  database: Database,
  pieces: Iterable<readonly Entry[]>,
  { onAdded, again, signal }: AppendOptions = {},
): Promise<void> {
  const append = async (transaction: Database) => {
    const counts = new LaneCounts();
    for (const entries of pieces) {
      signal?.throwIfAborted();
      if (again) await forgetDelivered(transaction, entries);
      if (entries.length > 0) for (const id of await insert(transaction, entries, counts)) onAdded?.(id);
      await breathe();
    }
    // Last, so that dispatchers go on working while the rows are written.
    if (!counts.isEmpty) await withLanesLock(transaction, (locked) => counts.save(locked));
  };
  return withMessagesLock(database, append, signal);
}
