import { xdr } from "@stellar/stellar-sdk";
import type { Applied, EntryChange, Host, LedgerInfo } from "../host.js";
import { loadAccount, saveAccount } from "./accounts.js";
import { sha256 } from "./bytes.js";
import { sourceOf, type Tx } from "./envelope.js";
import { feeEvent, memoAsMuxedId, movementEvent } from "./operations/asset-events.js";
import { applyClassic } from "./operations/classic-operations.js";
import type { Queued } from "./queue.js";
import { isSuccess, type Outcome, sorobanResult, transactionResult } from "./results.js";
import type { Overlay } from "./state.js";
import { checkTransaction } from "./validate.js";

interface Closing {
  host: Host;
  ledger: LedgerInfo;
  state: Overlay;
  /** Stroops charged for each operation. */
  rate: bigint;
  /** Whether the meta keeps the host's diagnostic events. */
  diagnostics: boolean;
}

interface Execution {
  outcome: Outcome;
  operations: xdr.OperationMetaV2[];
  applied?: Applied;
}

/** Charges every fee, applies every transaction in the order given, then pays the refunds. */
export async function applyTransactions(queued: Queued[], closing: Closing): Promise<xdr.TransactionResultMetaV1[]> {
  const { state, ledger, rate, diagnostics } = closing;
  const charged = queued.map((each) => {
    const charge = each.tx.resourceFee + rate * each.tx.slots;
    return { ...each, charge, feeProcessing: addToPayer(state, each.tx, -charge) };
  });
  const executed = [];
  for (const each of charged) executed.push({ ...each, ...(await execute(each, closing)) });

  return executed.map(({ tx, nonRefundable, charge, feeProcessing, txChangesBefore, outcome, operations, applied }) => {
    const success = applied?.code === "success" ? applied : undefined;
    const unused = tx.resourceFee - nonRefundable - (success?.refundableFee ?? 0n);
    const refund = loadAccount(state, tx.feeSource) ? unused : 0n;
    const fees = new xdr.SorobanTransactionMetaExtV1({
      ext: xdr.ExtensionPoint.v0(),
      totalNonRefundableResourceFeeCharged: nonRefundable,
      totalRefundableResourceFeeCharged: success?.refundableFee ?? 0n,
      rentFeeCharged: success?.rentFee ?? 0n,
    });
    const sorobanMeta = { ext: xdr.SorobanTransactionMetaExt.v1(fees), returnValue: success?.returnValue ?? null };
    const meta = new xdr.TransactionMetaV4({
      ext: xdr.ExtensionPoint.v0(),
      txChangesBefore,
      operations,
      txChangesAfter: [],
      sorobanMeta: tx.soroban ? new xdr.SorobanTransactionMetaV2(sorobanMeta) : null,
      events: [charge, -refund].filter(Boolean).map((fee) => feeEvent(tx.feeSource, fee, ledger.networkPassphrase)),
      diagnosticEvents: diagnostics && applied ? applied.diagnostics : [],
    });
    const result = transactionResult(tx, outcome, charge - refund);
    return new xdr.TransactionResultMetaV1({
      ext: xdr.ExtensionPoint.v0(),
      result: new xdr.TransactionResultPair({ transactionHash: tx.hash, result }),
      feeProcessing,
      txApplyProcessing: xdr.TransactionMeta.v4(meta),
      postTxApplyFeeProcessing: refund ? addToPayer(state, tx, refund) : [],
    });
  });
}

function addToPayer(state: Overlay, tx: Tx, stroops: bigint): xdr.LedgerEntryChange[] {
  const fork = state.fork();
  saveAccount(fork, tx.feeSource, { balance: (loadAccount(state, tx.feeSource)?.balance ?? 0n) + stroops });
  return state.merge(fork);
}

async function execute(queued: Queued, closing: Closing) {
  const { tx } = queued;
  const { state, ledger } = closing;
  // An earlier transaction of this ledger may have changed the signers or the sequence, or merged the account.
  const moment = { sequence: ledger.sequence, earliest: ledger.closeTime, latest: ledger.closeTime };
  const fault = checkTransaction(tx, state, moment);
  const fork = state.fork();
  if (fault?.code !== "txNoAccount" && fault?.code !== "txBadSeq")
    saveAccount(fork, tx.source, { seqNum: tx.body.seqNum });
  const txChangesBefore = state.merge(fork);
  const execution: Execution = fault
    ? { outcome: fault, operations: [] }
    : ((await runSoroban(queued, closing)) ?? runClassic(tx, closing));
  return { txChangesBefore, ...execution };
}

const failed = (results: xdr.OperationResult[]): Execution => ({
  outcome: { code: "txFailed", results },
  operations: [],
});

const operationMeta = (changes: xdr.LedgerEntryChange[], events: xdr.ContractEvent[]) =>
  new xdr.OperationMetaV2({ ext: xdr.ExtensionPoint.v0(), changes, events });

function runClassic(tx: Tx, { state, ledger }: Closing): Execution {
  const whole = state.fork();
  const operations: xdr.OperationMetaV2[] = [];
  const results = tx.body.operations.map((operation) => {
    const source = sourceOf(operation, tx);
    const account = loadAccount(whole, source);
    if (!account) return xdr.OperationResult.opNoAccount();
    const fork = whole.fork();
    const events: xdr.ContractEvent[] = [];
    const result = applyClassic(operation.body, {
      state: fork,
      source,
      account,
      moved(movement) {
        const muxedId = movement.muxedId ?? memoAsMuxedId(tx.body.memo);
        events.push(movementEvent({ ...movement, muxedId }, ledger.networkPassphrase));
      },
    });
    if (isSuccess(result)) operations.push(operationMeta(whole.merge(fork), events));
    return result;
  });
  if (!results.every(isSuccess)) return failed(results);
  state.write(whole.changes);
  return { outcome: { code: "txSuccess", results }, operations };
}

async function runSoroban({ tx, nonRefundable }: Queued, closing: Closing): Promise<Execution | undefined> {
  const [first] = tx.body.operations;
  if (!tx.soroban?.data || !first) return undefined;
  const { host, state, ledger } = closing;
  const { operation, data: sorobanData, size: transactionSize } = tx.soroban;
  const source = sourceOf(first, tx);
  if (!loadAccount(state, source)) return failed([xdr.OperationResult.opNoAccount()]);
  const seed = sha256(tx.hash);
  let applied = await host.apply({ ledger, state, source, operation, sorobanData, transactionSize, seed });
  if (applied.code === "success" && applied.refundableFee > tx.resourceFee - nonRefundable) {
    applied = { code: "insufficientRefundableFee", diagnostics: applied.diagnostics };
  }
  if (applied.code !== "success") return { ...failed([sorobanResult(operation, applied.code)]), applied };
  const { returnValue = xdr.ScVal.scvVoid(), events } = applied;
  const hash = sha256(new xdr.InvokeHostFunctionSuccessPreImage({ returnValue, events }).toXdr());
  return {
    outcome: { code: "txSuccess", results: [sorobanResult(operation, "success", hash)] },
    operations: [operationMeta(state.merge(stamp(applied.changes, state)), events)],
    applied,
  };
}

/** Marks a host's changes with the closing ledger. An entry whose lifetime alone changed is not modified. */
function stamp(changes: EntryChange[], state: Overlay): Overlay {
  const fork = state.fork();
  for (const { key, after } of changes) {
    const before = state.get(key)?.entry;
    if (!after) fork.remove(key);
    else if (before?.data.equals(after.entry.data)) fork.write([{ key, after: { ...after, entry: before } }]);
    else fork.put(key, after.entry.data, after.liveUntil);
  }
  return fork;
}
