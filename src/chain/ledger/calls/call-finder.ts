import type { SiderealError } from "../../../base/errors.js";
import { getOrAdd } from "../../../base/get-or-add.js";
import { UnknownXdrError, XdrError } from "../../xdr/walk.js";
import { NewerEnvelopeError } from "../envelope.js";
import { undecodableLedger } from "../pairing.js";
import type { ContractCall, EnvelopeView, LedgerSlice, LedgerStamp, TransactionView } from "../views.js";
import { type CallArguments, operationArguments, tracedArguments } from "./call-arguments.js";
import { stands, traceCalls } from "./call-trace.js";
import { functionNameAt } from "./calls.js";
import { type ContractRun, contractRunOf, instancesInFootprint } from "./contract-run.js";
import { type TargetContract, TargetIndex } from "./target-index.js";

/** One function of one contract. */
export type CallTarget = Pick<ContractCall, "contractId" | "functionName">;

/** A successful transaction that reached a contract through another, on a source that did not record what it called. */
export type UnseenCall = Pick<ContractCall, "ledger" | "order" | "txHash" | "contractId">;

/** What one ledger holds for one target. It keeps none of the ledger's bytes alive. */
export interface TargetCalls {
  /** Successful ones only, at any depth, in the order in which they were made. */
  readonly calls: readonly ContractCall[];
  readonly unseen: readonly UnseenCall[];
  /** `ledger_undecodable`, if a transaction that may have called this target cannot be read. */
  readonly error?: SiderealError;
}

export function targetKey({ contractId, functionName }: CallTarget): string {
  return `${contractId} ${functionName}`;
}

/** Finds the calls of any number of targets in one pass over a ledger. */
export class CallFinder {
  private readonly targets = new TargetIndex();

  add({ contractId, functionName }: CallTarget): void {
    this.targets.add(contractId, functionName);
  }

  /** By `targetKey`, leaving out targets that the ledger has nothing for. Throws `ledger_undecodable` for damage. */
  find(slice: LedgerSlice): Map<string, TargetCalls> {
    if (this.targets.isEmpty) return new Map();
    const search = new LedgerSearch(this.targets, slice);
    try {
      if (slice.envelopes) for (const envelope of slice.envelopes) search.readEnvelope(envelope);
      else for (const transaction of slice.transactions) search.readTransaction(transaction);
    } catch (error) {
      throw error instanceof XdrError ? undecodableLedger(slice.sequence, error.message, error) : error;
    }
    return search.inApplyOrder();
  }
}

interface Findings {
  calls: ContractCall[];
  unseen: UnseenCall[];
  error?: SiderealError;
}

class LedgerSearch {
  private readonly found = new Map<string, Findings>();

  constructor(
    private readonly targets: TargetIndex,
    private readonly ledger: LedgerStamp,
  ) {}

  readEnvelope(envelope: EnvelopeView): void {
    const run = contractRunOf(envelope);
    if (!run) return;
    const instances = instancesInFootprint(run);
    const reachable = instances.flatMap((at) => this.targets.at(envelope.bytes, at) ?? []);
    this.readRun(envelope, run, new Set(reachable));
  }

  readTransaction(transaction: TransactionView): void {
    try {
      this.readEnvelope(transaction.envelope);
    } catch (error) {
      if (!(error instanceof NewerEnvelopeError)) throw error;
      if (transaction.status === "SUCCESS") this.readNewer(transaction, error);
    }
  }

  /** The sort is stable, which keeps the calls of one transaction in order. */
  inApplyOrder(): Map<string, TargetCalls> {
    for (const { calls, unseen } of this.found.values()) {
      calls.sort((a, b) => a.order - b.order);
      unseen.sort((a, b) => a.order - b.order);
    }
    return this.found;
  }

  /** `reachable` holds the targets' contracts that the transaction could run. */
  private readRun(envelope: EnvelopeView, { operation, callee }: ContractRun, reachable: Set<TargetContract>): void {
    const called = callee && this.targets.at(operation.bytes, callee.contractAt);
    const isDirect = callee && called?.functionNames.has(callee.functionName);
    // A contract cannot be re-entered, so the envelope shows the only call of the one that it names.
    if (called) reachable.delete(called);
    if (!isDirect && reachable.size === 0) return;
    const { transaction } = envelope;
    if (transaction.status !== "SUCCESS") return;

    const addCall = ({ contractId }: TargetContract, functionName: string, given: CallArguments | undefined) => {
      if (!given) return;
      const { sequence: ledger, closeTime } = this.ledger;
      const { order, hash: txHash, status } = transaction;
      const call = { ledger, closeTime, order, txHash, status, by: operation.source, contractId, functionName };
      this.findingsOf(call).calls.push({ ...call, ...given });
    };
    if (called && isDirect) addCall(called, callee.functionName, operationArguments(operation));
    if (reachable.size === 0) return;

    const { calls, isComplete } = settlingCalls(transaction);
    for (const call of calls) {
      const contract = this.targets.at(call.bytes, call.contractAt);
      if (!contract || !reachable.has(contract) || !contract.functionNames.has(call.functionName)) continue;
      addCall(contract, call.functionName, tracedArguments(call));
    }
    if (isComplete) return;
    for (const { contractId, functionNames } of reachable) {
      for (const functionName of functionNames) this.addUnseen({ contractId, functionName }, transaction);
    }
  }

  /** The footprint may lie beyond what is new. But however a protocol lays it out, it has to name its contracts. */
  private readNewer(transaction: TransactionView, newer: NewerEnvelopeError): void {
    const named = this.targets.namedIn(newer.bytes);
    if (named.size === 0) return;
    try {
      const envelope = newer.unwalked();
      const run = contractRunOf(envelope);
      if (run) this.readRun(envelope, run, named);
    } catch (error) {
      if (!(error instanceof UnknownXdrError)) throw error;
      this.readOpaque(transaction, newer, named);
    }
  }

  /** Neither the top-level call nor its source can be read, so no call can be reported, and only some ruled out. */
  private readOpaque(transaction: TransactionView, newer: NewerEnvelopeError, named: Set<TargetContract>): void {
    const { calls, isComplete } = settlingCalls(transaction);
    for (const contract of named) {
      const traced = calls.filter(({ bytes, contractAt }) => this.targets.at(bytes, contractAt) === contract);
      for (const functionName of contract.functionNames) {
        if (isComplete && !traced.some((call) => call.functionName === functionName)) continue;
        const target = { contractId: contract.contractId, functionName };
        if (newer.bytes.includes(symbolOf(functionName))) this.addError(target, newer.message);
        else this.addUnseen(target, transaction);
      }
    }
  }

  private addUnseen(target: CallTarget, { order, hash: txHash }: TransactionView): void {
    this.findingsOf(target).unseen.push({ ledger: this.ledger.sequence, order, txHash, contractId: target.contractId });
  }

  private addError(target: CallTarget, reason: string): void {
    const error = undecodableLedger(this.ledger.sequence, reason);
    // Until its stack is text, an error holds the receiver of every frame, and through this one the whole ledger.
    error.stack = String(error.stack);
    this.findingsOf(target).error ??= error;
  }

  private findingsOf(target: CallTarget): Findings {
    return getOrAdd(this.found, targetKey(target), () => ({ calls: [], unseen: [] }));
  }
}

/** The calls of a successful transaction that a verdict may rest on: those that stand, and whose trace has no hole. */
function settlingCalls(transaction: TransactionView) {
  const { calls, isComplete } = traceCalls(transaction);
  const settling = calls.filter((call) => stands(call) && !call.hasGap);
  const named = settling.map((call) => ({ ...call, functionName: functionNameAt(call.bytes, call.call.nameAt) }));
  return { calls: named, isComplete };
}

/** With its length, so that `claim` is not found in `claim_rewards`. */
function symbolOf(functionName: string): Buffer {
  return Buffer.concat([Buffer.of(0, 0, 0, functionName.length), Buffer.from(functionName)]);
}
