import { type Clock, pause } from "../../base/clock.js";
import { SiderealError } from "../../base/errors.js";
import { signerProblem } from "../../submit/channels/accounts.js";
import { DEFAULT_LOW_BALANCE_STROOPS } from "../../submit/channels/balances.js";
import { billedOperations } from "../../submit/fees/bidder.js";
import { fitFee } from "../../submit/fees/fees.js";
import { InclusionBid } from "../../submit/fees/inclusion-bid.js";
import { Flight, type FlightEnd } from "../../submit/sending/flight.js";
import { ledgersToSign } from "../../submit/signers/signer.js";
import { withResourceFee } from "../../submit/simulation/soroban-data.js";
import type { SignedAttempt } from "../../submit/submitter.js";
import type { KeepTerms } from "../forecast/keeping.js";
import { ChoreSender, type ChoreSenderOptions } from "./chore-sender.js";
import type { KeepAliveStore } from "./journal.js";
import type { Room, Slice } from "./slice.js";

const POLL_MS = 50;

export interface SliceSenderOptions extends ChoreSenderOptions {
  store: KeepAliveStore;
  /** The accounts that it may send from, in order of preference. The operator pays, whichever it is. */
  accounts: () => readonly string[];
  lowBalanceStroops?: number | undefined;
  clock: Clock;
}

export interface Try {
  readonly terms: KeepTerms;
  /** The ledger as of which the contract was read. */
  readonly readAt: number;
  readonly day: number;
  /** How many ledgers the transaction has in which to land. */
  readonly validFor: number;
  readonly signal: AbortSignal;
}

/** Sends one slice at a time, and concludes those that other processes have left in flight. */
export class SliceSender extends ChoreSender<SliceSenderOptions> {
  private readonly bids: InclusionBid;

  constructor(options: SliceSenderOptions) {
    super(options, options.store);
    this.bids = new InclusionBid(options.client, "sorobanInclusionFee");
  }

  /** Concludes the journal's slice if it can. True if it is still in flight. */
  async isInFlight(tip: number, signal: AbortSignal): Promise<boolean> {
    return (await this.conclude(tip, signal))?.kind === "pending";
  }

  /** An account that no call wants. It waits for one until the ledger after `tip` at most. */
  async freeAccount(tip: number, signal: AbortSignal): Promise<string | undefined> {
    const { network, store, accounts, mayTakeAccount, clock } = this.options;
    while (!signal.aborted) {
      const latest = this.options.tip.latest?.sequence ?? tip;
      const free = (await mayTakeAccount(latest)) && (await store.freeAccount(network, accounts()));
      if (free) return free;
      if (latest > tip) break;
      await pause(clock, POLL_MS, signal);
    }
    return undefined;
  }

  /** What a slice may offer now, and what it must bid if it goes in a fee bump. */
  async room({ terms, readAt, day, signal }: Try): Promise<{ room: Room; bid: number }> {
    const { store, lowBalanceStroops = DEFAULT_LOW_BALANCE_STROOPS } = this.options;
    const { operator: id } = this.owner;
    // Before the balance, so that a call which lands between the two reads is counted twice and not missed.
    const committed = await store.committed(this.owner);
    const minLedger = Math.max(readAt, this.options.tip.latest?.sequence ?? 0);
    const operator = await this.context.accounts.read(id, { minLedger, signal });
    const problem = signerProblem(operator, id, "low");
    if (problem) throw new SiderealError("unusable_account", problem);
    const room = {
      fee_cap: terms.maxFeeStroops,
      budget: terms.dailyFeeStroops - (await store.spent(this.owner, terms.contractId, day)),
      balance: Number(operator.state?.spendable ?? 0n) - committed - lowBalanceStroops,
    };
    return { room, bid: (await this.bids.at(readAt, signal)) * billedOperations(1, true) };
  }

  /** Undefined if nothing was sent: a call or another replica came first, or the limits leave less than they did. */
  async send(slice: Slice, from: string, attempt: Try): Promise<FlightEnd | undefined> {
    const { terms, readAt, day, validFor, signal } = attempt;
    const { store, mayTakeAccount } = this.options;
    const { operator } = this.owner;
    const [source, { room, bid: bumpBid }] = await Promise.all([
      this.context.accounts.read(from, { minLedger: readAt, signal }),
      this.room(attempt),
    ]);
    const cap = Math.min(slice.cap, ...Object.values(room));
    if (!source.state || signerProblem(source, operator, "low")) return undefined;
    if (Number(slice.minResourceFee) + bumpBid > cap) return undefined;

    const { resourceFeeStroops: resourceFee } = fitFee(slice.minResourceFee, { ...terms, maxFeeStroops: cap }, bumpBid);
    const sorobanData = withResourceFee(slice.transactionData, resourceFee);
    const content = { purpose: "keep-alive" as const, operations: [slice.operation], sorobanData, resourceFee };
    const place = {
      source: from,
      sequence: source.state.sequence + 1n,
      payer: from === operator ? undefined : operator,
    };
    const maxLedger = source.ledger + ledgersToSign(this.options.signer) + validFor + 1;
    const bounds = { signedAtLedger: source.ledger, maxLedger };

    const attempts: SignedAttempt[] = [];
    const budget = { contractId: terms.contractId, stroops: terms.dailyFeeStroops };
    let isSigned = false;
    const journal = async (signed: SignedAttempt) => {
      isSigned = true;
      if (attempts.length === 0 && !(await mayTakeAccount(signed.signedAtLedger))) return false;
      const isRecorded = await store.record(this.owner, signed, {
        readAt,
        day,
        budget,
        outbids: attempts.at(-1)?.hash,
      });
      if (isRecorded) attempts.push(signed);
      return isRecorded;
    };
    const bid = bumpBid / billedOperations(1, true);
    const end = await new Flight(this.context, { ...content, ...place, ...bounds, cap }, bid, {
      journal,
      signal,
    }).run();
    if (attempts.length === 0) return isSigned && end.kind !== "pending" ? undefined : end;
    await this.finish(attempts, end);
    return end;
  }
}
