import type { Generated, Selectable } from "kysely";
import type { BackstopStore, StoredSubscription } from "../../backstop/backstop-store.js";
import type { Intervention } from "../../backstop/decision.js";
import type { BackstopSubscription } from "../../backstop/subscription.js";
import type { Page, PageQuery } from "../../base/page.js";
import type { Settlement } from "../../workers/windows/settlement.js";
import type { Database } from "../database/database.js";
import { conditionsOf } from "../database/find-rows.js";
import { filteredPage, pageBySeq } from "../database/paging.js";
import type { WorkerTables } from "../workers/worker-tables.js";

interface Tables extends Pick<WorkerTables, "windows"> {
  backstops: {
    seq: Generated<number>;
    subscription_id: string;
    worker_id: string;
    grace_ledgers: number;
    created_at: number;
    cancelled_at: number | null;
  };
  interventions: {
    seq: Generated<number>;
    subscription_id: string;
    window_id: string;
    worker_id: string;
    body: string;
    created_at: number;
  };
}

export interface StoredIntervention extends Intervention {
  /** Unix milliseconds. */
  readonly createdAt: number;
  /** The call that settled the window in the end, whoever made it. */
  readonly settlement?: Settlement;
}

function subscriptionFrom(row: Selectable<Tables["backstops"]>): StoredSubscription {
  return {
    subscriptionId: row.subscription_id,
    workerId: row.worker_id,
    tier: "time-insensitive",
    graceLedgers: row.grace_ledgers,
    createdAt: row.created_at,
    cancelledAt: row.cancelled_at ?? undefined,
  };
}

export class SqlBackstopStore implements BackstopStore {
  constructor(private readonly database: Database) {}

  private get query() {
    return this.database.tables<Tables>();
  }

  async save(subscriptions: readonly BackstopSubscription[]): Promise<void> {
    for (const { subscriptionId, workerId, graceLedgers } of subscriptions) {
      const terms = { worker_id: workerId, grace_ledgers: graceLedgers };
      await this.query
        .insertInto("backstops")
        .values({ subscription_id: subscriptionId, ...terms, created_at: this.database.now })
        .onConflict((conflict) => conflict.column("subscription_id").doUpdateSet(terms))
        .execute();
    }
  }

  async get(subscriptionId: string): Promise<StoredSubscription | undefined> {
    const row = await this.query
      .selectFrom("backstops")
      .selectAll()
      .where("subscription_id", "=", subscriptionId)
      .executeTakeFirst();
    return row && subscriptionFrom(row);
  }

  async cancel(subscriptionId: string): Promise<boolean> {
    const { numUpdatedRows } = await this.query
      .updateTable("backstops")
      .set((row) => ({ cancelled_at: row.fn.coalesce("cancelled_at", this.database.now) }))
      .where("subscription_id", "=", subscriptionId)
      .executeTakeFirst();
    return numUpdatedRows > 0n;
  }

  async record(intervention: Intervention): Promise<void> {
    const { subscriptionId, windowId, workerId } = intervention;
    const body = JSON.stringify(intervention);
    await this.query
      .insertInto("interventions")
      .values({
        subscription_id: subscriptionId,
        window_id: windowId,
        worker_id: workerId,
        body,
        created_at: this.database.now,
      })
      .onConflict((conflict) => conflict.columns(["subscription_id", "window_id"]).doUpdateSet({ body }))
      .execute();
  }

  subscriptions(query: PageQuery): Promise<Page<StoredSubscription>> {
    return pageBySeq(this.query.selectFrom("backstops").selectAll(), query, subscriptionFrom);
  }

  interventions(query: PageQuery & { subscriptionId?: string; workerId?: string }): Promise<Page<StoredIntervention>> {
    const rows = this.query
      .selectFrom("interventions")
      .leftJoin("windows", "windows.window_id", "interventions.window_id")
      .select(["interventions.seq", "interventions.body", "interventions.created_at", "windows.settlement"]);
    const conditions = conditionsOf({ subscription_id: query.subscriptionId, worker_id: query.workerId });
    const toItem = (row: { body: string; created_at: number; settlement: string | null }): StoredIntervention => ({
      ...JSON.parse(row.body),
      createdAt: row.created_at,
      settlement: row.settlement === null ? undefined : JSON.parse(row.settlement),
    });
    return filteredPage(this.database, { table: "interventions", conditions }, rows, query, toItem);
  }
}
