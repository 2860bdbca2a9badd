// Transactions are put together as bytes. The Stellar SDK could hold a call's arguments and footprint only by decoding
// them, and it does not know the values of protocols newer than itself.
import { hash } from "node:crypto";
import { StrKey, xdr } from "@stellar/stellar-sdk";
import { InputError } from "../../base/errors.js";
import { INVOKE_HOST_FUNCTION } from "../../chain/ledger/calls/calls.js";
import { addressToXdr, networkId, parseAddress } from "../../chain/xdr/address.js";
import type { XdrReader } from "../../chain/xdr/reader.js";
import {
  skipFeeBumpTransaction,
  skipScVal,
  skipTransaction,
  skipTransactionEnvelope,
} from "../../chain/xdr/skip.generated.js";
import { type Skip, walk, walkWhole, XdrError } from "../../chain/xdr/walk.js";
import { words, writeSymbol } from "../../decode/specs/values/scval-writer.js";
import { readOrSkip } from "../read-or-skip.js";

const EnvelopeType = { transaction: 2, feeBump: 5 };
const INVOKE_CONTRACT = 0;

/** A Transaction or a FeeBumpTransaction, without its signatures. */
export class TransactionBody {
  constructor(
    readonly kind: keyof typeof EnvelopeType,
    readonly bytes: Buffer,
  ) {}
}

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
  /** The XDR of each Operation. */
  operations: readonly Uint8Array[];
  /** The XDR of the SorobanTransactionData. */
  sorobanData?: Uint8Array;
}

function int64(value: bigint): Buffer {
  const bytes = Buffer.alloc(8);
  bytes.writeBigInt64BE(value);
  return bytes;
}

const list = (items: readonly Uint8Array[]) => Buffer.concat([words(items.length), ...items]);
const optional = (item: Uint8Array | undefined) => list(item ? [item] : []);
const tagged = ({ kind, bytes }: TransactionBody) => Buffer.concat([words(EnvelopeType[kind]), bytes]);

/** The hash that names a transaction and that its signatures cover. */
export function transactionHash(networkPassphrase: string, body: TransactionBody): Buffer {
  return hash("sha256", Buffer.concat([networkId(networkPassphrase), tagged(body)]), "buffer");
}

/** The 32 bytes of a G address. The message leaves the text out, since a secret key is the likeliest mistake. */
export function accountBytes(account: string): Uint8Array {
  try {
    return StrKey.decodeEd25519PublicKey(account);
  } catch {
    throw new InputError("invalid_account", "An operator, channel or fee account must be a valid G… address");
  }
}

const muxed = (account: string) => xdr.MuxedAccount.keyTypeEd25519(accountBytes(account)).toXdr();

/** Bytes left over after an argument would be read as the operation's authorization entries. */
function argumentBytes(encoded: string, index: number): Buffer {
  const bytes = Buffer.from(encoded, "base64");
  try {
    walkWhole(bytes, skipScVal);
  } catch (error) {
    if (!(error instanceof XdrError)) throw error;
    throw new InputError("invalid_arguments", `Argument ${index + 1} is not one ScVal: ${error.message}`);
  }
  return bytes;
}

/** It carries no authorization entry, so the operator's signature lets the contract spend nothing. */
export function callOperation(operator: string, call: Call): Buffer {
  if (!StrKey.isValidContract(call.contractId)) {
    throw new InputError("invalid_contract", "The contract to call must be a valid C… address");
  }
  if (!/^\w{1,32}$/.test(call.functionName)) {
    throw new InputError("invalid_function", "A function's name has 1 to 32 letters, digits and underscores");
  }
  const contract = addressToXdr(parseAddress(call.contractId));
  // A bare Symbol is its ScVal without the type.
  const functionName = writeSymbol(call.functionName).subarray(4);
  const args = list(call.encodedArgs.map(argumentBytes));
  const authorizations = list([]);
  const type = words(INVOKE_HOST_FUNCTION, INVOKE_CONTRACT);
  return Buffer.concat([optional(muxed(operator)), type, contract, functionName, args, authorizations]);
}

export function restoreOperation(operator: string): Buffer {
  const body = xdr.OperationBody.restoreFootprint(new xdr.RestoreFootprintOp({ ext: xdr.ExtensionPoint.v0() }));
  return Buffer.concat([optional(muxed(operator)), body.toXdr()]);
}

/** Bounded by ledger and not by time, so that one read of the account can prove that it will never land. */
export function buildTransaction(parts: TransactionParts): TransactionBody {
  const bounds = new xdr.PreconditionsV2({
    timeBounds: null,
    ledgerBounds: new xdr.LedgerBounds({ minLedger: 0, maxLedger: parts.maxLedger }),
    minSeqNum: null,
    minSeqAge: 0n,
    minSeqLedgerGap: 0,
    extraSigners: [],
  });
  const fields = [
    muxed(parts.source),
    words(parts.fee),
    int64(parts.sequence),
    xdr.Preconditions.precondV2(bounds).toXdr(),
    xdr.Memo.memoNone().toXdr(),
    list(parts.operations),
    // The extension's arm 0 is empty, and its arm 1 is the Soroban data.
    optional(parts.sorobanData),
  ];
  return new TransactionBody("transaction", Buffer.concat(fields));
}

/** `innerEnvelope` is in base64. */
export function buildFeeBump(innerEnvelope: string, payer: string, fee: number): TransactionBody {
  const fields = [muxed(payer), int64(BigInt(fee)), Buffer.from(innerEnvelope, "base64"), words(0)];
  return new TransactionBody("feeBump", Buffer.concat(fields));
}

/** The envelope in base64. */
export function envelopeOf(body: TransactionBody, signatures: readonly xdr.DecoratedSignature[]): string {
  return Buffer.concat([tagged(body), list(signatures.map((signature) => signature.toXdr()))]).toString("base64");
}

function readBody({ bytes }: XdrReader): TransactionBody | undefined {
  walkWhole(bytes, skipTransactionEnvelope);
  const upTo = (skip: Skip) => bytes.subarray(4, walk(bytes, 4, skip));
  const type = bytes.readInt32BE();
  if (type === EnvelopeType.transaction) return new TransactionBody("transaction", upTo(skipTransaction));
  return type === EnvelopeType.feeBump ? new TransactionBody("feeBump", upTo(skipFeeBumpTransaction)) : undefined;
}

/** Undefined for an envelope that is malformed, of version 0, or from a newer protocol. */
export function bodyIn(envelopeXdr: string): TransactionBody | undefined {
  return readOrSkip(envelopeXdr, readBody);
}
