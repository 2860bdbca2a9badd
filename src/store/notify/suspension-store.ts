import type { Selectable } from "kysely";
import type { Page, PageQuery } from "../../base/page.js";
import type { Suspension } from "../../watch/monitors/backlog.js";
import type { Database } from "../database/database.js";
import { pageBySeq } from "../database/paging.js";
import type { OutboxTables } from "./outbox-tables.js";

export type StoredSuspension = Suspension & { readonly id: number };

type SuspensionFilter = Partial<Pick<Suspension, "id" | "network" | "state">>;

function toSuspension({ seq, from_ledger, to_ledger, ...row }: Selectable<OutboxTables["suspensions"]>) {
  return { id: seq, ...row, fromLedger: from_ledger, toLedger: to_ledger };
}

export class SuspensionStore {
  private readonly query;

  constructor(database: Database) {
    this.query = database.tables<OutboxTables>();
  }

  async find({ id, network, state }: SuspensionFilter): Promise<StoredSuspension[]> {
    const rows = await this.query
      .selectFrom("suspensions")
      .selectAll()
      .where((where) => where.and({ seq: id, network, state }))
      .orderBy("seq")
      .execute();
    return rows.map(toSuspension);
  }

  list(page: PageQuery): Promise<Page<StoredSuspension>> {
    return pageBySeq(this.query.selectFrom("suspensions").selectAll(), page, toSuspension);
  }

  /** Drops a monitor's, and gives them. */
  async forget(monitor: string): Promise<StoredSuspension[]> {
    const rows = await this.query.deleteFrom("suspensions").where("monitor", "=", monitor).returningAll().execute();
    return rows.map(toSuspension);
  }

  async save({ id, fromLedger, toLedger, ...suspension }: Suspension): Promise<void> {
    const row = { ...suspension, from_ledger: fromLedger, to_ledger: toLedger };
    if (id === undefined) await this.query.insertInto("suspensions").values(row).execute();
    else await this.query.updateTable("suspensions").set(row).where("seq", "=", id).execute();
  }
}
