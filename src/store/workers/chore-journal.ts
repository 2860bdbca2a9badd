import type { FinalFate, SignedAttempt } from "../../submit/submitter.js";
import type { Owner } from "../../workers/channels/channel-store.js";
import type { ChoreJournal, ChoreSending } from "../../workers/upkeep/journal.js";
import type { Database } from "../database/database.js";
import { concludeSubmission } from "./claim-store.js";
import { lastSentLedger, type WorkerTables } from "./worker-tables.js";

export type Chore = "anchor" | "keep-alive";

/** `contract_id` is the contract that `keepAlive` sent a transaction for. */
type Tables = WorkerTables & { submissions: { contract_id: string | null } };
const choreTables = (database: Database) => database.tables<Tables>();

const LOCKS = { anchor: "anchors", "keep-alive": "keep-alive" } as const;

/** Stands where a call's rows have a worker's id. No worker's has a colon, so runners see only that an account is taken. */
export const choreSender = (chore: Chore, network: string) => `${chore}:${network}`;

async function liveClaim(database: Database, chore: Chore, owner: Owner) {
  const row = await choreTables(database)
    .selectFrom("claims")
    .innerJoin("submissions", "submissions.seq", "claims.submission")
    .select(["claims.seq as claim", "submissions.seq as submission", "attempts"])
    .where("claims.worker_id", "=", choreSender(chore, owner.network))
    .where("queue", "=", owner.operator)
    .executeTakeFirst();
  return row && { ...row, attempts: JSON.parse(row.attempts) as SignedAttempt[] };
}

async function lastLanded(database: Database, chore: Chore, owner: Owner): Promise<number> {
  const last = await choreTables(database)
    .selectFrom("submissions")
    .select((rows) => rows.fn.max("ledger").as("ledger"))
    .where("worker_id", "=", choreSender(chore, owner.network))
    .where("operator", "=", owner.operator)
    .executeTakeFirst();
  return last?.ledger ?? 0;
}

/** The stroops that have been paid, or may yet be paid, for keeping a contract alive on one day. */
export async function spentOn(database: Database, owner: Owner, contractId: string, day: number): Promise<number> {
  const row = await choreTables(database)
    .selectFrom("submissions")
    .select((rows) => rows.fn.sum<number | null>("cost").as("cost"))
    .where("worker_id", "=", choreSender("keep-alive", owner.network))
    .where("day", "=", day)
    .where("operator", "=", owner.operator)
    .where("contract_id", "=", contractId)
    .executeTakeFirst();
  return row?.cost ?? 0;
}

/** The claim and the journal's row are written together, so the claim ends by what the chain shows, never by the clock. */
export class SqlChoreJournal implements ChoreJournal {
  constructor(
    protected readonly database: Database,
    private readonly chore: Chore,
  ) {}

  async inFlight(owner: Owner): Promise<SignedAttempt[]> {
    return (await liveClaim(this.database, this.chore, owner))?.attempts ?? [];
  }

  async freeAccount(network: string, accounts: readonly string[]): Promise<string | undefined> {
    const claims = choreTables(this.database).selectFrom("claims").where("network", "=", network);
    const taken = new Set((await claims.select("source_account").execute()).map((row) => row.source_account));
    return accounts.find((account) => !taken.has(account));
  }

  record(owner: Owner, attempt: SignedAttempt, { readAt, day, outbids, budget }: ChoreSending): Promise<boolean> {
    const { network, operator } = owner;
    const { hash, fee, sourceAccount } = attempt;
    return this.database.exclusively(LOCKS[this.chore], async (transaction) => {
      const query = choreTables(transaction);
      const live = await liveClaim(transaction, this.chore, owner);
      const values = { attempts: JSON.stringify([...(live?.attempts ?? []), attempt]), hash, fee, cost: fee };
      if (budget) {
        const reserved = live?.attempts.at(-1)?.fee ?? 0;
        const spent = await spentOn(transaction, owner, budget.contractId, day);
        if (spent - reserved + fee > budget.stroops) return false;
      }
      if (live) {
        if (live.attempts.at(-1)?.hash !== outbids) return false;
        await query.updateTable("submissions").set(values).where("seq", "=", live.submission).execute();
        return true;
      }
      if (outbids !== undefined || (await lastLanded(transaction, this.chore, owner)) > readAt) return false;
      const whose = {
        network,
        worker_id: choreSender(this.chore, network),
        window_id: "",
        operator,
        source_account: sourceAccount,
      };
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
        .values({
          ...whose,
          ...values,
          contract_id: budget?.contractId,
          status: "pending",
          day,
          created_at: transaction.now,
        })
        .returning("seq")
        .executeTakeFirstOrThrow();
      await query.updateTable("claims").set({ submission }).where("seq", "=", claim.seq).execute();
      return true;
    });
  }

  finish(owner: Owner, attempts: readonly SignedAttempt[], fate: FinalFate): Promise<void> {
    return this.database.exclusively(LOCKS[this.chore], async (transaction) => {
      const live = await liveClaim(transaction, this.chore, owner);
      if (!live || live.attempts.at(-1)?.hash !== attempts.at(-1)?.hash) return;
      await choreTables(transaction).deleteFrom("claims").where("seq", "=", live.claim).execute();
      await concludeSubmission(transaction, live.submission, fate);
    });
  }
}
