import { sql } from "kysely";
import type { FinalFate, SignedAttempt } from "../../submit/submitter.js";
import type { ClaimFacts } from "../../workers/firing/claim-rules.js";
import { isClaimable, outbidBy, resultOf } from "../../workers/firing/claim-rules.js";
import type {
  Claim,
  ClaimRequest,
  ClaimResult,
  ClaimStore,
  JournalAnswer,
  LiveClaim,
  Retry,
  Spending,
  Stop,
} from "../../workers/firing/claims.js";
import type { OwedWindow } from "../../workers/windows/window.js";
import { queueOf } from "../../workers/windows/window.js";
import type { Database } from "../database/database.js";
import { readControl, readControls, stopOf } from "./control-rows.js";
import { giveUp } from "./give-up.js";
import { stepOneFacts } from "./step-one-facts.js";
import {
  claimedQueues,
  lastSentLedger,
  lockWorker,
  owedIn,
  readWindow,
  type SubmissionStatus,
  setWorker,
  updateWindows,
  workerFrom,
  workerTables,
} from "./worker-tables.js";

async function liveClaims(database: Database, by: { network: string } | { id: number }) {
  const rows = await workerTables(database)
    .selectFrom("claims")
    .innerJoin("windows", "windows.window_id", "claims.window_id")
    .leftJoin("submissions", "submissions.seq", "claims.submission")
    .selectAll("claims")
    .select(["windows.body", "windows.state", "submissions.attempts", database.now.as("now")])
    .where((row) => ("id" in by ? row("claims.seq", "=", by.id) : row("claims.network", "=", by.network)))
    .execute();
  return rows.map((row) => {
    const claim: LiveClaim = {
      id: row.seq,
      network: row.network,
      window: JSON.parse(row.body),
      operator: row.operator,
      sourceAccount: row.source_account,
      subscriptionId: row.subscription_id ?? undefined,
      leaseEnded: row.lease_until <= row.now,
      owed: row.state === "owed",
      attempts: JSON.parse(row.attempts ?? "[]"),
    };
    return { claim, submission: row.submission };
  });
}

/** Takes the worker's lock, so that the facts hold until the transaction ends. */
async function claimFacts(transaction: Database, window: OwedWindow): Promise<ClaimFacts | undefined> {
  const worker = await lockWorker(transaction, window.workerId);
  if (!worker) return undefined;
  const owed = owedIn(transaction, window.workerId, queueOf(window)).select("window_id").limit(1);
  return {
    worker: workerFrom(worker),
    isStopped: stopOf(await readControl(transaction, window.workerId)) !== undefined,
    landedLedger: worker.landed_ledger,
    claimedQueues: await claimedQueues(transaction, window.workerId),
    stored: await readWindow(transaction, window.windowId),
    oldestId: (await owed.orderBy("condition_ledger").orderBy("seq").executeTakeFirst())?.window_id,
    hasUnreadCall: (await owed.where("landed", "is not", null).executeTakeFirst()) !== undefined,
  };
}

function statusOf(fate: FinalFate): SubmissionStatus {
  if (fate.kind === "landed") return fate.successful ? "succeeded" : "failed";
  return fate.kind === "unknown" ? "unknown" : "expired";
}

/** Writes what became of a row of the journal. */
export async function concludeSubmission(transaction: Database, seq: number, fate: FinalFate): Promise<void> {
  const landed = fate.kind === "landed" && {
    hash: fate.hash,
    ledger: fate.ledger,
    fee: fate.fee,
    cost: fate.feeCharged,
  };
  await workerTables(transaction)
    .updateTable("submissions")
    .set({ status: statusOf(fate), ...landed, ...(fate.kind === "cannot-land" && { cost: 0 }) })
    .where("seq", "=", seq)
    .execute();
}

/** Claims, the leases on source accounts that go with them, and the journal. */
export class SqlClaimStore implements ClaimStore {
  private readonly events = new EventTarget();

  constructor(private readonly database: Database) {}

  async stopped(): Promise<Map<string, Stop>> {
    const stopped = new Map<string, Stop>();
    for (const [workerId, control] of await readControls(this.database)) {
      const stop = stopOf(control);
      if (stop) stopped.set(workerId, stop);
    }
    return stopped;
  }

  stepOne(leaderId: string, window: OwedWindow) {
    return stepOneFacts(this.database, leaderId, window);
  }

  giveUp(windows: readonly OwedWindow[], reason: string, readThrough: number): Promise<void> {
    return giveUp(this.database, windows, reason, readThrough);
  }

  claim(request: ClaimRequest): Promise<ClaimResult> {
    const { network, window, operator, subscriptionId, reviewedUnder } = request;
    return this.database.transaction(async (transaction) => {
      const query = workerTables(transaction);
      const facts = await claimFacts(transaction, window);
      if (!facts || !isClaimable(request, facts)) return { kind: "lost" };
      const inUse = await query.selectFrom("claims").select("source_account").where("network", "=", network).execute();
      const taken = new Set(inUse.map((row) => row.source_account));
      for (const sourceAccount of request.sourceAccounts) {
        if (taken.has(sourceAccount)) continue;
        const row = await query
          .insertInto("claims")
          .values({
            network,
            worker_id: window.workerId,
            queue: queueOf(window),
            window_id: window.windowId,
            operator,
            source_account: sourceAccount,
            subscription_id: subscriptionId ?? null,
            lease_until: sql`${transaction.now} + ${request.leaseMs}`,
          })
          .onConflict((conflict) => conflict.doNothing())
          .returning("seq")
          .executeTakeFirst();
        if (!row) continue;
        const lastSent = await lastSentLedger(transaction, network, sourceAccount);
        const claim = { id: row.seq, network, window, operator, sourceAccount, subscriptionId, reviewedUnder };
        return { kind: "won", claim, minLedger: Math.max(facts.landedLedger, lastSent) };
      }
      return { kind: "no-account" };
    });
  }

  journal(claim: Claim, attempt: SignedAttempt, spending: Spending): Promise<JournalAnswer> {
    const { workerId, windowId } = claim.window;
    return this.database.transaction(async (transaction) => {
      const query = workerTables(transaction);
      const worker = await lockWorker(transaction, workerId);
      const [live] = await liveClaims(transaction, { id: claim.id });
      const rivals = live && worker && outbidBy(attempt, { ...claim, ...live.claim }, workerFrom(worker));
      if (!live || !rivals) return "lost";
      // A pause takes the worker's lock too, so no envelope gets past one that has returned, not even a higher bid.
      if (stopOf(await readControl(transaction, workerId))) return "stopped";

      const reserved = Math.max(0, ...rivals.map((rival) => rival.fee));
      const fee = Math.max(reserved, attempt.fee);
      const spent = await new SqlClaimStore(transaction).spent(workerId, claim.operator, spending.day);
      if (spent - reserved + fee > spending.budgetStroops) return "over-budget";

      const values = { attempts: JSON.stringify([...rivals, attempt]), hash: attempt.hash, fee, cost: fee };
      let { submission } = live;
      if (submission !== null) {
        // A submitter leaves a restore's sequence only once that has landed.
        const set = rivals.length > 0 ? values : { status: "succeeded" as const };
        await query.updateTable("submissions").set(set).where("seq", "=", submission).execute();
      }
      if (rivals.length === 0) {
        ({ seq: submission } = await query
          .insertInto("submissions")
          .values({
            ...values,
            network: claim.network,
            worker_id: workerId,
            window_id: windowId,
            operator: claim.operator,
            source_account: claim.sourceAccount,
            subscription_id: claim.subscriptionId ?? null,
            status: "pending",
            day: spending.day,
            created_at: transaction.now,
          })
          .returning("seq")
          .executeTakeFirstOrThrow());
      }
      await query
        .updateTable("claims")
        .set({ submission, lease_until: sql`${transaction.now} + ${spending.leaseMs}` })
        .where("seq", "=", claim.id)
        .execute();
      return "journalled";
    });
  }

  /** The stroops that an operator has paid, or may yet pay, for a worker on one day. */
  async spent(workerId: string, operator: string, day: number): Promise<number> {
    const row = await workerTables(this.database)
      .selectFrom("submissions")
      .select((rows) => rows.fn.sum<number | null>("cost").as("cost"))
      .where("worker_id", "=", workerId)
      .where("day", "=", day)
      .where("operator", "=", operator)
      .executeTakeFirst();
    return row?.cost ?? 0;
  }

  async live(network: string): Promise<LiveClaim[]> {
    return (await liveClaims(this.database, { network })).map(({ claim }) => claim);
  }

  relinquish(claim: Claim): Promise<LiveClaim | undefined> {
    return this.database.transaction(async (transaction) => {
      await lockWorker(transaction, claim.window.workerId);
      await workerTables(transaction)
        .updateTable("claims")
        .set({ lease_until: 0 })
        .where("seq", "=", claim.id)
        .execute();
      return (await liveClaims(transaction, { id: claim.id }))[0]?.claim;
    });
  }

  onFinished(listener: () => void, signal: AbortSignal): void {
    this.events.addEventListener("finished", listener, { signal });
  }

  async finish(claim: LiveClaim, fate: FinalFate, retry?: Retry): Promise<boolean> {
    const ended = await this.end(claim, fate, retry);
    if (ended) this.events.dispatchEvent(new Event("finished"));
    return ended;
  }

  private end(claim: LiveClaim, fate: FinalFate, retry?: Retry): Promise<boolean> {
    const { workerId, windowId } = claim.window;
    return this.database.transaction(async (transaction) => {
      const query = workerTables(transaction);
      const worker = await lockWorker(transaction, workerId, { outdate: fate.kind === "unknown" });
      const [live] = await liveClaims(transaction, { id: claim.id });
      const last = live?.claim.attempts.at(-1);
      if (!worker || !live || last?.hash !== claim.attempts.at(-1)?.hash) return false;
      if (!last && !live.claim.leaseEnded) return false;
      await query.deleteFrom("claims").where("seq", "=", claim.id).execute();

      if (live.submission !== null) await concludeSubmission(transaction, live.submission, fate);

      const update = (set: Parameters<typeof updateWindows>[1]) =>
        updateWindows(transaction, set).where("window_id", "=", windowId);
      const { status, ledger = 0, hash: txHash } = resultOf(live.claim, fate);
      if (status === "submitted") {
        await update({ landed: JSON.stringify({ ledger, txHash, by: claim.operator }) }).execute();
        await setWorker(transaction, workerId, { landed_ledger: Math.max(worker.landed_ledger, ledger) });
      } else if (status === "unknown") {
        await update({ state: "unknown" }).where("state", "=", "owed").execute();
      } else if (retry) {
        const { tries = {} } = (await readWindow(transaction, windowId)) ?? {};
        const after = retry(tries[claim.operator]);
        const all = JSON.stringify({ ...tries, [claim.operator]: after.tries });
        await update({ tries: all, refused_ledger: after.refusedLedger }).execute();
      }
      return true;
    });
  }
}
