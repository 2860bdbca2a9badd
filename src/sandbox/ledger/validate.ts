import { StrKey, xdr } from "@stellar/stellar-sdk";
import type { StateView } from "../host.js";
import { loadAccount, spendable } from "./accounts.js";
import { inclusionBid, isSoroban, sourceOf, type Tx } from "./envelope.js";
import { checkClassic, thresholdsOf } from "./operations/classic-operations.js";
import { isSuccess, type Outcome, sorobanResult } from "./results.js";
import { BASE_FEE, NETWORK_SETTINGS } from "./settings/settings.js";
import { SignatureCheck, Threshold } from "./signatures.js";
import { hasTtl, isTemporary, keyId } from "./state.js";

/** The ledger that a transaction would land in, and the close times that it might have. */
export interface Moment {
  sequence: number;
  earliest: number;
  latest: number;
}

/**
 * Why a transaction cannot be in a ledger, whatever the state. `nonRefundable` is the host's price for its resources.
 */
export function checkForm(tx: Tx, nonRefundable: bigint | undefined): Outcome | undefined {
  const { body, soroban } = tx;
  if (body.operations.length === 0) return { code: "txMissingOperation" };
  if (!soroban) return body.ext.type === "v0" ? checkBid(tx) : { code: "txMalformed" };
  // The fee of a fee bump may cover a resource fee that the inner transaction's does not.
  if (!soroban.data || body.operations.length > 1 || tx.resourceFee < 0n || tx.fee < tx.resourceFee) {
    return { code: "txMalformed" };
  }
  const { readOnly, readWrite } = soroban.data.resources.footprint;
  const keys = [...readOnly, ...readWrite].map(keyId);
  const isMuxed = [body.sourceAccount, body.operations[0]?.sourceAccount].some(
    (s) => s?.type === "keyTypeMuxedEd25519",
  );
  const isTagged = soroban.operation.type === "invokeHostFunction" && (isMuxed || body.memo.type !== "memoNone");
  if (isTagged || new Set(keys).size < keys.length || nonRefundable === undefined || nonRefundable > tx.resourceFee) {
    return { code: "txSorobanInvalid" };
  }
  return checkBid(tx);
}

function checkBid(tx: Tx): Outcome | undefined {
  return inclusionBid(tx) < leastBid(tx) ? { code: "txInsufficientFee", outer: true } : undefined;
}

/** A fee bump must bid at least the inner transaction's rate. */
export function leastBid(tx: Tx): bigint {
  const operations = BigInt(tx.body.operations.length || 1);
  const innerBid = tx.bump ? ((BigInt(tx.body.fee) - tx.resourceFee) * tx.slots + operations - 1n) / operations : 0n;
  return innerBid > BASE_FEE * tx.slots ? innerBid : BASE_FEE * tx.slots;
}

/** Why the fee source cannot pay. `committed` is what it has offered for other queued transactions. */
export function checkPayer(tx: Tx, state: StateView, committed: bigint): Outcome | undefined {
  const payer = loadAccount(state, tx.feeSource);
  if (!payer) return { code: "txNoAccount", outer: true };
  if (tx.bump) {
    const signatures = new SignatureCheck(tx.bump);
    if (!signatures.satisfies(payer, Threshold.low)) return { code: "txBadAuth", outer: true };
    if (signatures.hasSurplus) return { code: "txBadAuthExtra", outer: true };
  }
  return spendable(payer) < tx.fee + committed ? { code: "txInsufficientBalance", outer: true } : undefined;
}

/** Why the inner transaction cannot run on this state: bounds, sequence, signatures and operations. */
export function checkTransaction(tx: Tx, state: StateView, moment: Moment): Outcome | undefined {
  const { cond, seqNum, operations } = tx.body;
  const v2 = cond.type === "precondV2" ? cond.v2 : undefined;
  const times = cond.type === "precondTime" ? cond.timeBounds : v2?.timeBounds;
  const ledgers = v2?.ledgerBounds;
  const extraSigners = v2?.extraSigners ?? [];
  if (v2?.minSeqAge || v2?.minSeqLedgerGap || extraSigners.some((key) => key.type !== "signerKeyTypeEd25519")) {
    return { code: "txNotSupported" };
  }
  if ((times?.minTime ?? 0) > moment.earliest || (ledgers?.minLedger ?? 0) > moment.sequence) {
    return { code: "txTooEarly" };
  }
  if ((times?.maxTime || Infinity) < moment.latest || (ledgers?.maxLedger || Infinity) <= moment.sequence) {
    return { code: "txTooLate" };
  }
  const account = loadAccount(state, tx.source);
  if (!account) return { code: "txNoAccount" };
  if (account.seqNum >= seqNum || account.seqNum < (v2?.minSeqNum ?? seqNum - 1n)) return { code: "txBadSeq" };

  const signatures = new SignatureCheck(tx.inner);
  const isCosigned = extraSigners.every(
    (key) => key.type === "signerKeyTypeEd25519" && signatures.reaches([{ key: key.ed25519.value, weight: 1 }], 1),
  );
  if (!signatures.satisfies(account, Threshold.low) || !isCosigned) return { code: "txBadAuth" };

  const results = operations.map((operation) => {
    const source = sourceOf(operation, tx);
    const owner = loadAccount(state, source);
    // An earlier operation may yet create the source, so its master key stands in for it.
    const isSigned = owner
      ? signatures.satisfies(owner, thresholdOf(operation.body))
      : signatures.reaches([{ key: StrKey.decodeEd25519PublicKey(source), weight: 1 }], 1);
    if (!isSigned) return xdr.OperationResult.opBadAuth();
    if (!tx.soroban || !isSoroban(operation.body)) return checkClassic(operation.body, source);
    return sorobanResult(operation.body, isWellFormed(tx.soroban) ? "success" : "malformed");
  });
  if (!results.every(isSuccess)) return { code: "txFailed", results };
  return signatures.hasSurplus ? { code: "txBadAuthExtra" } : undefined;
}

function thresholdOf(body: xdr.OperationBody): number {
  switch (body.type) {
    case "accountMerge":
      return Threshold.high;
    case "setOptions":
      return body.value.signer || thresholdsOf(body.value).some((v) => v !== null) ? Threshold.high : Threshold.medium;
    case "bumpSequence":
    case "extendFootprintTtl":
    case "restoreFootprint":
      return Threshold.low;
    default:
      return Threshold.medium;
  }
}

function isWellFormed({ operation, data }: NonNullable<Tx["soroban"]>): boolean {
  const { readOnly = [], readWrite = [] } = data?.resources.footprint ?? {};
  if (operation.type === "extendFootprintTtl") {
    return readWrite.length === 0 && readOnly.every(hasTtl) && operation.value.extendTo < NETWORK_SETTINGS.maxEntryTtl;
  }
  if (operation.type === "restoreFootprint") {
    return readOnly.length === 0 && readWrite.every((key) => hasTtl(key) && !isTemporary(key));
  }
  return true;
}
