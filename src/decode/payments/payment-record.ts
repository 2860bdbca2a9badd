import { type Holder, type Payment, type Token, VIAS } from "../../chain/ledger/payments/payment.js";
import { addressAt, formatAddress, parseAddress } from "../../chain/xdr/address.js";
import type { AddressFormat } from "../../chain/xdr/value.js";
import type { Reading } from "../matching/match-envelopes.js";
import type { Param, Shape } from "../specs/spec.js";

const ASSET_DECIMALS = 7;

/** The `args` of a payment. */
export type PaymentArgs = {
  /** Null for inflation, and for a mint of a token that is not an asset. */
  readonly from: string | null;
  readonly to: string;
  /** The destination's id, if it was paid at an M or a W address. Never the memo. */
  readonly muxed_id: bigint | null;
  /** `native` or `CODE:ISSUER`; null for a token that is not an asset's own contract. */
  readonly asset: string | null;
  /** What arrived, in the token's smallest unit. */
  readonly amount: bigint;
  /** The amount in whole units, where the decimals are known. */
  readonly units: string | null;
  readonly via: Payment["via"];
  /** What a path payment took from its sender. */
  readonly sent: { readonly asset: string; readonly amount: bigint } | null;
};

const option = (of: Shape): Shape => ({ kind: "option", of });
const ADDRESS: Shape = { kind: "address", unmuxed: true };
const ASSET: Shape = { kind: "string", holds: "asset" };
const UNITS: Shape = { kind: "string", holds: "units" };
const INTEGER: Shape = { kind: "integer" };
const AMOUNT: Param = { name: "amount", shape: INTEGER, type: "i128" };
const SENT: Shape = { kind: "struct", fields: [{ name: "asset", shape: ASSET, type: "String" }, AMOUNT] };

export const paymentParams: readonly Param[] = [
  { name: "from", shape: option(ADDRESS), type: "Option<Address>" },
  { name: "to", shape: ADDRESS, type: "Address" },
  { name: "muxed_id", shape: option(INTEGER), type: "Option<u64>" },
  { name: "asset", shape: option(ASSET), type: "Option<String>" },
  AMOUNT,
  { name: "units", shape: option(UNITS), type: "Option<String>" },
  { name: "via", shape: { kind: "string", holds: VIAS }, type: "String" },
  { name: "sent", shape: option(SENT), type: "Option<Sent>" },
];

/** Exact, and with nothing that a decimal parser would refuse: 12500000 is `1.25`. */
function unitsOf(stroops: bigint): string {
  const digits = `${stroops}`.padStart(ASSET_DECIMALS + 1, "0");
  const point = digits.length - ASSET_DECIMALS;
  let end = digits.length;
  while (end > point && digits[end - 1] === "0") end--;
  return end === point ? digits.slice(0, point) : `${digits.slice(0, point)}.${digits.slice(point, end)}`;
}

/** Never muxed. */
function addressOf(holder: Holder, format: AddressFormat): string {
  if (typeof holder !== "string") return addressAt(holder.kind, holder.bytes, holder.keyAt, format);
  return format === "hex" ? formatAddress(parseAddress(holder), format) : holder;
}

export function paymentReading(payment: Payment, { contractId, asset }: Token, format: AddressFormat): Reading {
  const { from, to, muxedId, amount, via, sent } = payment;
  const args: PaymentArgs = {
    from: from && addressOf(from, format),
    to: addressOf(to, format),
    muxed_id: muxedId,
    asset,
    amount,
    units: asset === null ? null : unitsOf(amount),
    via,
    sent: sent ? { asset: sent.asset, amount: sent.amount } : null,
  };
  return { name: "payment", schema: "Payment", address: addressOf(contractId, format), args };
}
