import { Asset, Operation } from "@stellar/stellar-sdk";
import { expect, it } from "vitest";
import {
  account,
  assetEvent,
  buildLedger,
  call,
  contract,
  muxed,
  sc,
  testPassphrase,
} from "../../test/support/ledgers.js";
import { readLedger } from "../chain/ledger/read-ledger.js";
import { activityMapper } from "./events.js";

const [alice, bob, issuer, sponsor] = ["alice", "bob", "issuer", "sponsor"].map(account);
const pool = contract("pool");
const usd = new Asset("USD", issuer);
const USD = `USD:${issuer}`;
const xlm = Asset.native();

const pay = (destination, asset = xlm, source?) => Operation.payment({ destination, asset, amount: "2", source });

function eventsIn(transaction, options = {}) {
  const { bytes } = buildLedger({ transactions: [{ source: alice, ...transaction }], ...options });
  return activityMapper(testPassphrase)(readLedger(bytes, testPassphrase));
}

/** All but the fee. */
const activityIn = (transaction, options = {}) =>
  eventsIn(transaction, options)
    .filter(({ kind }) => kind !== "fee")
    .map(({ kind, subject, counterparty, asset, amount, authorized }) =>
      [kind, subject, counterparty, asset, authorized ?? amount].filter((field) => field !== null),
    );

const paid = (from, to, asset, amount) => [
  ["payment_sent", from, to, asset, amount],
  ["payment_received", to, from, asset, amount],
];

it("gives a fee, and both ends of a payment", () => {
  const { bytes, hashes } = buildLedger({
    sequence: 7,
    closeTime: 35,
    transactions: [{ source: alice, operations: [pay(bob)] }],
  });
  const shared = { ledger: 7, closeTime: 35, asset: "native", authorized: null, txHash: hashes[0] };
  expect(activityMapper(testPassphrase)(readLedger(bytes, testPassphrase))).toEqual([
    { ...shared, kind: "fee", subject: alice, counterparty: null, amount: 100n },
    { ...shared, kind: "payment_sent", subject: alice, counterparty: bob, amount: 20_000_000n },
    { ...shared, kind: "payment_received", subject: bob, counterparty: alice, amount: 20_000_000n },
  ]);
});

it.each([
  ["a payment to oneself", pay(muxed(alice, 1n)), [["payment_self", alice, "native", 20_000_000n]]],
  ["muxed ends", pay(muxed(alice, 1n), xlm, muxed(bob, 2n)), paid(bob, alice, "native", 20_000_000n)],
  ["a payment by the issuer", pay(bob, usd, issuer), [["mint", bob, USD, 20_000_000n]]],
  ["a payment to the issuer", pay(issuer, usd), [["burn", alice, USD, 20_000_000n]]],
  ["lumens to an issuer", pay(issuer), paid(alice, issuer, "native", 20_000_000n)],
  [
    "a new account",
    Operation.createAccount({ destination: bob, startingBalance: "1" }),
    paid(alice, bob, "native", 10_000_000n),
  ],
  [
    "a clawback",
    Operation.clawback({ from: bob, asset: usd, amount: "1", source: issuer }),
    [["clawback", bob, USD, 10_000_000n]],
  ],
  ...[0, 1, 2].map((authorize) => [
    `AllowTrust ${authorize}`,
    Operation.allowTrust({ trustor: bob, assetCode: "USD", authorize, source: issuer }),
    [["set_authorized", bob, USD, authorize === 1]],
  ]),
  ...[
    [{ authorized: true }, [["set_authorized", bob, USD, true]]],
    [{ authorized: false }, [["set_authorized", bob, USD, false]]],
    [{ authorized: false, authorizedToMaintainLiabilities: true }, [["set_authorized", bob, USD, false]]],
    [{ clawbackEnabled: false }, []],
  ].map(([flags, expected]) => [
    JSON.stringify(flags),
    Operation.setTrustLineFlags({ trustor: bob, asset: usd, flags }),
    expected,
  ]),
  ["an offer", Operation.manageSellOffer({ selling: usd, buying: xlm, amount: "1", price: 1 }), []],
])("maps %s", (_name, operation, expected) => {
  expect(activityIn({ operations: [operation] })).toEqual(expected);
});

it("takes a merge's amount from its own result", () => {
  const operations = [Operation.bumpSequence({ bumpTo: "1" }), Operation.accountMerge({ destination: bob })];
  const results = [{ op_inner: { bump_sequence: "success" } }, { op_inner: { account_merge: { success: "77" } } }];
  expect(activityIn({ operations, results })).toEqual(paid(alice, bob, "native", 77n));
  expect(() => activityIn({ operations })).toThrow(/Ledger 1000.*lacks an operation's result/i);
});

it("takes what a path payment really spent and delivered, not its bounds", () => {
  const [native, dollars] = [xlm, usd].map((asset) => asset.toXdrObject().toJson());
  const euros = new Asset("EUR", issuer).toXdrObject().toJson();
  const trade = (asset_bought, amount_bought, asset_sold) => ({
    order_book: { seller_id: sponsor, offer_id: "1", asset_sold, amount_sold: "5", asset_bought, amount_bought },
  });
  const offers = [trade(native, "30", euros), trade(native, "12", euros), trade(euros, "10", dollars)];
  const success = (amount) => ({ success: { offers, last: { destination: bob, asset: dollars, amount } } });
  const ends = { sendAsset: xlm, destination: bob, destAsset: usd };
  expect(
    activityIn({
      operations: [
        Operation.pathPaymentStrictReceive({ ...ends, sendMax: "9", destAmount: "0.0000005" }),
        Operation.pathPaymentStrictSend({ ...ends, sendAmount: "0.0000042", destMin: "0.0000001" }),
      ],
      results: [
        { op_inner: { path_payment_strict_receive: success("5") } },
        { op_inner: { path_payment_strict_send: success("6") } },
      ],
    }),
  ).toEqual([
    ["payment_sent", alice, bob, "native", 42n],
    ["payment_received", bob, alice, USD, 5n],
    ["payment_sent", alice, bob, "native", 42n],
    ["payment_received", bob, alice, USD, 6n],
  ]);
});

it("gives only the fee of a failed transaction, net of its refund and charged to the fee bump's source", () => {
  const transaction = { operations: [pay(bob)], failed: true, feeSource: muxed(sponsor, 3n), fee: 500n, refund: 120n };
  expect(eventsIn(transaction)).toMatchObject([{ kind: "fee", subject: sponsor, amount: 380n }]);
});

it("counts a payment once, whether or not the node emits events for classic operations", () => {
  const events = [[assetEvent("transfer", [alice, bob], sc.i128(20_000_000n))]];
  expect(eventsIn({ operations: [pay(bob)], events })).toEqual(
    eventsIn({ operations: [pay(bob)] }, { metaVersion: 3 }),
  );
});

it.each([3, 4])(
  "reads a contract call's asset events from meta v%i, and believes no other contract's",
  (metaVersion) => {
    const transfer = assetEvent("transfer", [alice, pool], sc.i128(5n), usd);
    const events = [
      transfer,
      assetEvent("transfer", [pool, bob], sc.map({ amount: sc.i128(6n), to_muxed_id: sc.u64(1n) }), usd),
      assetEvent("mint", metaVersion === 3 ? [issuer, pool] : [pool], sc.i128(7n), usd),
      assetEvent("burn", [pool], sc.i128(8n), usd),
      assetEvent("clawback", metaVersion === 3 ? [issuer, pool] : [pool], sc.i128(9n), usd),
      assetEvent("approve", [alice, pool], sc.vec(sc.i128(1n), sc.u32(1)), usd),
      { ...transfer, contract: contract("forger") },
      { ...transfer, contract: contract("token"), topics: transfer.topics.slice(0, 3) },
    ];
    expect(activityIn({ operations: [call(pool, "swap")], events: [events] }, { metaVersion })).toEqual([
      ...paid(alice, pool, USD, 5n),
      ...paid(pool, bob, USD, 6n),
      ["mint", pool, USD, 7n],
      ["burn", pool, USD, 8n],
      ["clawback", pool, USD, 9n],
    ]);
  },
);
