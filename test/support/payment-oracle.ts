// The payments of classic operations, from the SDK's full decode. Nothing here comes from src/.
import { StrKey } from "@stellar/stellar-sdk";

const armOf = (union) => (typeof union === "string" ? [union] : Object.entries(union)[0]);

function assetName(asset) {
  const credit = asset.credit_alphanum4 ?? asset.credit_alphanum12;
  return credit ? `${credit.asset_code}:${credit.issuer}` : asset;
}

function split(address) {
  if (!address?.startsWith("M")) return { base: address, id: null };
  const payload = Buffer.from(StrKey.decodeMed25519PublicKey(address));
  return { base: StrKey.encodeEd25519PublicKey(payload.subarray(0, 32)), id: payload.readBigUInt64BE(32) };
}

/** A transaction's operations in XDR-JSON, each with its effective source. */
export function operationsOf({ envelope }) {
  const json = envelope.toJson();
  const { tx } = json.tx_fee_bump?.tx.inner_tx.tx ?? json.tx ?? json.tx_v0;
  const source = tx.source_account ?? StrKey.encodeEd25519PublicKey(Buffer.from(tx.source_account_ed25519, "hex"));
  return tx.operations.map((operation) => {
    const [type, body] = armOf(operation.body);
    return { type, body, source: operation.source_account ?? source };
  });
}

/** Each is `[via, from, to, asset, amount, sent]`. */
function paidBy({ type, body, source }, success, removedBalance) {
  switch (type) {
    case "create_account":
      return [["create_account", source, body.destination, "native", body.starting_balance]];
    case "payment":
      return [["payment", source, body.destination, body.asset, body.amount]];
    case "path_payment_strict_send":
    case "path_payment_strict_receive": {
      const asset = assetName(body.send_asset);
      const trades = success.offers.map((atom) => armOf(atom)[1]);
      const secondHop = trades.findIndex((trade) => assetName(trade.asset_bought) !== asset);
      const firstHop = secondHop < 0 ? trades : trades.slice(0, secondHop);
      // For a strict send too, where the product takes the operation's word for it.
      const spent = firstHop.reduce((sum, trade) => sum + BigInt(trade.amount_bought), 0n);
      const sent = { asset, amount: trades.length > 0 ? spent : BigInt(success.last.amount) };
      return [["path_payment", source, body.destination, success.last.asset, success.last.amount, sent]];
    }
    case "account_merge":
      return [["merge", source, body, "native", success]];
    case "inflation":
      return success.map(({ destination, amount }) => ["inflation", null, destination, "native", amount]);
    case "create_claimable_balance":
      return [["claimable_balance", source, success, body.asset, body.amount]];
    case "claim_claimable_balance":
      return [["claimable_balance", body.balance_id, source, removedBalance().asset, removedBalance().amount]];
    case "clawback":
      return [["clawback", body.from, split(source).base, body.asset, body.amount]];
    case "clawback_claimable_balance":
      return [["clawback", body.balance_id, split(source).base, removedBalance().asset, removedBalance().amount]];
    default:
      return [];
  }
}

/** The `args` of each payment, with its operation's index. */
export function classicPaymentsOf(transaction) {
  const { result } = transaction.result.toJson();
  const results = (result.tx_fee_bump_inner_success?.result.result ?? result).tx_success;
  return (results ? operationsOf(transaction) : []).flatMap((operation, index) => {
    const removedBalance = () => {
      const { changes } = transaction.meta.value.operations[index].toJson();
      return changes.map(({ state }) => state?.data.claimable_balance).find(Boolean);
    };
    const { success } = armOf(results[index].op_inner)[1];
    return paidBy(operation, success, removedBalance)
      .map(([via, from, to, asset, stroops, sent = null]) => {
        const amount = BigInt(stroops);
        const fraction = `${10_000_000n + (amount % 10_000_000n)}`.slice(1).replace(/0+$/, "");
        const units = [amount / 10_000_000n, ...(fraction ? [fraction] : [])].join(".");
        const parties = { from: split(from).base, to: split(to).base, muxed_id: split(to).id };
        return { operation: index, ...parties, asset: assetName(asset), amount, units, via, sent };
      })
      .filter(({ amount }) => amount > 0n);
  });
}
