// The cases that the corpus lacks. The expected events are those that the built ledger records.
import { Asset, Operation } from "@stellar/stellar-sdk";
import { describe, expect, it } from "vitest";
import { account, assetEvent, buildLedger, call, contract, sc, testPassphrase } from "../../../test/support/ledgers.js";
import { withoutClassicEvents } from "../../sandbox/ledger/read-meta.js";
import { scValEnd } from "../xdr/scval.js";
import { readLedger } from "./read-ledger.js";
import { transactionsSlice } from "./transactions-slice.js";

const [source, bob] = ["source", "bob"].map(account);
const MAX = 2n ** 63n - 1n;

const payment = {
  operations: [Operation.payment({ destination: bob, asset: Asset.native(), amount: "0.0000001" })],
  events: [[assetEvent("transfer", [source, bob], sc.i128(1n))]],
};
/** It declares 900 and uses 600, on top of an inclusion fee of 100. */
const soroban = (more = {}) => ({
  ...{ operations: [call(contract("c"), "f")], events: [[]] },
  ...{ fee: 1000n, refund: 300n, resourceFee: { declared: 900n, used: 600n }, ...more },
});

function entryOf(account_id: string, balance: bigint, buying = 0n) {
  const signers = [{ key: bob, weight: 1 }];
  const ext = { v1: { liabilities: { buying: `${buying}`, selling: "0" }, ext: "v0" } };
  const fields = { account_id, balance: `${balance}`, seq_num: "1", num_sub_entries: 1, inflation_dest: bob, flags: 0 };
  const data = { account: { ...fields, home_domain: "a.org", thresholds: "01000000", signers, ext } };
  return { last_modified_ledger_seq: 1, data, ext: "v0" };
}
const gain = (holder: string, amount: bigint) => [
  { state: entryOf(holder, 5000n) },
  { updated: entryOf(holder, 5000n + amount) },
];
const changing = (change) => ({
  operations: [Operation.bumpSequence({ bumpTo: "1" })],
  changes: { operations: [[change]] },
});

const exactly = ({ id, bytes, contractAt, dataAt }) =>
  `${id} ${bytes.toString("hex", contractAt, scValEnd(bytes, dataAt))}`;

function read(transactions, { keepsEvents = (_index: number) => false, ...options } = {}) {
  const built = buildLedger({ transactions, ...options });
  const applied = withoutClassicEvents(built.meta).value.txProcessing;
  const items = built.transactionItems.map((item, index) =>
    keepsEvents(index) ? item : { ...item, resultMetaXdr: applied[index].txApplyProcessing.toXdr("base64") },
  );
  const slice = transactionsSlice(built, items, testPassphrase);
  return {
    whole: readLedger(built.bytes, testPassphrase).events.map(exactly),
    derived: slice.events.map(exactly),
    unknown: slice.unknownFees.map(({ txHash }) => built.hashes.indexOf(txHash)),
  };
}

function expectAll(transactions, options = {}) {
  const { whole, derived, unknown } = read(transactions, options);
  expect({ derived, unknown }).toEqual({ derived: whole, unknown: [] });
}

describe("a refund is dropped", () => {
  const unpaid = soroban({ refund: 0n });

  it("for a payer that was merged earlier in the ledger", () => {
    const merged = changing({ removed: { account: { account_id: bob } } });
    expectAll([merged, { ...unpaid, feeSource: bob }, soroban()]);
  });

  it("once the payer's offers leave no room for it", () => {
    const crowded = changing({ updated: entryOf(source, 5000n, MAX - 5000n - 600n) });
    expectAll([crowded, soroban(), soroban(), unpaid]);
  });
});

it("a ledger of which one page came from a node with classic events has each event once", () => {
  const transactions = [payment, soroban(), { ...payment, events: undefined }, soroban()];
  const { derived, unknown } = read(transactions, { keepsEvents: (index) => index < 2 });
  expect({ derived, unknown }).toEqual({ derived: read([payment, soroban(), payment, soroban()]).whole, unknown: [] });
});

it("without the fee extension, a charge and every refund from it on are left out, and the other ids stand", () => {
  const blind = soroban({ resourceFee: { declared: 900n } });
  const { whole, derived, unknown } = read([soroban(), blind, soroban(), payment], {
    keepsEvents: (index) => index === 3,
  });
  // Four charges, the transfer, and three refunds.
  expect(derived).toEqual([0, 2, 3, 4, 5].map((index) => whole[index]));
  expect(unknown).toEqual([1, 2]);
});

it("a fee bump whose result may predate protocol 21 gives its refund and no charge", () => {
  const changes = { fee: gain(bob, -1000n), after: gain(bob, 300n) };
  const gross = soroban({ feeSource: bob, refund: 0n, changes });
  const { whole, derived, unknown } = read([gross], { version: 1, protocol: 20 });
  expect(whole).toHaveLength(2);
  expect({ derived, unknown }).toEqual({ derived: [whole[1]], unknown: [0] });
});

it("lumens made before protocol 8 are minted although the protocol is not known", () => {
  const results = [{ op_inner: { account_merge: { success: "100" } } }];
  const merge = { operations: [Operation.accountMerge({ destination: bob })], results };
  const { whole, derived } = read([{ ...merge, changes: { operations: [gain(bob, 100n)] } }], {
    version: 0,
    protocol: 4,
  });
  // The fee, the mint and the transfer.
  expect(whole).toHaveLength(3);
  expect(derived).toEqual(whole);
});

it("a meta that cannot be read stops the reading, and names the ledger", () => {
  const built = buildLedger({ transactions: [payment] });
  const slice = transactionsSlice(built, [{ ...built.transactionItems[0], resultMetaXdr: "" }], testPassphrase);
  expect(() => slice.events).toThrow(/Ledger 1000 cannot be read/i);
});
