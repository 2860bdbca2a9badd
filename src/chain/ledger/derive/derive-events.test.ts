// What the corpus has no stellar-core events for. The expected events follow CAP-67 and are encoded by the SDK.
import { createHash } from "node:crypto";
import { Asset, Operation, StrKey, xdr } from "@stellar/stellar-sdk";
import { describe, expect, it } from "vitest";
import {
  account,
  assetEvent,
  buildLedger,
  call,
  contract,
  muxed,
  sc,
  testPassphrase,
} from "../../../../test/support/ledgers.js";
import { scValEnd } from "../../xdr/scval.js";
import { readLedger } from "../read-ledger.js";

const [source, bob, carol, usdIssuer, eurIssuer] = ["source", "bob", "carol", "usd", "eur"].map(account);
const [xlm, usd, eur] = [Asset.native(), new Asset("USD", usdIssuer), new Asset("EUROS", eurIssuer)];
const assetJson = (asset: Asset) => asset.toXdrObject().toJson();
const poolHex = (byte: number) => Buffer.alloc(32, byte).toString("hex");
const poolId = (byte: number) => StrKey.encodeLiquidityPool(Buffer.alloc(32, byte));
const inner = (type: string, success) => ({ op_inner: { [type]: { success } } });
const pay = (destination: string, asset = usd) => Operation.payment({ destination, asset, amount: "0.0000005" });

const entry = (data) => ({ last_modified_ledger_seq: 1, data, ext: "v0" });
const changed = (before, after) => [{ state: entry(before) }, { updated: entry(after) }];
const accountWith = (account_id: string, balance: number) => ({
  account: {
    ...{ account_id, balance: `${balance}`, seq_num: "1", num_sub_entries: 0, inflation_dest: null, flags: 0 },
    ...{ home_domain: "", thresholds: "01000000", signers: [], ext: "v0" },
  },
});
const balanceChange = (holder: string, before: number, after: number) =>
  changed(accountWith(holder, before), accountWith(holder, after));
const poolWith = (byte: number, [a, b]: Asset[], reserveA: number, reserveB: number) => ({
  liquidity_pool: {
    liquidity_pool_id: poolId(byte),
    body: {
      liquidity_pool_constant_product: {
        params: { asset_a: assetJson(a), asset_b: assetJson(b), fee: 30 },
        ...{ reserve_a: `${reserveA}`, reserve_b: `${reserveB}` },
        ...{ total_pool_shares: "1", pool_shares_trust_line_count: "1" },
      },
    },
  },
});
const claimable = (balance_id: string, asset: Asset, amount: number) => ({
  claimable_balance: { balance_id, claimants: [], asset: assetJson(asset), amount: `${amount}`, ext: "v0" },
});

const ledgerOf = (transactions, options = {}) =>
  readLedger(buildLedger({ version: 1, transactions, ...options }).bytes, testPassphrase);

function decoded({ contractId, bytes, topicsAt, dataAt }) {
  const valueAt = (at: number) => xdr.ScVal.fromXdr(bytes.subarray(at, scValEnd(bytes, at))).toJson();
  return { contract: contractId, topics: topicsAt.map(valueAt), data: valueAt(dataAt) };
}

function expectEvents(transaction, expected, options = {}) {
  const events = ledgerOf([transaction], options).events.filter(({ operation }) => operation !== undefined);
  expect(events.map(decoded)).toEqual(
    expected.map(({ contract, topics, data }) => ({
      contract,
      topics: topics.map((it) => it.toJson()),
      data: data.toJson(),
    })),
  );
}

function event(name: string, parties: string[], amount: number, asset = xlm, muxedId?: xdr.ScVal) {
  const plain = sc.i128(BigInt(amount));
  return assetEvent(name, parties, muxedId ? sc.map({ amount: plain, to_muxed_id: muxedId }) : plain, asset);
}
const authorized = (trustor: string, flag: boolean) =>
  assetEvent("set_authorized", [trustor], xdr.ScVal.scvBool(flag), usd);

describe("payments", () => {
  const hash = "ab".repeat(32);
  it.each([
    [{ id: "18446744073709551615" }, sc.u64(2n ** 64n - 1n)],
    [{ text: "\\xff1" }, sc.string(Uint8Array.of(0xff, 0x31))],
    [{ text: "" }, sc.string("")],
    [{ return: hash }, xdr.ScVal.scvBytes(Buffer.from(hash, "hex"))],
  ])("carry the memo %j as it is", (memo, muxedId) => {
    expectEvents({ operations: [pay(bob)], memo }, [event("transfer", [source, bob], 5, usd, muxedId)]);
  });

  it("name the recipient's muxed id before the memo, and never the sender's", () => {
    const transaction = { source: muxed(source, 1n), operations: [pay(muxed(bob, 2n))], memo: { id: "3" } };
    expectEvents(transaction, [event("transfer", [source, bob], 5, usd, sc.u64(2n))]);
  });

  it("of a muxed issuer mint, to one burn without an id, and between its own addresses transfer", () => {
    const issuer = muxed(usdIssuer, 7n);
    expectEvents({ operations: [pay(issuer)] }, [event("burn", [source], 5, usd)]);
    expectEvents({ source: issuer, operations: [pay(bob), pay(issuer)] }, [
      event("mint", [bob], 5, usd),
      event("transfer", [usdIssuer, usdIssuer], 5, usd, sc.u64(7n)),
    ]);
  });

  it("of a failed transaction leave only its fee", () => {
    const { events } = ledgerOf([{ operations: [pay(bob)], failed: true }]);
    expect(events.map(({ id }) => id)).toEqual(["0000004294967296000-0000000000"]);
  });
});

it.each(["create_passive_sell_offer", "manage_sell_offer"])("a passive offer trades, with a result of %s", (type) => {
  const operations = [Operation.createPassiveSellOffer({ selling: xlm, buying: usd, amount: "1", price: "1" })];
  const sold = { asset_sold: assetJson(usd), amount_sold: "3", asset_bought: "native", amount_bought: "10" };
  const offers_claimed = [{ order_book: { seller_id: bob, offer_id: "1", ...sold } }];
  expectEvents({ operations, results: [inner(type, { offers_claimed, offer: "deleted" })], memo: { id: "3" } }, [
    event("transfer", [source, bob], 10),
    event("transfer", [bob, source], 3, usd),
  ]);
});

it("inflation mints to each winner, without the memo, and is not taken for a fault", () => {
  const results = [inner("inflation", [{ destination: bob, amount: "4" }])];
  const changes = { operations: [balanceChange(bob, 1, 5)] };
  const transaction = { operations: [Operation.inflation({})], results, changes, memo: { id: "3" } };
  expectEvents(transaction, [event("mint", [bob], 4)], { version: 0, protocol: 2 });
});

describe("before protocol 8", () => {
  const early = { version: 0, metaVersion: 0, protocol: 4 };
  const merge = {
    operations: [Operation.accountMerge({ destination: bob })],
    results: [inner("account_merge", "100")],
  };

  it("lumens that a merge made from nothing are minted first", () => {
    const changes = { operations: [balanceChange(bob, 1, 101)] };
    expectEvents({ ...merge, changes }, [event("mint", [source], 100), event("transfer", [source, bob], 100)], early);
  });

  it("lumens that an operation lost are burnt last", () => {
    const changes = { operations: [[...balanceChange(source, 20, 12), ...balanceChange(bob, 0, 5)]] };
    const expected = [event("transfer", [source, bob], 5), event("burn", [source], 3)];
    expectEvents({ operations: [pay(bob, xlm)], changes }, expected, early);
  });

  it("a balance whose earlier state is not recorded is not minted", () => {
    const changes = { operations: [[{ updated: entry(accountWith(bob, 101)) }]] };
    expectEvents({ ...merge, changes }, [event("transfer", [source, bob], 100)], early);
  });
});

describe("claimable balances and pools", () => {
  const balance = StrKey.encodeClaimableBalance(Buffer.concat([Buffer.of(0), Buffer.alloc(32, 9)]));
  const balanceId = `00000000${poolHex(9)}`;
  const removal = [
    { state: entry(claimable(balance, usd, 8)) },
    { removed: { claimable_balance: { balance_id: balance } } },
  ];

  it("a balance that its asset's issuer claims is burnt, and one that it claws back is clawed back", () => {
    const operations = [
      Operation.claimClaimableBalance({ balanceId }),
      Operation.clawbackClaimableBalance({ balanceId }),
    ];
    expectEvents({ source: usdIssuer, operations, changes: { operations: [removal, removal] } }, [
      event("burn", [balance], 8, usd),
      event("clawback", [balance], 8, usd),
    ]);
  });

  it("a deposit and a withdrawal move what the reserves show, and only the withdrawal has the memo", () => {
    const liquidityPoolId = poolHex(1);
    const operations = [
      Operation.liquidityPoolDeposit({ liquidityPoolId, maxAmountA: "9", maxAmountB: "9", minPrice: 1, maxPrice: 2 }),
      Operation.liquidityPoolWithdraw({ liquidityPoolId, amount: "1", minAmountA: "0", minAmountB: "0" }),
    ];
    const pool = (a, b) => poolWith(1, [xlm, usd], a, b);
    const changes = { operations: [changed(pool(10, 20), pool(13, 26)), changed(pool(13, 26), pool(13, 25))] };
    expectEvents({ source: usdIssuer, operations, changes, memo: { id: "3" } }, [
      event("transfer", [usdIssuer, poolId(1)], 3),
      event("mint", [poolId(1)], 6, usd),
      event("transfer", [poolId(1), usdIssuer], 0, xlm, sc.u64(3n)),
      event("burn", [poolId(1)], 1, usd),
    ]);
  });

  it("a revocation pays each pool's sides into their own balances, but burns what the trustor issues", () => {
    const idOf = (pool: number, asset: Asset) => {
      const revoke = { source_account: source, seq_num: "10000000", op_num: 1, liquidity_pool_id: poolId(pool) };
      const preimage = xdr.HashIdPreimage.fromJson({ pool_revoke_op_id: { ...revoke, asset: assetJson(asset) } });
      const hash = createHash("sha256").update(preimage.toXdr()).digest();
      return StrKey.encodeClaimableBalance(Buffer.concat([Buffer.of(0), hash]));
    };
    const revocation = [
      ...changed(poolWith(1, [xlm, usd], 7, 60), poolWith(1, [xlm, usd], 7, 10)),
      { state: entry(poolWith(2, [usd, eur], 50, 40)) },
      { removed: { liquidity_pool: { liquidity_pool_id: poolId(2) } } },
      { created: entry(claimable(idOf(2, usd), usd, 50)) },
      { created: entry(claimable(idOf(1, usd), usd, 50)) },
    ];
    const operations = [
      Operation.bumpSequence({ bumpTo: "0" }),
      Operation.allowTrust({ source: usdIssuer, trustor: eurIssuer, assetCode: "USD", authorize: false }),
    ];
    expectEvents(
      { source: muxed(source, 1n), feeSource: carol, operations, changes: { operations: [[], revocation] } },
      [
        event("transfer", [poolId(1), idOf(1, usd)], 50, usd),
        event("transfer", [poolId(2), idOf(2, usd)], 50, usd),
        event("burn", [poolId(2)], 40, eur),
        authorized(eurIssuer, false),
      ],
    );
  });

  it("a ledger that lacks the entry is refused, and only once its events are read", () => {
    const ledger = ledgerOf([{ operations: [Operation.claimClaimableBalance({ balanceId })] }]);
    expect(ledger.recordedEvents).toEqual([]);
    expect(() => ledger.events).toThrow(/Ledger 1000 cannot be read: .* lack its claimable balance/);
  });
});

describe("authorization", () => {
  it("is reported as it stands by an operation that changes another flag", () => {
    const line = (flags) => ({
      trustline: { account_id: bob, asset: assetJson(usd), balance: "0", limit: "9", flags, ext: "v0" },
    });
    const operations = [Operation.setTrustLineFlags({ trustor: bob, asset: usd, flags: { clawbackEnabled: false } })];
    const changes = { operations: [changed(line(5), line(1))] };
    expectEvents({ source: usdIssuer, operations, changes }, [authorized(bob, true)]);
  });

  it("to maintain liabilities is none, and an issuer's of itself is not reported", () => {
    const operations = [bob, usdIssuer].map((trustor) =>
      Operation.allowTrust({ trustor, assetCode: "USD", authorize: 2 }),
    );
    expectEvents({ source: usdIssuer, operations }, [authorized(bob, false)]);
  });
});

describe("fees", () => {
  const [fee, refund] = [balanceChange(carol, 5000, 4000), balanceChange(carol, 4000, 4300)];
  const bumped = { operations: [call(contract("any"), "go")], feeSource: muxed(carol, 1n), failed: true };
  const feesOf = ({ events }) => events.map(decoded).map(({ topics, data }, at) => [events[at].id, topics[1], data]);

  it.each([
    [
      "20, whose result leaves it out",
      { version: 1 },
      { fee: 1000n, changes: { fee, after: refund } },
      "0000004294967304191",
    ],
    ["22", { version: 1 }, { fee: 700n, changes: { fee, after: refund } }, "0000004294967304191"],
    ["23", { version: 2, metaVersion: 3 }, { fee: 700n, changes: { fee, afterAll: refund } }, "0000004299262259200"],
  ])("a failed fee bump's payer gets its refund in protocol %s", (_, options, paid, refundPlace) => {
    expect(feesOf(ledgerOf([{ ...bumped, ...paid }], options))).toEqual([
      ["0000004294967296000-0000000000", { address: carol }, { i128: "1000" }],
      [`${refundPlace}-0000000000`, { address: carol }, { i128: "-300" }],
    ]);
  });

  it("a charge of nothing has no event and takes no id", () => {
    const charged = [0n, 100n].map((amount) => ({ operations: [pay(bob)], failed: true, fee: amount }));
    expect(feesOf(ledgerOf(charged))).toEqual([
      ["0000004294967296000-0000000000", { address: source }, { i128: "100" }],
    ]);
  });
});

describe("asset contracts' events from before protocol 23", () => {
  const emitting = (...events) => ({ operations: [call(contract("any"), "go")], events: [events] });

  it("lose the admin, and an issuer's transfers become mints and burns", () => {
    const old = emitting(
      event("mint", [carol, bob], 1, usd),
      event("clawback", [carol, bob], 2, usd),
      assetEvent("set_authorized", [carol, bob], xdr.ScVal.scvBool(true), usd),
      event("transfer", [usdIssuer, bob], 3, usd),
      event("transfer", [bob, usdIssuer], 4, usd),
    );
    expectEvents(old, [
      event("mint", [bob], 1, usd),
      event("clawback", [bob], 2, usd),
      authorized(bob, true),
      event("mint", [bob], 3, usd),
      event("burn", [bob], 4, usd),
    ]);
    expect(ledgerOf([old]).events.at(-1).id).toBe("0000004294967300096-0000000004");
  });

  it("stay as they are between other parties, and so does a look-alike", () => {
    const fake = (topics) => ({ contract: contract("fake"), topics, data: sc.u32(1) });
    const events = [
      event("transfer", [bob, carol], 1, usd),
      event("transfer", [usdIssuer, usdIssuer], 1, usd),
      fake(event("transfer", [usdIssuer, bob], 1, usd).topics),
      fake([sc.symbol("transfer"), sc.u32(1), sc.u32(2), sc.string("native")]),
    ];
    expectEvents(emitting(...events), events);
  });
});

describe("what a ledger recorded", () => {
  const paid = event("transfer", [source, bob], 5, usd);

  it("is not derived again, even if no transaction paid a fee", () => {
    expectEvents({ operations: [pay(bob)], events: [[paid]], fee: 0n }, [paid], { version: 2 });
  });

  it("is not thought whole because a contract emitted a fee event", () => {
    const stranger = { operations: [call(contract("fake"), "go")], events: [[event("fee", [bob], 1)]] };
    const { events } = ledgerOf([stranger, { operations: [pay(bob)] }]);
    expect(events.at(-1).id).toBe("0000004294967304192-0000000000");
  });
});
