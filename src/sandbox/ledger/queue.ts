import type { xdr } from "@stellar/stellar-sdk";
import type { StateView } from "../host.js";
import { inclusionBid, type Tx } from "./envelope.js";
import { type Outcome, transactionResult } from "./results.js";
import { BASE_FEE } from "./settings/settings.js";
import { checkForm, checkPayer, checkTransaction, leastBid, type Moment } from "./validate.js";

const PENDING_LEDGERS = 4;
const BAN_LEDGERS = 10;
const REPLACEMENT_FACTOR = 10n;

export interface Queued {
  tx: Tx;
  /** The part of the resource fee that is spent whatever happens. */
  nonRefundable: bigint;
}

export type Admission =
  { status: "PENDING" | "DUPLICATE" | "TRY_AGAIN_LATER" } | { status: "ERROR"; result: xdr.TransactionResult };

/** Transactions that wait for a ledger: at most one for each source account. */
export class TransactionQueue {
  private readonly bySource = new Map<string, Queued & { age: number }>();
  /** Hashes, and the last ledger of their ban. Oldest first. */
  private readonly banned = new Map<string, number>();

  holds(source: string): boolean {
    return this.bySource.has(source);
  }

  has(hash: string): boolean {
    return [...this.bySource.values()].some(({ tx }) => tx.hash === hash || tx.inner.hash === hash);
  }

  /** What stellar-core would answer, in the order in which it checks. */
  judge(tx: Tx, nonRefundable: bigint | undefined, state: StateView, moment: Moment): Admission {
    const refuse = (outcome: Outcome, bid = BASE_FEE * tx.slots): Admission => ({
      status: "ERROR",
      result: transactionResult(tx, outcome, tx.resourceFee + bid),
    });
    if (this.banned.has(tx.hash)) return { status: "TRY_AGAIN_LATER" };
    const rival = this.bySource.get(tx.source)?.tx;
    if (rival) {
      if (tx.hash === rival.hash || tx.hash === rival.inner.hash) return { status: "DUPLICATE" };
      if (tx.body.seqNum < rival.body.seqNum) return refuse({ code: "txBadSeq", outer: true });
      if (!tx.bump || tx.body.seqNum !== rival.body.seqNum) return { status: "TRY_AGAIN_LATER" };
      const needed = (REPLACEMENT_FACTOR * inclusionBid(rival) * tx.slots + rival.slots - 1n) / rival.slots;
      if (inclusionBid(tx) < needed) return refuse({ code: "txInsufficientFee", outer: true }, needed);
    }
    let committed = 0n;
    for (const { tx: other } of this.bySource.values()) {
      if (other !== rival && other.feeSource === tx.feeSource) committed += other.fee;
    }
    const fault =
      checkForm(tx, nonRefundable) ?? checkTransaction(tx, state, moment) ?? checkPayer(tx, state, committed);
    if (!fault) return { status: "PENDING" };
    return refuse(fault, fault.code === "txInsufficientFee" ? leastBid(tx) : undefined);
  }

  add(queued: Queued): void {
    this.bySource.set(queued.tx.source, { ...queued, age: 0 });
  }

  /** Takes out what lands in a ledger: whatever is still valid and bids `rate` for each operation. */
  take(state: StateView, moment: Moment, rate: bigint): Queued[] {
    for (const [hash, until] of this.banned) {
      if (until > moment.sequence) break;
      this.banned.delete(hash);
    }
    const chosen: Queued[] = [];
    for (const queued of this.bySource.values()) {
      const { tx } = queued;
      const isValid = !checkTransaction(tx, state, moment) && !checkPayer(tx, state, 0n);
      if (isValid && inclusionBid(tx) >= rate * tx.slots) chosen.push(queued);
      else if (isValid && ++queued.age < PENDING_LEDGERS) continue;
      this.bySource.delete(tx.source);
      this.banned.set(tx.hash, moment.sequence + BAN_LEDGERS);
    }
    return chosen;
  }
}
