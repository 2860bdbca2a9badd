import type { Database } from "../database/database.js";

interface Tables {
  outages: { network: string; cursor: number; announced_at: number };
}

/** A network's outage that has been announced, and is not yet over. */
export interface Outage {
  /** The last ledger that was read before it. */
  readonly cursor: number;
  /** Unix milliseconds. */
  readonly announcedAt: number;
}

const toOutage = (row?: Tables["outages"]) => row && { cursor: row.cursor, announcedAt: row.announced_at };

/** Of several replicas that begin or end the same outage, only one is given it. */
export class OutageStore {
  constructor(private readonly database: Database) {}

  async get(network: string): Promise<Outage | undefined> {
    const rows = this.database.tables<Tables>().selectFrom("outages").selectAll();
    return toOutage(await rows.where("network", "=", network).executeTakeFirst());
  }

  async begin(network: string, cursor: number): Promise<Outage | undefined> {
    const row = await this.database
      .tables<Tables>()
      .insertInto("outages")
      .values({ network, cursor, announced_at: this.database.now })
      .onConflict((conflict) => conflict.column("network").doNothing())
      .returningAll()
      .executeTakeFirst();
    return toOutage(row);
  }

  async end(network: string): Promise<Outage | undefined> {
    const removal = this.database.tables<Tables>().deleteFrom("outages").where("network", "=", network);
    return toOutage(await removal.returningAll().executeTakeFirst());
  }
}
