import { sql } from "kysely";
import type { Database } from "../database/database.js";

interface Tables {
  operator_leases: { holder: string; operator: string; lease_until: number };
}

/** A daemon may have another key on each network, so a holder is followed by this and its network. */
const ON = " on ";

/** Says whose daemons are running on this store. Any number of them can hold a lease for one operator. */
export class OperatorLeaseStore {
  private readonly query;

  constructor(private readonly database: Database) {
    this.query = database.tables<Tables>();
  }

  /** A lease without a network holds on all of them. */
  async renew(holder: string, operator: string, leaseMs: number, network?: string): Promise<void> {
    const lease = { lease_until: sql<number>`${this.database.now} + ${leaseMs}` };
    await this.query
      .insertInto("operator_leases")
      .values({ holder: network === undefined ? holder : `${holder}${ON}${network}`, operator, ...lease })
      .onConflict((conflict) => conflict.columns(["holder", "operator"]).doUpdateSet(lease))
      .execute();
  }

  /** Also removes the leases that crashed daemons have left behind. */
  async release(holder: string): Promise<void> {
    const rows = await this.query.selectFrom("operator_leases").select("holder").execute();
    const own = [holder, ...rows.map((row) => row.holder).filter((each) => each.startsWith(`${holder}${ON}`))];
    await this.query
      .deleteFrom("operator_leases")
      .where((row) => row.or([row("holder", "in", own), row("lease_until", "<", this.database.now)]))
      .execute();
  }

  /** The operators whose daemons are running on a network, or on any. */
  async running(network?: string): Promise<Set<string>> {
    const rows = await this.query
      .selectFrom("operator_leases")
      .select(["holder", "operator"])
      .where("lease_until", ">", this.database.now)
      .execute();
    const holdsThere = (holder: string) => !network || !holder.includes(ON) || holder.endsWith(`${ON}${network}`);
    return new Set(rows.filter(({ holder }) => holdsThere(holder)).map(({ operator }) => operator));
  }
}
