import type { Batch, ChannelStore, Owner, Reservation, StoredChannel } from "../../workers/channels/channel-store.js";
import type { Database } from "../database/database.js";
import type { WorkerTables } from "./worker-tables.js";
import { lastSentLedger } from "./worker-tables.js";

interface Tables extends Pick<WorkerTables, "claims"> {
  channels: StoredChannel & { network: string };
}

/** The first format that has the table. */
export const CHANNELS_FORMAT = 11;

/**
 * The row of `claims` that leases the operator's account. No worker's id has a colon and no window's is empty, so runners
 * see only that the account is taken. The lease ends by what the chain shows, never by the clock.
 */
function leaseOf({ network, operator }: Owner) {
  return {
    network,
    worker_id: `channels:${network}`,
    queue: operator,
    window_id: "",
    operator,
    source_account: operator,
    lease_until: Number.MAX_SAFE_INTEGER,
  };
}

/** The channels that daemons have made, and the lease on the operator's account while they make more. */
export class SqlChannelStore implements ChannelStore {
  constructor(private readonly database: Database) {}

  list(network: string): Promise<StoredChannel[]> {
    return this.database
      .tables<Tables>()
      .selectFrom("channels")
      .select(["account", "operator", "state", "ledger"])
      .where("network", "=", network)
      .orderBy("account")
      .execute();
  }

  reserve(owner: Owner, { accounts, lastLedger }: Batch, known: number): Promise<Reservation> {
    const { network, operator } = owner;
    return this.database.exclusively("channels", async (transaction) => {
      const query = transaction.tables<Tables>();
      const stored = await new SqlChannelStore(transaction).list(network);
      if (stored.filter((channel) => channel.operator === operator).length !== known) return { kind: "lost" };
      const lease = await query
        .insertInto("claims")
        .values(leaseOf(owner))
        .onConflict((conflict) => conflict.doNothing())
        .returning("seq")
        .executeTakeFirst();
      if (!lease) return { kind: "lost" };
      const rows = accounts.map((account) => ({ ...owner, account, state: "pending" as const, ledger: lastLedger }));
      await query.insertInto("channels").values(rows).execute();
      return { kind: "won", minLedger: await lastSentLedger(transaction, network, operator) };
    });
  }

  conclude(owner: Owner, { accounts, lastLedger }: Batch, made: readonly string[], ledger: number): Promise<void> {
    return this.database.exclusively("channels", async (transaction) => {
      const query = transaction.tables<Tables>();
      const pending = await query
        .deleteFrom("channels")
        .where("network", "=", owner.network)
        .where("account", "in", accounts)
        .where("state", "=", "pending")
        .where("ledger", "=", lastLedger)
        .returning("account")
        .execute();
      // The lease may by now be that of a later batch.
      if (pending.length === 0) return;
      await new SqlChannelStore(transaction).adopt(owner, made, ledger);
      const { worker_id, queue } = leaseOf(owner);
      await query.deleteFrom("claims").where("worker_id", "=", worker_id).where("queue", "=", queue).execute();
    });
  }

  async adopt(owner: Owner, accounts: readonly string[], ledger: number): Promise<void> {
    if (accounts.length === 0) return;
    await this.database.exclusively("channels", (transaction) =>
      transaction
        .tables<Tables>()
        .insertInto("channels")
        .values(accounts.map((account) => ({ ...owner, account, state: "made" as const, ledger })))
        .onConflict((conflict) => conflict.doNothing())
        .execute(),
    );
  }

  async forget(network: string, accounts: readonly string[], ledger: number): Promise<void> {
    if (accounts.length === 0) return;
    await this.database.exclusively("channels", (transaction) =>
      transaction
        .tables<Tables>()
        .deleteFrom("channels")
        .where("network", "=", network)
        .where("account", "in", accounts)
        .where("state", "=", "made")
        .where("ledger", "<=", ledger)
        .execute(),
    );
  }
}
