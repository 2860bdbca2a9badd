import { xdr } from "@stellar/stellar-sdk";
import { InputError } from "../../base/errors.js";
import { proposedMsValue, signedMsValue } from "../../base/sdk-additions.js";
import { sha256 } from "./bytes.js";

/** The protocols that brought CAP-83 and CAP-88. */
const SINCE = { emptyTxSet: 28, milliseconds: 30 };

/** Nobody signs a sandbox's ledgers, but the signature has the size of a real one. */
const UNSIGNED = new xdr.LedgerCloseValueSignature({
  nodeId: xdr.PublicKey.publicKeyTypeEd25519(new Uint8Array(32)),
  signature: new Uint8Array(64),
});

/** What validators would have agreed on for a ledger. */
export interface HeaderValue {
  protocolVersion: number;
  closeTime: number;
  closeTimeMs: number;
  /** Absent for the first ledger. */
  previous: { hash: string; closeTime: number; protocolVersion: number } | undefined;
  emptyTxSet: boolean;
}

/** Throws InputError unless a network on that protocol could close such a ledger. */
export function assertClosable({ protocolVersion, closeTime, closeTimeMs, previous, emptyTxSet }: HeaderValue): void {
  if (closeTime === previous?.closeTime && protocolVersion < SINCE.milliseconds) {
    throw new InputError("bad_seconds", `Two ledgers can close in one second only from protocol ${SINCE.milliseconds}`);
  }
  if (closeTimeMs >= (closeTime + 1) * 1000) {
    throw new InputError("bad_seconds", "At most 1,000 ledgers can close in one second");
  }
  if (emptyTxSet && protocolVersion < SINCE.emptyTxSet) {
    throw new InputError("bad_sandbox_option", `emptyTxSet needs protocol ${SINCE.emptyTxSet} or later`);
  }
}

function extension({ protocolVersion, closeTimeMs: unixMs, previous, emptyTxSet }: HeaderValue): xdr.StellarValueExt {
  const closeTimeMs = protocolVersion < SINCE.milliseconds ? undefined : BigInt(unixMs);
  if (!emptyTxSet || !previous) {
    if (closeTimeMs === undefined) return xdr.StellarValueExt.stellarValueSigned(UNSIGNED);
    return signedMsValue({ closeTimeMs, lcValueSignature: UNSIGNED.toXdrObject() });
  }
  const proposed = new xdr.StellarValueProposedValue({
    txSetHash: sha256("the set that never arrived", previous.hash),
    previousLedgerHash: Buffer.from(previous.hash, "hex"),
    previousLedgerVersion: previous.protocolVersion,
    lcValueSignature: UNSIGNED,
  });
  if (closeTimeMs === undefined) return xdr.StellarValueExt.stellarValueEmptyTxSet(proposed);
  return proposedMsValue({ closeTimeMs, ...proposed.toXdrObject() });
}

export function stellarValue(value: HeaderValue, txSetHash: Uint8Array): xdr.StellarValue {
  return new xdr.StellarValue({
    txSetHash: value.emptyTxSet ? new Uint8Array(32) : txSetHash,
    closeTime: BigInt(value.closeTime),
    upgrades: [],
    ext: extension(value),
  });
}
