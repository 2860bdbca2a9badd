import type { Owner } from "../../workers/channels/channel-store.js";
import type { KeepAliveStore } from "../../workers/upkeep/journal.js";
import type { Database } from "../database/database.js";
import { SqlChoreJournal, spentOn } from "./chore-journal.js";
import { workerTables } from "./worker-tables.js";

interface Tables {
  kept_contracts: { network: string; contract_id: string; own_ledgers: number };
}

export class SqlKeepAliveStore extends SqlChoreJournal implements KeepAliveStore {
  constructor(database: Database) {
    super(database, "keep-alive");
  }

  spent(owner: Owner, contractId: string, day: number): Promise<number> {
    return spentOn(this.database, owner, contractId, day);
  }

  async committed({ network, operator }: Owner): Promise<number> {
    const row = await workerTables(this.database)
      .selectFrom("claims")
      .innerJoin("submissions", "submissions.seq", "claims.submission")
      .select((rows) => rows.fn.sum<number | null>("cost").as("cost"))
      .where("claims.network", "=", network)
      .where("claims.operator", "=", operator)
      .executeTakeFirst();
    return row?.cost ?? 0;
  }

  async ownLife(network: string, contractId: string): Promise<number | undefined> {
    const rows = this.database.tables<Tables>().selectFrom("kept_contracts").select("own_ledgers");
    const row = await rows.where("network", "=", network).where("contract_id", "=", contractId).executeTakeFirst();
    return row?.own_ledgers;
  }

  async saveOwnLife(network: string, contractId: string, ledgers: number): Promise<void> {
    await this.database
      .tables<Tables>()
      .insertInto("kept_contracts")
      .values({ network, contract_id: contractId, own_ledgers: ledgers })
      .onConflict((conflict) => conflict.columns(["network", "contract_id"]).doUpdateSet({ own_ledgers: ledgers }))
      .execute();
  }
}
