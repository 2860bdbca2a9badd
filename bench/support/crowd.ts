import { Asset, Operation } from "@stellar/stellar-sdk";
import { account, assetEvent, buildLedger, call, contract, sc } from "../../test/support/ledgers.js";

const TRANSACTIONS = 270;
const EVENTS_OF_A_SWAP = 16;

function transactionOf(index: number) {
  const [source, other] = [account(index), account(-index)];
  const transfer = assetEvent("transfer", [source, other], sc.i128(BigInt(index)));
  if (index % 2 === 0) {
    const payment = Operation.payment({ destination: other, asset: Asset.native(), amount: "1" });
    return { source, operations: [payment], events: [[transfer]] };
  }
  const swap = call(contract(index % 20), "swap", [sc.address(other), sc.i128(BigInt(index))]);
  return { source, operations: [swap], events: [Array(EVENTS_OF_A_SWAP).fill(transfer)] };
}

/**
 * Other people's transactions, enough to bring a ledger to mainnet's size: half payments, half contract calls. Each is
 * a getTransactions item in JSON that lacks its place, its ledger, its time and its last brace.
 */
export function renderCrowd(networkPassphrase: string): Buffer[] {
  const transactions = Array.from({ length: TRANSACTIONS }, (_, index) => transactionOf(index + 1));
  const { transactionItems } = buildLedger({ networkPassphrase, transactions });
  return transactionItems.map(({ applicationOrder: _place, ...item }) =>
    Buffer.from(JSON.stringify(item).slice(0, -1)),
  );
}
