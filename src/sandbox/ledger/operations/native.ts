// The SDK's conversions between ScVal and JavaScript, with the W addresses that it does not know.
import { contract, scValToNative, type xdr } from "@stellar/stellar-sdk";
import { decodeMuxedContract } from "../muxed-contract.js";
import { address, strKeyOf } from "../values.js";

export function toNative(value: xdr.ScVal): unknown {
  if (value.type === "scvAddress") return strKeyOf(value.address);
  if (value.type === "scvVec") return (value.vec ?? []).map(toNative);
  if (value.type !== "scvMap") return scValToNative(value);
  return Object.fromEntries((value.map ?? []).map(({ key, val }) => [toNative(key), toNative(val)]));
}

export class Spec extends contract.Spec {
  override nativeToScVal(value: unknown, type: xdr.ScSpecTypeDef): xdr.ScVal {
    const isMuxed = type.type === "scSpecTypeMuxedAddress" && typeof value === "string" && decodeMuxedContract(value);
    return isMuxed ? address(value) : super.nativeToScVal(value, type);
  }
}
