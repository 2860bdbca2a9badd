import { sql } from "kysely";
import { breathe } from "../../base/breathe.js";
import { inPieces } from "../../base/in-pieces.js";
import type { Lane } from "../../notify/outbox/outbox.js";
import type { Database } from "../database/database.js";
import type { DeliveryState, OutboxTables } from "./outbox-tables.js";

const LANES_PER_STATEMENT = 500;

/** What a transaction has done to the number of each lane's pending and dead deliveries. */
export class LaneCounts {
  private readonly changes = new Map<string, Lane & { pending: number; dead: number }>();

  get isEmpty(): boolean {
    return this.changes.size === 0;
  }

  /** Counts deliveries that have left one state for another. A new one comes from none, and a dropped one goes to none. */
  add(deliveries: readonly Lane[], { from, to }: { from?: DeliveryState; to?: DeliveryState }): this {
    const gain = (state: DeliveryState) => Number(to === state) - Number(from === state);
    for (const { stream, sink } of deliveries) {
      const key = JSON.stringify([stream, sink]);
      const change = this.changes.get(key) ?? { stream, sink, pending: 0, dead: 0 };
      change.pending += gain("pending");
      change.dead += gain("dead");
      this.changes.set(key, change);
    }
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
