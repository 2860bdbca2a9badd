import { Asset, xdr } from "@stellar/stellar-sdk";
import { memoize } from "../bytes.js";
import { address, contractEvent, i128, struct, symbol } from "../values.js";

/** Reads `native` or `CODE:ISSUER`. */
export const assetNamed = memoize((name) => {
  const [code = "", issuer] = name.split(":");
  return issuer === undefined ? Asset.native() : new Asset(code, issuer);
});

const contractIds = memoize((passphrase) => memoize((name) => assetNamed(name).contractId(passphrase)));

export const assetContractId = (asset: Asset, passphrase: string): string => contractIds(passphrase)(asset.toString());

export interface Movement {
  asset: Asset;
  from: string;
  to: string;
  amount: bigint;
  /** The destination's muxed id, or else the transaction's memo. */
  muxedId?: xdr.ScVal;
}

/** The CAP-67 event of a payment: one from the issuer is a mint, and one to the issuer a burn. */
export function movementEvent({ asset, from, to, amount, muxedId }: Movement, passphrase: string): xdr.ContractEvent {
  const event = (name: string, parties: string[], data: xdr.ScVal) => {
    const topics = [symbol(name), ...parties.map(address), xdr.ScVal.scvString(asset.toString())];
    return contractEvent(assetContractId(asset, passphrase), topics, data);
  };
  if (to === asset.issuer && from !== to) return event("burn", [from], i128(amount));
  const data = muxedId ? struct({ amount: i128(amount), to_muxed_id: muxedId }) : i128(amount);
  return from === asset.issuer && from !== to ? event("mint", [to], data) : event("transfer", [from, to], data);
}

export function memoAsMuxedId(memo: xdr.Memo): xdr.ScVal | undefined {
  switch (memo.type) {
    case "memoNone":
      return undefined;
    case "memoId":
      return xdr.ScVal.scvU64(memo.id);
    case "memoText":
      return xdr.ScVal.scvString(memo.text);
    default:
      return xdr.ScVal.scvBytes(memo.value.value);
  }
}

/** A charge, or with a negative amount a refund. */
export function feeEvent(payer: string, amount: bigint, passphrase: string): xdr.TransactionEvent {
  const Stage = xdr.TransactionEventStage;
  return new xdr.TransactionEvent({
    stage: amount > 0n ? Stage.transactionEventStageBeforeAllTxs : Stage.transactionEventStageAfterAllTxs,
    event: contractEvent(assetContractId(Asset.native(), passphrase), [symbol("fee"), address(payer)], i128(amount)),
  });
}
