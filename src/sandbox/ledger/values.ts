import { Address, contract, StrKey, scValToNative, xdr } from "@stellar/stellar-sdk";
import { muxedContractAddress, muxedContractOf } from "../../base/sdk-additions.js";
import { memoize } from "./bytes.js";
import { decodeMuxedContract, encodeMuxedContract } from "./muxed-contract.js";

export const symbol = memoize((name): xdr.ScVal => xdr.ScVal.scvSymbol(name));
export const scAddress = memoize((strKey) => {
  const muxed = decodeMuxedContract(strKey);
  return muxed ? muxedContractAddress(muxed) : Address.fromString(strKey).toScAddress();
});
export const address = (strKey: string): xdr.ScVal => xdr.ScVal.scvAddress(scAddress(strKey));
export const vec = (...items: xdr.ScVal[]): xdr.ScVal => xdr.ScVal.scvVec(items);

export function strKeyOf(scAddress: xdr.ScAddress): string {
  const muxed = muxedContractOf(scAddress);
  return muxed ? encodeMuxedContract(muxed) : Address.fromScAddress(scAddress).toString();
}

/** The account or contract behind an M or W address, and its id. Undefined for any other address. */
export function demux(scAddress: xdr.ScAddress): { base: string; id: bigint } | undefined {
  if (scAddress.type === "scAddressTypeMuxedAccount") {
    const { ed25519, id } = scAddress.muxedAccount;
    return { base: StrKey.encodeEd25519PublicKey(ed25519.value), id };
  }
  const muxed = muxedContractOf(scAddress);
  return muxed && { base: StrKey.encodeContract(muxed.contractId), id: muxed.id };
}

export const i128 = (value: bigint): xdr.ScVal =>
  xdr.ScVal.scvI128(new xdr.Int128Parts({ hi: value >> 64n, lo: BigInt.asUintN(64, value) }));

/** A struct as Soroban stores it: a map with sorted Symbol keys. */
export function struct(fields: Record<string, xdr.ScVal>): xdr.ScVal {
  const sorted = Object.entries(fields).sort(([a], [b]) => (a < b ? -1 : 1));
  return xdr.ScVal.scvMap(sorted.map(([name, val]) => new xdr.ScMapEntry({ key: symbol(name), val })));
}

/** The SDK's `scValToNative`, with the W addresses that it does not know. */
export function toNative(value: xdr.ScVal): unknown {
  if (value.type === "scvAddress") return strKeyOf(value.address);
  if (value.type === "scvVec") return (value.vec ?? []).map(toNative);
  if (value.type !== "scvMap") return scValToNative(value);
  return Object.fromEntries((value.map ?? []).map(({ key, val }) => [toNative(key), toNative(val)]));
}

/** The SDK's `Spec`, which also encodes W addresses. */
export class Spec extends contract.Spec {
  override nativeToScVal(value: unknown, type: xdr.ScSpecTypeDef): xdr.ScVal {
    const isMuxed = type.type === "scSpecTypeMuxedAddress" && typeof value === "string" && decodeMuxedContract(value);
    return isMuxed ? address(value) : super.nativeToScVal(value, type);
  }
}

const contractIdOf = memoize((strKey) => new xdr.ContractId(StrKey.decodeContract(strKey)));

export function contractEvent(
  emitter: string | undefined,
  topics: xdr.ScVal[],
  data: xdr.ScVal,
  type = xdr.ContractEventType.contract,
): xdr.ContractEvent {
  return new xdr.ContractEvent({
    ext: xdr.ExtensionPoint.v0(),
    contractId: emitter === undefined ? null : contractIdOf(emitter),
    type,
    body: xdr.ContractEventBody.v0(new xdr.ContractEventV0({ topics, data })),
  });
}
