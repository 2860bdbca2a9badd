import type { Occurrence } from "../../decode/occurrence.js";

/** The amount that an operation moves exactly, and the argument that names its asset: none for lumens. */
const OPERATION_MOVES = new Map<string, { amount: string; asset?: string }>([
  ["CreateAccount", { amount: "starting_balance" }],
  ["Payment", { amount: "amount", asset: "asset" }],
  ["PathPaymentStrictReceive", { amount: "dest_amount", asset: "dest_asset" }],
  ["PathPaymentStrictSend", { amount: "send_amount", asset: "send_asset" }],
  ["CreateClaimableBalance", { amount: "amount", asset: "asset" }],
  ["Clawback", { amount: "amount", asset: "asset" }],
]);

/** SEP-41 says that these move their `amount`. */
export const TOKEN_MOVES = ["transfer", "transfer_from", "mint", "burn", "burn_from", "clawback"];

/** An event tells what happened. A call of the same name may ask for "up to" its amount, as a withdrawal often does. */
const EVENT_MOVES = [...TOKEN_MOVES, "fee", "deposit", "withdraw", "supply", "borrow", "repay", "claim", "swap"];

/** The argument that is known to hold the amount moved. Any other may be a limit, a price or an allowance. */
export function movedArgument({ kind, name, args }: Occurrence): string | undefined {
  if (kind === "operation") return OPERATION_MOVES.get(name)?.amount;
  if (kind !== "event") return kind === "payment" || TOKEN_MOVES.includes(name) ? "amount" : undefined;
  const isMove = EVENT_MOVES.includes(name.toLowerCase());
  return isMove ? ["amount", "amount_in", "amount_out"].find((key) => Object.hasOwn(args, key)) : undefined;
}

/** The asset that an operation moves, and the argument that names it. */
export function movedAsset({ name, args }: Occurrence): { asset: string; argument?: string } | undefined {
  const move = name === "AccountMerge" ? { asset: undefined } : OPERATION_MOVES.get(name);
  return move && { asset: move.asset ? String(args[move.asset] as string) : "native", argument: move.asset };
}

/** What an argument is, where its name alone would pass for an amount moved. */
export function boundIn({ kind, name }: Occurrence, argument: string): "offered" | "allowance" | undefined {
  if (argument !== "amount" && argument !== "buy_amount") return undefined;
  if (kind === "operation") return name.endsWith("Offer") ? "offered" : undefined;
  return /^approve$|allowance$/i.test(name) ? "allowance" : undefined;
}
