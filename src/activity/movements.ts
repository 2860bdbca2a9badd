import { INVOKE_HOST_FUNCTION } from "../chain/ledger/calls/calls.js";
import type { LedgerMovements, Movement, Quantity } from "../chain/ledger/movement.js";
import { spentOnFirstHop, successOf } from "../chain/ledger/operation-result.js";
import { undecodableLedger } from "../chain/ledger/pairing.js";
import type { EventView, LedgerSlice, OperationView, TransactionView } from "../chain/ledger/views.js";
import { baseAddress } from "../chain/xdr/address.js";
import type { OperationResult } from "../chain/xdr/operations.generated.js";
import { scValText } from "../chain/xdr/scval.js";
import type { Args } from "../chain/xdr/value.js";
import { XdrError } from "../chain/xdr/walk.js";
import { assetEventPlans } from "../decode/catalogs/stellar-asset.js";

/** The OperationTypes that `classicMovement` reads. Most operations are offers, and are never decoded. */
const MOVING_TYPES = new Set([0, 1, 2, 7, 8, 13, 19, 21]);

// TrustLineFlags.
const AUTHORIZED = 1;
const ONLY_LIABILITIES = 2;

function classicMovement(operation: OperationView, result: () => OperationResult | undefined): Movement | undefined {
  const { name, args } = operation.body;
  const payment = (to: string, asset: string, amount: bigint, spent?: Quantity): Movement => ({
    type: "payment",
    from: operation.source,
    to: baseAddress(to),
    asset,
    amount,
    spent: spent?.asset === asset && spent.amount === amount ? undefined : spent,
  });
  const authorization = (holder: string, asset: string, flags: number): Movement => ({
    type: "set_authorized",
    holder,
    asset,
    amount: 0n,
    authorized: (flags & AUTHORIZED) !== 0,
  });
  switch (name) {
    case "CreateAccount":
      return payment(args.destination, "native", args.starting_balance);
    case "Payment":
      return payment(args.destination, args.asset, args.amount);
    case "PathPaymentStrictReceive": {
      const { offers } = successOf(result(), "path_payment_strict_receive");
      const spent = { asset: args.send_asset, amount: spentOnFirstHop(offers) ?? args.dest_amount };
      return payment(args.destination, args.dest_asset, args.dest_amount, spent);
    }
    case "PathPaymentStrictSend": {
      const { last } = successOf(result(), "path_payment_strict_send");
      const spent = { asset: args.send_asset, amount: args.send_amount };
      return payment(args.destination, args.dest_asset, last.amount, spent);
    }
    case "AccountMerge":
      return payment(args.destination, "native", successOf(result(), "account_merge"));
    case "Clawback":
      return { type: "clawback", holder: baseAddress(args.from), asset: args.asset, amount: args.amount };
    case "AllowTrust":
      return authorization(args.trustor, `${args.asset}:${operation.source}`, args.authorize);
    case "SetTrustLineFlags": {
      const decides = args.clear_flags & AUTHORIZED || args.set_flags & (AUTHORIZED | ONLY_LIABILITIES);
      return decides ? authorization(args.trustor, args.asset, args.set_flags) : undefined;
    }
    default:
      return undefined;
  }
}

function eventMovement(name: string, args: Args): Movement | undefined {
  const { asset } = args;
  // Only an asset's own contract gets its asset topic believed; other tokens have none.
  if (typeof asset !== "string") return undefined;
  const amount = typeof args.amount === "bigint" ? args.amount : 0n;
  const party = (key: string) => baseAddress(args[key] as string);
  switch (name) {
    case "transfer":
      return { type: "payment", from: party("from"), to: party("to"), asset, amount };
    case "mint":
      return { type: name, holder: party("to"), asset, amount };
    case "burn":
    case "clawback":
      return { type: name, holder: party("from"), asset, amount };
    case "set_authorized":
      return { type: name, holder: party("id"), asset, amount, authorized: args.authorize === true };
    default:
      return undefined;
  }
}

/**
 * Reads classic movements from operations and results, and those of contract calls from asset events. The events of
 * classic operations and fees are never read: a node may leave them out, and they would count a second time.
 */
export function movementReader(networkPassphrase: string): (slice: LedgerSlice) => LedgerMovements {
  const plans = assetEventPlans(networkPassphrase);

  function contractMovement(event: EventView): Movement | undefined {
    if (event.operation === undefined || event.firstTopicAt < 0) return undefined;
    const name = scValText(event.bytes, event.firstTopicAt);
    for (const plan of plans) {
      const args = plan.name === name && plan.decode(event, "strkey");
      if (args) return eventMovement(plan.name, args);
    }
    return undefined;
  }

  function movementsOf(transaction: TransactionView): Movement[] {
    const movements: (Movement | undefined)[] = [];
    const amount = transaction.feeCharged;
    if (amount > 0n) movements.push({ type: "fee", holder: transaction.feeSource, asset: "native", amount });
    let results: readonly OperationResult[] | undefined;
    for (const operation of transaction.status === "SUCCESS" ? transaction.envelope.operations : []) {
      // A contract call is always alone in its transaction.
      if (operation.type === INVOKE_HOST_FUNCTION) movements.push(...transaction.events.map(contractMovement));
      if (!MOVING_TYPES.has(operation.type)) continue;
      movements.push(classicMovement(operation, () => (results ??= transaction.results)[operation.index]));
    }
    return movements.filter((movement) => movement !== undefined);
  }

  return ({ sequence, closeTime, transactions }) => {
    try {
      const read = transactions.map((transaction) => ({ hash: transaction.hash, movements: movementsOf(transaction) }));
      return { sequence, closeTime, transactions: read };
    } catch (error) {
      throw error instanceof XdrError ? undecodableLedger(sequence, error.message, error) : error;
    }
  };
}
