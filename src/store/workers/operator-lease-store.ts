import { sql } from "kysely";
import type { Database } from "../database/database.js";

interface Tables {
  operator_leases: { holder: string; operator: string; lease_until: number };
}

/** Says whose daemons are running on this store. Any number of them can hold a lease for one operator. */
export class OperatorLeaseStore {
  private readonly query;

  constructor(private readonly database: Database) {
    this.query = database.tables<Tables>();
  }

  async renew(holder: string, operator: string, leaseMs: number): Promise<void> {
    const lease = { lease_until: sql<number>`${this.database.now} + ${leaseMs}` };
    await this.query
      .insertInto("operator_leases")
      .values({ holder, operator, ...lease })
      .onConflict((conflict) => conflict.columns(["holder", "operator"]).doUpdateSet(lease))
      .execute();
  }

  /** Also removes the leases that crashed daemons have left behind. */
  async release(holder: string): Promise<void> {
    await this.query
      .deleteFrom("operator_leases")
      .where((row) => row.or([row("holder", "=", holder), row("lease_until", "<", this.database.now)]))
      .execute();
  }

  async running(): Promise<Set<string>> {
    const rows = await this.query
      .selectFrom("operator_leases")
      .select("operator")
      .where("lease_until", ">", this.database.now)
      .execute();
    return new Set(rows.map(({ operator }) => operator));
  }
}
