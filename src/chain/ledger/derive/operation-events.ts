import { addressAt } from "../../xdr/address.js";
import type { ClaimAtom } from "../../xdr/operations.generated.js";
import type { Quantity } from "../movement.js";
import { successOf } from "../operation-result.js";
import { type AppliedOperation, required } from "./applied-operation.js";
import { type AssetEvent, lumens, move, pay } from "./asset-event.js";
import { claimableBalances, trustlineFlags, trustlineKey } from "./entry-changes.js";
import { depositEvents, redemptionEvents, withdrawalEvents } from "./pool-events.js";

/** Of TrustLineFlags. */
const AUTHORIZED = 1;

function counterpartyOf(atom: ClaimAtom) {
  if ("order_book" in atom) return { seller: atom.order_book.seller_id, trade: atom.order_book };
  if ("liquidity_pool" in atom) return { seller: atom.liquidity_pool.liquidity_pool_id, trade: atom.liquidity_pool };
  const key = Buffer.from(atom.v0.seller_ed25519.slice(2), "hex");
  return { seller: addressAt("account", key, 0), trade: atom.v0 };
}

/**
 * Each offer or pool that was crossed trades with the operation's source, which pays first. A path payment then
 * delivers from its source. So Alice's payment of 10 XLM, which reaches Bob as 2 EUR by way of USD, is:
 *
 *     Alice to Carol   10 XLM    Carol's offer
 *     Carol to Alice    3 USD
 *     Alice to a pool   3 USD
 *     the pool to Alice 2 EUR
 *     Alice to Bob      2 EUR    only this one has Bob's muxed id or the memo
 */
function tradeEvents(source: string, atoms: readonly ClaimAtom[]): AssetEvent[] {
  return atoms
    .map(counterpartyOf)
    .flatMap(({ seller, trade }) => [
      move(source, seller, { asset: trade.asset_bought, amount: trade.amount_bought }),
      move(seller, source, { asset: trade.asset_sold, amount: trade.amount_sold }),
    ]);
}

/** The operation names only the id. What the balance held is in the entry that it removed. */
function heldBy(balance: string, { changes }: AppliedOperation): Quantity {
  return required(changes.of(claimableBalances).get(balance)?.before, "claimable balance");
}

/** stellar-core reports the flag after every such operation, also when it was left as it was. */
function authorizationEvents(applied: AppliedOperation, trustor: string, asset: string, flags: number): AssetEvent[] {
  const authorized = (flags & AUTHORIZED) !== 0;
  return [...redemptionEvents(applied, trustor), { name: "set_authorized", asset, trustor, authorized }];
}

/** The events that stellar-core gives a classic operation (CAP-67), in its order. */
export function operationEvents(applied: AppliedOperation): AssetEvent[] {
  const { operation, source, result, changes } = applied;
  const { name, args } = operation.body;
  switch (name) {
    case "CreateAccount":
      return [pay(source, args.destination, lumens(args.starting_balance))];
    case "Payment":
      return [pay(source, args.destination, args)];
    case "PathPaymentStrictReceive":
    case "PathPaymentStrictSend": {
      const type = name === "PathPaymentStrictSend" ? "path_payment_strict_send" : "path_payment_strict_receive";
      const { offers, last } = successOf(result, type);
      return [...tradeEvents(source, offers), pay(source, args.destination, last)];
    }
    case "ManageSellOffer":
      return tradeEvents(source, successOf(result, "manage_sell_offer").offers_claimed);
    case "ManageBuyOffer":
      return tradeEvents(source, successOf(result, "manage_buy_offer").offers_claimed);
    case "CreatePassiveSellOffer": {
      // stellar-core has filed this operation's result under the type of ManageSellOffer too.
      const isMisfiled = typeof result === "object" && "manage_sell_offer" in result.op_inner;
      const type = isMisfiled ? "manage_sell_offer" : "create_passive_sell_offer";
      return tradeEvents(source, successOf(result, type).offers_claimed);
    }
    case "AccountMerge":
      return [pay(source, args.destination, lumens(successOf(result, "account_merge")))];
    case "Inflation":
      return successOf(result, "inflation").map(({ destination, amount }) => ({
        name: "mint",
        parties: [destination],
        ...lumens(amount),
      }));
    case "CreateClaimableBalance":
      return [move(source, successOf(result, "create_claimable_balance"), args)];
    case "ClaimClaimableBalance":
      return [pay(args.balance_id, source, heldBy(args.balance_id, applied))];
    case "Clawback":
      return [{ name: "clawback", parties: [args.from], asset: args.asset, amount: args.amount }];
    case "ClawbackClaimableBalance":
      return [{ name: "clawback", parties: [args.balance_id], ...heldBy(args.balance_id, applied) }];
    case "AllowTrust":
      // Until protocol 3 an issuer could name itself, which did nothing.
      if (args.trustor === operation.source) return [];
      return authorizationEvents(applied, args.trustor, `${args.asset}:${operation.source}`, args.authorize);
    case "SetTrustLineFlags": {
      const decides = ((args.set_flags | args.clear_flags) & AUTHORIZED) !== 0;
      const flags = decides
        ? args.set_flags
        : changes.of(trustlineFlags).get(trustlineKey(args.trustor, args.asset))?.after;
      return authorizationEvents(applied, args.trustor, args.asset, required(flags, "trustline"));
    }
    case "LiquidityPoolDeposit":
      return depositEvents(applied, args.liquidity_pool_id);
    case "LiquidityPoolWithdraw":
      return withdrawalEvents(applied, args.liquidity_pool_id);
    default:
      return [];
  }
}
