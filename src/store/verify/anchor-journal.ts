import type { FinalFate, SignedAttempt } from "../../submit/submitter.js";
import type { AnchorJournal, Sending } from "../../verify/anchors/log-store.js";
import type { Owner } from "../../workers/channels/channel-store.js";
import type { Database } from "../database/database.js";
import { concludeSubmission } from "../workers/claim-store.js";
import { lastSentLedger, workerTables } from "../workers/worker-tables.js";

/** Stands where a call's rows have a worker's id. No worker's has a colon, so runners see only that an account is taken. */
const senderOf = ({ network }: Owner) => `anchor:${network}`;

async function liveClaim(database: Database, owner: Owner) {
  const row = await workerTables(database)
    .selectFrom("claims")
    .innerJoin("submissions", "submissions.seq", "claims.submission")
    .select(["claims.seq as claim", "submissions.seq as submission", "attempts"])
    .where("claims.worker_id", "=", senderOf(owner))
    .where("queue", "=", owner.operator)
    .executeTakeFirst();
  return row && { ...row, attempts: JSON.parse(row.attempts) as SignedAttempt[] };
}

async function lastAnchorLedger(database: Database, owner: Owner): Promise<number> {
  const last = await workerTables(database)
    .selectFrom("submissions")
    .select((rows) => rows.fn.max("ledger").as("ledger"))
    .where("worker_id", "=", senderOf(owner))
    .where("operator", "=", owner.operator)
    .executeTakeFirst();
  return last?.ledger ?? 0;
}

/** The claim and the journal's row are written together, so the claim ends by what the chain shows, never by the clock. */
export class SqlAnchorJournal implements AnchorJournal {
  constructor(private readonly database: Database) {}

  async inFlight(owner: Owner): Promise<SignedAttempt[]> {
    return (await liveClaim(this.database, owner))?.attempts ?? [];
  }

  async freeAccount(network: string, accounts: readonly string[]): Promise<string | undefined> {
    const claims = workerTables(this.database).selectFrom("claims").where("network", "=", network);
    const taken = new Set((await claims.select("source_account").execute()).map((row) => row.source_account));
    return accounts.find((account) => !taken.has(account));
  }

  record(owner: Owner, attempt: SignedAttempt, { readAt, day, outbids }: Sending): Promise<boolean> {
    const { network, operator } = owner;
    const { hash, fee, sourceAccount } = attempt;
    return this.database.exclusively("anchors", async (transaction) => {
      const query = workerTables(transaction);
      const live = await liveClaim(transaction, owner);
      const values = { attempts: JSON.stringify([...(live?.attempts ?? []), attempt]), hash, fee, cost: fee };
      if (live) {
        if (live.attempts.at(-1)?.hash !== outbids) return false;
        await query.updateTable("submissions").set(values).where("seq", "=", live.submission).execute();
        return true;
      }
      if (outbids !== undefined || (await lastAnchorLedger(transaction, owner)) > readAt) return false;
      const whose = { network, worker_id: senderOf(owner), window_id: "", operator, source_account: sourceAccount };
      const claim = await query
        .insertInto("claims")
        .values({ ...whose, queue: operator, lease_until: 0 })
        .onConflict((conflict) => conflict.doNothing())
        .returning("seq")
        .executeTakeFirst();
      if (!claim) return false;
      // Only now is it certain that no call from this account ends unseen.
      if ((await lastSentLedger(transaction, network, sourceAccount)) > attempt.signedAtLedger) {
        await query.deleteFrom("claims").where("seq", "=", claim.seq).execute();
        return false;
      }
      const { seq: submission } = await query
        .insertInto("submissions")
        .values({ ...whose, ...values, status: "pending", day, created_at: transaction.now })
        .returning("seq")
        .executeTakeFirstOrThrow();
      await query.updateTable("claims").set({ submission }).where("seq", "=", claim.seq).execute();
      return true;
    });
  }

  finish(owner: Owner, attempts: readonly SignedAttempt[], fate: FinalFate): Promise<void> {
    return this.database.exclusively("anchors", async (transaction) => {
      const live = await liveClaim(transaction, owner);
      if (!live || live.attempts.at(-1)?.hash !== attempts.at(-1)?.hash) return;
      await workerTables(transaction).deleteFrom("claims").where("seq", "=", live.claim).execute();
      await concludeSubmission(transaction, live.submission, fate);
    });
  }
}
