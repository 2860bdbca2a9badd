// Compares payments with what the token_transfer processor of Stellar's Go SDK finds.
import type { Occurrence } from "../../dist/decode/occurrence.js";
import type { PaymentArgs } from "../../dist/decode/payments/payment-record.js";
import { operationsOf } from "./payment-oracle.js";

/** Both indexes count from 1. */
export interface GoTransfer {
  readonly type: string;
  readonly txHash: string;
  readonly txIndex: number;
  readonly opIndex: number;
  readonly from?: string;
  readonly to?: string;
  readonly asset?: string;
  readonly amount: string;
  readonly contract: string;
}

export const operationIndexOf = ({ id }: { id: string }) => Number(BigInt(id.slice(0, 19)) % 4096n);

const TRADES = ["manage_sell_offer", "manage_buy_offer", "create_passive_sell_offer"];

/** Why a transfer of Stellar's Go SDK is no payment, if it is not. */
function excuseFor(transfer: GoTransfer, operation: { type: string }, isLast: boolean) {
  if (TRADES.includes(operation.type)) return "offer fill";
  if (operation.type.startsWith("path_payment") && !isLast) return "path leg";
  // Revoking a trustline redeems its pool shares.
  if (/^(liquidity_pool|allow_trust|set_trust_line_flags)/.test(operation.type)) return "pool share";
  return transfer.amount === "0" ? "no amount" : undefined;
}

/** One for each of a ledger's transfers; undefined for those that must be payments. */
export function excusesFor(transfers: readonly GoTransfer[], transactions: Parameters<typeof operationsOf>[0][]) {
  const operations = transactions.map(operationsOf);
  return transfers.map((transfer, index) => {
    const { txIndex, opIndex } = transfer;
    const next = transfers[index + 1];
    const isLast = next?.txIndex !== txIndex || next.opIndex !== opIndex;
    return excuseFor(transfer, operations[txIndex - 1][opIndex - 1], isLast);
  });
}

/** Go leaves the issuer out of a mint, a burn and a clawback. */
export function lineOfTransfer({ type, txHash, opIndex, from, to, asset, amount, contract }: GoTransfer) {
  const issuer = asset?.split(":")[1];
  // This token still puts its admin, which is itself, before the recipient. Go takes the admin for the recipient.
  const recipient = type === "mint" && contract.startsWith("CCA2ZJP5") ? "?" : (to ?? issuer);
  return [txHash, opIndex, from ?? issuer, recipient, asset, amount, contract].join(" ");
}

export function lineOfPayment(payment: Occurrence) {
  const { tx, address } = payment;
  const args = payment.args as PaymentArgs;
  const to = args.from === null && address.startsWith("CCA2ZJP5") ? "?" : args.to;
  return [tx.hash, operationIndexOf(payment) + 1, args.from, to, args.asset, args.amount, address].join(" ");
}
