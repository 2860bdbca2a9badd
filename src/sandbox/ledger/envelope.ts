import { xdr } from "@stellar/stellar-sdk";
import type { SorobanOperation } from "../host.js";
import { addressOf } from "./accounts.js";
import { memoize, sha256 } from "./bytes.js";

/** An envelope, with what the sandbox needs from it worked out once. Hashes are hex. */
export type Tx = ReturnType<typeof readEnvelope>;

const networkId = memoize((passphrase) => sha256(passphrase));

function innerOf(envelope: xdr.TransactionEnvelope): Pick<xdr.TransactionV1Envelope, "tx" | "signatures"> {
  if (envelope.type === "envelopeTypeTx") return envelope.v1;
  if (envelope.type === "envelopeTypeTxFeeBump") return envelope.feeBump.tx.innerTx.v1;
  // A v0 body is a v1 body without the four zero bytes of its source's key type.
  const tx = xdr.Transaction.fromXdr(Buffer.concat([Buffer.alloc(4), envelope.v0.tx.toXdr()]));
  return { tx, signatures: envelope.v0.signatures };
}

function hashBody(body: xdr.Transaction | xdr.FeeBumpTransaction, passphrase: string): string {
  const tag = Uint8Array.of(0, 0, 0, body instanceof xdr.Transaction ? 2 : 5);
  return sha256(networkId(passphrase), tag, body.toXdr()).toString("hex");
}

export function hashEnvelope(envelope: xdr.TransactionEnvelope, passphrase: string): string {
  return hashBody(envelope.type === "envelopeTypeTxFeeBump" ? envelope.feeBump.tx : innerOf(envelope).tx, passphrase);
}

export const isSoroban = (body: xdr.OperationBody): body is SorobanOperation =>
  body.type === "invokeHostFunction" || body.type === "extendFootprintTtl" || body.type === "restoreFootprint";

export function readEnvelope(envelope: xdr.TransactionEnvelope, passphrase: string) {
  const { tx: body, signatures } = innerOf(envelope);
  const outer = envelope.type === "envelopeTypeTxFeeBump" ? envelope.feeBump : undefined;
  const inner = { hash: hashBody(body, passphrase), signatures };
  const bump = outer && { hash: hashBody(outer.tx, passphrase), signatures: outer.signatures };
  const data = body.ext.type === "sorobanData" ? body.ext.sorobanData : undefined;
  const operation = body.operations.map((each) => each.body).find(isSoroban);
  const source = addressOf(body.sourceAccount);
  return {
    envelope,
    /** The outer hash of a fee bump. */
    hash: (bump ?? inner).hash,
    inner,
    bump,
    body,
    source,
    feeSource: outer ? addressOf(outer.tx.feeSource) : source,
    /** The most that the fee source offers. */
    fee: outer ? outer.tx.fee : BigInt(body.fee),
    resourceFee: data?.resourceFee ?? 0n,
    /** Operations, and one more for a fee bump. */
    slots: BigInt(Math.max(1, body.operations.length) + (outer ? 1 : 0)),
    /** Its `size` is that of the inner envelope, in bytes. */
    soroban: operation && { operation, data, size: (outer?.tx.innerTx ?? envelope).toXdr().length },
  };
}

export const inclusionBid = (tx: Tx): bigint => tx.fee - tx.resourceFee;

export const sourceOf = (operation: xdr.Operation, tx: Tx): string =>
  operation.sourceAccount ? addressOf(operation.sourceAccount) : tx.source;
