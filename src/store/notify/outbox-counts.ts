import { sql } from "kysely";
import { breathe } from "../../base/breathe.js";
import { getOrAdd } from "../../base/get-or-add.js";
import { inPieces } from "../../base/in-pieces.js";
import type { Lane } from "../../notify/outbox/outbox.js";
import type { Database } from "../database/database.js";
import type { DeliveryState, OutboxTables } from "./outbox-tables.js";

type Move = { from?: DeliveryState; to?: DeliveryState };

const LANES_PER_STATEMENT = 500;

export const NO_BACKLOG = { pending: 0, dead: 0 };

/** The undelivered alerts of each sink, or of each stream, that has any. */
export async function backlogsBy(database: Database, key: keyof Lane, exceptStream = "") {
  const rows = await database
    .tables<OutboxTables>()
    .selectFrom("lanes")
    .select(sql.ref<string>(key).as("name"))
    .select(sql<number>`cast(sum(pending) as bigint)`.as("pending"))
    .select(sql<number>`cast(sum(dead) as bigint)`.as("dead"))
    .where((where) => where.or([where("pending", ">", 0), where("dead", ">", 0)]))
    .where("stream", "<>", exceptStream)
    .groupBy(key)
    .execute();
  return new Map(rows.map(({ name, ...backlog }) => [name, backlog]));
}

/** What a transaction has done to the number of each lane's pending and dead deliveries. */
export class LaneCounts {
  private readonly changes = new Map<string, Lane & typeof NO_BACKLOG>();

  get isEmpty(): boolean {
    return this.changes.size === 0;
  }

  /** Counts deliveries that have left one state for another. A new one comes from none, and a dropped one goes to none. */
  add(deliveries: readonly Lane[], move: Move): this {
    for (const lane of deliveries) this.addMany(lane, 1, move);
    return this;
  }

  addMany({ stream, sink }: Lane, count: number, { from, to }: Move): this {
    const gain = (state: DeliveryState) => count * (Number(to === state) - Number(from === state));
    const change = getOrAdd(this.changes, JSON.stringify([stream, sink]), () => ({ stream, sink, ...NO_BACKLOG }));
    change.pending += gain("pending");
    change.dead += gain("dead");
    return this;
  }

  /** Call it under the lanes' lock. */
  async save(transaction: Database): Promise<void> {
    for (const batch of inPieces(this.changes.values(), LANES_PER_STATEMENT)) {
      await transaction
        .tables<OutboxTables>()
        .insertInto("lanes")
        .values(batch)
        .onConflict((conflict) =>
          conflict
            .columns(["stream", "sink"])
            .doUpdateSet({ pending: sql`lanes.pending + excluded.pending`, dead: sql`lanes.dead + excluded.dead` }),
        )
        .execute();
      await breathe();
    }
  }
}
