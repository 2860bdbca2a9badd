import { breathe } from "../../base/breathe.js";
import type { Message } from "../../notify/outbox/message.js";
import type { Database } from "../database/database.js";
import { ROWS_PER_STATEMENT } from "./outbox-append.js";
import type { OutboxTables } from "./outbox-tables.js";

/** The messages that were queued for a sink before this one, in the same lane, and are not delivered. In pieces. */
export async function* overtakenBy(
  database: Database,
  sink: string,
  { id, stream }: Message,
): AsyncIterable<Message[]> {
  const query = database.tables<OutboxTables>();
  const own = await query
    .selectFrom("deliveries")
    .select("seq")
    .where((where) => where.and({ message_id: id, sink }))
    .executeTakeFirst();
  if (!own) return;
  // In this order, so that a dead letter that is replayed meanwhile is met in one state or the other.
  for (const state of ["dead", "pending"] as const) {
    for (let past: number | undefined = 0; past !== undefined; await breathe()) {
      const rows: (Message & { seq: number })[] = await query
        .selectFrom("deliveries as d")
        .innerJoin("messages as m", "m.id", "d.message_id")
        .select(["d.seq", "m.id", "m.stream", "m.type", "m.network", "m.body"])
        .where((where) => where.and({ "d.state": state, "d.stream": stream, "d.sink": sink }))
        .where("d.seq", ">", past)
        .where("d.seq", "<", own.seq)
        .orderBy("d.seq")
        .limit(ROWS_PER_STATEMENT)
        .execute();
      if (rows.length > 0) yield rows;
      past = rows[ROWS_PER_STATEMENT - 1]?.seq;
    }
  }
}
