import { InputError, SiderealError } from "../../base/errors.js";
import { targetKey } from "../../chain/ledger/calls/call-finder.js";
import type { CallDefinition } from "../call-definition.js";
import { failure, type SubmitFailed, type SubmitOutcome } from "../call-result.js";
import { type AccountRead, signerProblem } from "../channels/accounts.js";
import type { Balances } from "../channels/balances.js";
import { assertSameNetwork } from "../fate/fate.js";
import { billedOperations, type Draft } from "../fees/bidder.js";
import { BASE_FEE_STROOPS, FeeCapExceededError, type FeeConfig, fitFee, resolveFee } from "../fees/fees.js";
import type { InclusionBid } from "../fees/inclusion-bid.js";
import { ledgersToSign } from "../signers/signer.js";
import { isShortfall, readMaxInstructions, widen } from "../simulation/instruction-margin.js";
import { type Simulated, type Simulation, simulateCall } from "../simulation/simulate.js";
import { withResourceFee } from "../simulation/soroban-data.js";
import type { Landed, SubmitOptions } from "../submitter.js";
import { type Call, callOperation, restoreOperation } from "./envelopes.js";
import { Flight, type FlightContext, type FlightEnd } from "./flight.js";

/** Gives anything with the `sequenceNumber()` of the Stellar SDK's Account. */
export type LoadAccount = (accountId: string) => Promise<{ sequenceNumber(): string }>;

export interface SubmissionContext extends FlightContext {
  fees: Required<FeeConfig>;
  trimPadding: boolean;
  validForLedgers: number;
  loadAccount: LoadAccount | undefined;
  bids: InclusionBid;
  balances: Balances;
  /** For each contract and function, how often it has run out of resources since a call of it last succeeded. */
  shortfalls: Map<string, number>;
  /** For each contract and function, the SorobanTransactionData of its last call that succeeded. */
  lastCalls: Map<string, string>;
}

interface Accounts {
  operator: AccountRead;
  source: AccountRead;
  feeAccount: AccountRead | undefined;
}

/** The state changed between simulation and the ledger, so a new simulation is likely to work. */
const OUTDATED = /InsufficientRefundableFee$|ResourceLimitExceeded$|EntryArchived$/;
const TRIES = 3;

const spendable = (account: AccountRead) => Number(account.state?.spendable ?? 0n);

export function failureOf(end: FlightEnd, what: string): SubmitFailed {
  if (end.kind !== "landed") return failure(end.reason, end.kind === "cannot-land", end.hash);
  const why = [end.resultCode ?? "its result is unreadable", end.hostError].filter(Boolean).join(", ");
  return failure(`The ${what} failed in ledger ${end.ledger}: ${why}`, true, end.hash);
}

/** One call, from simulation to outcome. It throws only while nothing is in flight. */
export class Submission {
  private minLedger: number;
  /** What is left of the caller's budget. */
  private budget: number;
  private shortfalls: number;
  private readonly target: string;

  constructor(
    private readonly context: SubmissionContext,
    private readonly call: Call,
    private readonly feeBump: CallDefinition["feeBump"],
    private readonly options: SubmitOptions & { sourceAccount: string },
  ) {
    // Every landing is seen through the tip, so a node at the tip knows of them all.
    this.minLedger = Math.max(options.minLedger ?? 0, context.tip.latest?.sequence ?? 0);
    this.budget = options.maxFeeStroops ?? Infinity;
    this.target = targetKey(call);
    this.shortfalls = Math.max(options.shortfalls ?? 0, context.shortfalls.get(this.target) ?? 0);
  }

  async run(): Promise<SubmitOutcome> {
    const { client, signer } = this.context;
    const { journal, signal } = this.options;
    await assertSameNetwork(client, signer.networkPassphrase, signal);
    let triesLeft = journal ? 1 : TRIES;
    let restored = false;
    for (;;) {
      const [usual, accounts] = await Promise.all([this.simulate(), this.readAccounts()]);
      const simulation = await this.withMargin(usual, accounts);
      if (simulation.status !== "ok") return simulation;
      const unusable =
        accounts.source.id !== signer.publicKey && signerProblem(accounts.source, signer.publicKey, "low");
      if (unusable) return { ...failure(unusable, false), unusableChannel: true };
      if (simulation.restore && restored) return failure("The call's entries are still archived after a restore", true);

      const { draft, bid, fee } = await this.prepare(simulation, accounts);
      const end = await new Flight(this.context, draft, bid, this.options).run();
      const endedAt = end.kind === "landed" ? end.ledger : (this.context.tip.latest?.sequence ?? 0);
      this.minLedger = Math.max(this.minLedger, endedAt);
      if (end.kind === "landed") this.budget -= end.feeCharged;
      if (end.kind === "landed" && draft.purpose === "call") this.countShortfall(end);
      if (end.kind === "landed" && end.successful) {
        const { hash, ledger, feeCharged } = end;
        restored = draft.purpose === "restore";
        if (restored) continue;
        this.context.lastCalls.set(this.target, simulation.transactionData);
        return { status: "submitted", hash, ledger, fee: { ...fee, totalStroops: end.fee }, feeCharged };
      }
      const curable =
        end.kind === "landed" ? OUTDATED.test(end.resultCode ?? "") : end.kind === "cannot-land" && end.sequenceTaken;
      if (!curable || --triesLeft === 0) return failureOf(end, draft.purpose);
    }
  }

  private simulate(instructionLeeway?: number): Promise<Simulation> {
    const { client, signer } = this.context;
    const reading = { minLedger: this.minLedger, signal: this.options.signal };
    return simulateCall(client, { ...this.call, source: signer.publicKey, instructionLeeway, ...reading });
  }

  private async withMargin(usual: Simulation, accounts: Accounts): Promise<Simulation> {
    if (!(this.shortfalls > 0) || usual.status !== "ok" || usual.restore) return usual;
    const { client, bids } = this.context;
    const { signal } = this.options;
    const [maxInstructions, bid] = await Promise.all([
      readMaxInstructions(client, { signal }),
      bids.at(usual.latestLedger, signal),
    ]);
    return widen(usual, {
      shortfalls: this.shortfalls,
      maxInstructions,
      simulate: (leeway) => this.simulate(leeway),
      canPay: (minResourceFee) => this.canPay(minResourceFee, bid, accounts),
    });
  }

  private countShortfall(end: Landed): void {
    const { shortfalls } = this.context;
    if (end.successful) shortfalls.delete(this.target);
    else if (isShortfall(end)) shortfalls.set(this.target, ++this.shortfalls);
  }

  private async readAccounts(): Promise<Accounts> {
    const { accounts, balances, signer } = this.context;
    const read = (id: string) => accounts.read(id, { minLedger: this.minLedger, signal: this.options.signal });
    const [operator, source, feeAccount] = await Promise.all([
      read(signer.publicKey),
      read(this.options.sourceAccount),
      this.feeBump && read(this.feeBump.sourceAccount),
    ]);
    await balances.observe(operator);
    if (feeAccount) await balances.observe(feeAccount);
    return { operator, source, feeAccount };
  }

  /** Checks all that can be checked before anything is signed. */
  private async prepare(simulation: Simulated, accounts: Accounts) {
    const { signer, tip, bids, loadAccount, validForLedgers } = this.context;
    const { operator, source, feeAccount } = accounts;
    const problem =
      signerProblem(operator, signer.publicKey, "medium") ??
      (feeAccount && signerProblem(feeAccount, signer.publicKey, "low"));
    if (problem || !source.state) throw new InputError("unusable_account", problem ?? "");

    const { transactionData, minResourceFee } = simulation.restore ?? simulation;
    const bid = this.withinCap(await bids.at(simulation.latestLedger, this.options.signal), minResourceFee);
    const { fee, payer, cap } = this.price(minResourceFee, bid, accounts);
    const sequence = loadAccount ? BigInt((await loadAccount(source.id)).sequenceNumber()) : source.state.sequence;
    const signedAtLedger = Math.max(simulation.latestLedger, source.ledger, tip.latest?.sequence ?? 0);
    const draft: Draft = {
      purpose: simulation.restore ? "restore" : "call",
      source: source.id,
      sequence: sequence + 1n,
      signedAtLedger,
      maxLedger: signedAtLedger + ledgersToSign(signer) + validForLedgers + 1,
      operations: [simulation.restore ? restoreOperation(operator.id) : callOperation(operator.id, this.call)],
      // Only the resource fee in here can pay for rent and events; padding the transaction's fee alone would not.
      sorobanData: withResourceFee(transactionData, fee.resourceFeeStroops),
      resourceFee: fee.resourceFeeStroops,
      payer,
      cap,
    };
    return { draft, bid, fee };
  }

  private get cap(): number {
    return Math.min(this.context.fees.maxFeeStroops, this.feeBump?.maxFeeStroops ?? Infinity, this.budget);
  }

  /** A node's statistics remember a surge for 50 ledgers, so a bid that the cap has no room for may not be needed. */
  private withinCap(bid: number, minResourceFee: string): number {
    const most = Math.floor((this.cap - Number(minResourceFee)) / billedOperations(1, true));
    return this.context.trimPadding && bid > most ? Math.max(BASE_FEE_STROOPS, Math.floor(most / 2)) : bid;
  }

  private canPay(minResourceFee: string, bid: number, accounts: Accounts): boolean {
    try {
      this.price(minResourceFee, bid, accounts);
      return true;
    } catch (error) {
      if (error instanceof SiderealError && /^(fee_cap_exceeded|insufficient_balance)$/.test(error.code)) return false;
      throw error;
    }
  }

  private price(minResourceFee: string, bid: number, { operator, source, feeAccount }: Accounts) {
    const { fees, trimPadding } = this.context;
    const { cap } = this;
    const quote = (bumped: boolean) => {
      const inclusion = bid * billedOperations(1, bumped);
      // What is left of a budget may be nothing, which is no cap to fit a fee to.
      if (trimPadding && cap >= 1) return fitFee(minResourceFee, { ...fees, maxFeeStroops: cap }, inclusion);
      const fee = resolveFee(minResourceFee, fees, inclusion);
      if (!(fee.totalStroops <= cap)) throw new FeeCapExceededError(fee.totalStroops, cap);
      return fee;
    };
    // The operator pays for a channel that has run dry, which leaves one account to keep funded.
    const dry = !feeAccount && source.id !== operator.id && spendable(source) < quote(false).totalStroops;
    const payer = dry ? operator : feeAccount;
    const fee = quote(payer !== undefined);
    const funds = spendable(payer ?? source);
    if (funds < fee.totalStroops) {
      const message = `${(payer ?? source).id} can spend ${funds} stroops, and the fee is ${fee.totalStroops}`;
      throw new SiderealError("insufficient_balance", message, { retryable: true });
    }
    return { fee, payer: payer?.id, cap: Math.min(cap, funds) };
  }
}
