import { sql } from "kysely";
import { MATCH } from "../../notify/outbox/message.js";
import type { Database } from "../database/database.js";
import { backlogsBy, LaneCounts } from "./outbox-counts.js";
import { withLanesLock } from "./outbox-locks.js";
import type { OutboxTables } from "./outbox-tables.js";

/**
 * Moves a stream's undelivered matches to the lanes of another, from which they are still sent. Alarms stay, since
 * their ends follow in the same stream and must not overtake them.
 */
export async function handOverMatches(database: Database, from: string, to: string): Promise<void> {
  if (!(await backlogsBy(database, "stream")).has(from)) return;
  const isMatch = sql<boolean>`(select m.type from messages as m where m.id = deliveries.message_id) = ${MATCH}`;
  await withLanesLock(database, async (transaction) => {
    const counts = new LaneCounts();
    for (const state of ["pending", "dead"] as const) {
      const moved = await transaction
        .tables<OutboxTables>()
        .updateTable("deliveries")
        .set({ stream: to })
        .where((where) => where.and({ state, stream: from }))
        .where(isMatch)
        .returning(["stream", "sink"])
        .execute();
      const left = moved.map(({ sink }) => ({ stream: from, sink }));
      counts.add(left, { from: state }).add(moved, { to: state });
    }
    await counts.save(transaction);
  });
}
