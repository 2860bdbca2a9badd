import { createHash } from "node:crypto";
import { Address, StrKey, xdr } from "@stellar/stellar-sdk";
import { networkId } from "../../chain/xdr/address.js";
import { InputError } from "../../errors.js";

export type TransactionBody = xdr.Transaction | xdr.FeeBumpTransaction;

export interface Call {
  contractId: string;
  functionName: string;
  /** Each argument's ScVal in base64. */
  encodedArgs: readonly string[];
}

export interface TransactionParts {
  source: string;
  sequence: bigint;
  fee: number;
  /** Exclusive. */
  maxLedger: number;
  operations: xdr.Operation[];
  sorobanData?: xdr.SorobanTransactionData;
}

/** The hash that names a transaction and that its signatures cover. */
export function transactionHash(networkPassphrase: string, body: TransactionBody): Buffer {
  const type =
    body instanceof xdr.Transaction ? xdr.EnvelopeType.envelopeTypeTx : xdr.EnvelopeType.envelopeTypeTxFeeBump;
  return createHash("sha256").update(networkId(networkPassphrase)).update(type.toXdr()).update(body.toXdr()).digest();
}

/** The 32 bytes of a G address. The message leaves the text out, since a secret key is the likeliest mistake. */
export function accountBytes(account: string): Uint8Array {
  try {
    return StrKey.decodeEd25519PublicKey(account);
  } catch {
    throw new InputError("invalid_account", "An operator, channel or fee account must be a valid G… address");
  }
}

const muxed = (account: string) => xdr.MuxedAccount.keyTypeEd25519(accountBytes(account));

/** It carries no authorization entry, so the operator's signature lets the contract spend nothing. */
export function callOperation(operator: string, call: Call): xdr.Operation {
  if (!StrKey.isValidContract(call.contractId)) {
    throw new InputError("invalid_contract", "The contract to call must be a valid C… address");
  }
  if (!/^\w{1,32}$/.test(call.functionName)) {
    throw new InputError("invalid_function", "A function's name has 1 to 32 letters, digits and underscores");
  }
  const hostFunction = xdr.HostFunction.hostFunctionTypeInvokeContract(
    new xdr.InvokeContractArgs({
      contractAddress: new Address(call.contractId).toScAddress(),
      functionName: call.functionName,
      args: call.encodedArgs.map((arg) => xdr.ScVal.fromXdr(arg, "base64")),
    }),
  );
  const body = xdr.OperationBody.invokeHostFunction(new xdr.InvokeHostFunctionOp({ hostFunction, auth: [] }));
  return new xdr.Operation({ sourceAccount: muxed(operator), body });
}

export function restoreOperation(operator: string): xdr.Operation {
  const body = xdr.OperationBody.restoreFootprint(new xdr.RestoreFootprintOp({ ext: xdr.ExtensionPoint.v0() }));
  return new xdr.Operation({ sourceAccount: muxed(operator), body });
}

/** Bounded by ledger and not by time, so that one read of the account can prove that it will never land. */
export function buildTransaction(parts: TransactionParts): xdr.Transaction {
  const bounds = new xdr.PreconditionsV2({
    timeBounds: null,
    ledgerBounds: new xdr.LedgerBounds({ minLedger: 0, maxLedger: parts.maxLedger }),
    minSeqNum: null,
    minSeqAge: 0n,
    minSeqLedgerGap: 0,
    extraSigners: [],
  });
  return new xdr.Transaction({
    sourceAccount: muxed(parts.source),
    fee: parts.fee,
    seqNum: parts.sequence,
    cond: xdr.Preconditions.precondV2(bounds),
    memo: xdr.Memo.memoNone(),
    operations: parts.operations,
    ext: parts.sorobanData ? xdr.TransactionExt.sorobanData(parts.sorobanData) : xdr.TransactionExt.v0(),
  });
}

export function buildFeeBump(inner: xdr.TransactionV1Envelope, payer: string, fee: number): xdr.FeeBumpTransaction {
  return new xdr.FeeBumpTransaction({
    feeSource: muxed(payer),
    fee: BigInt(fee),
    innerTx: xdr.FeeBumpTransactionInnerTx.envelopeTypeTx(inner),
    ext: xdr.FeeBumpTransactionExt.v0(),
  });
}

/** The envelope in base64. */
export function envelopeOf(tx: TransactionBody, signatures: xdr.DecoratedSignature[]): string {
  const envelope =
    tx instanceof xdr.Transaction
      ? xdr.TransactionEnvelope.envelopeTypeTx(new xdr.TransactionV1Envelope({ tx, signatures }))
      : xdr.TransactionEnvelope.envelopeTypeTxFeeBump(new xdr.FeeBumpTransactionEnvelope({ tx, signatures }));
  return Buffer.from(envelope.toXdr()).toString("base64");
}
