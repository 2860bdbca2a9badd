import { baseAddress } from "../../xdr/address.js";
import { isIssuer, type Quantity } from "../movement.js";

interface BalanceEvent extends Quantity {
  readonly name: "transfer" | "mint" | "burn" | "clawback";
  /** The address topics. The last one of a transfer or a mint is the recipient. */
  readonly parties: readonly string[];
  /** Whether the data names the recipient's muxed id, or else the transaction's memo. */
  readonly withMuxedId?: boolean;
}

/** An event of CAP-67 before it is encoded. Parties are StrKeys, and may be muxed. */
export type AssetEvent =
  | BalanceEvent
  | { readonly name: "set_authorized"; readonly asset: string; readonly trustor: string; readonly authorized: boolean };

/** An issuer holds no balance of its own asset: what it sends is minted, and what it receives is burnt. */
export function movementName(asset: string, from: string, to: string): "transfer" | "mint" | "burn" {
  const fromIssuer = isIssuer(baseAddress(from), asset);
  const toIssuer = isIssuer(baseAddress(to), asset);
  if (fromIssuer === toIssuer) return "transfer";
  return fromIssuer ? "mint" : "burn";
}

/** Value that moves without a muxed id or memo: a leg of a trade, or what goes into a pool or a claimable balance. */
export function move(from: string, to: string, { asset, amount }: Quantity): BalanceEvent {
  const name = movementName(asset, from, to);
  const parties = { transfer: [from, to], mint: [to], burn: [from] }[name];
  return { name, parties, asset, amount };
}

/** Value that reaches the account which an operation is for. A burn has no recipient, and so no muxed id. */
export function pay(from: string, to: string, quantity: Quantity): AssetEvent {
  const event = move(from, to, quantity);
  return { ...event, withMuxedId: event.name !== "burn" };
}

export function lumens(amount: bigint): Quantity {
  return { asset: "native", amount };
}
