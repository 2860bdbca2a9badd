// What a node is asked to leave out must never be a match: each selection is read from a node, and from whole ledgers.
import { Asset, Memo, Networks, Operation } from "@stellar/stellar-sdk";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { followLedgers } from "../src/chain/feed/follow-ledgers.js";
import { readLedger } from "../src/chain/ledger/read-ledger.js";
import { SorobanRpcClient } from "../src/chain/rpc/client.js";
import { parseAddress } from "../src/chain/xdr/address.js";
import { createDecoder } from "../src/decode/decoder.js";
import { AddressSet } from "../src/decode/matching/address-set.js";
import { compileSpec } from "../src/decode/specs/compile-spec.js";
import { emitter } from "../src/sandbox/index.js";
import { scan } from "../src/watch/scan/scan.js";
import { corpusPath, hasCorpus } from "./support/corpus.js";
import { account, muxed, sc } from "./support/ledgers.js";
import { testSandbox } from "./support/sandbox.js";
import { build } from "./support/sandbox-client.js";
import { sequences, testNetwork } from "./support/sources.js";
import { declare } from "./support/specs.js";

const ASSET = { catalog: "stellar-asset" };
const strangers = Array.from({ length: 25 }, (_, index) => account(index));
const quoted = (addresses: string[]) => JSON.stringify(addresses);

function listOf(addresses: string[]) {
  const list = new AddressSet();
  for (const address of addresses) list.add(parseAddress(address));
  return list;
}

/** Compares what subscriptions find in a sandbox's ledgers through its node with what they find in all of them. */
function comparer(sandbox, from: number) {
  const { networkPassphrase } = sandbox;
  const to = sandbox.latest.sequence;
  const whole = sequences(from, to).map((sequence) => readLedger(sandbox.ledgerXdr(sequence), networkPassphrase));
  const asked: { method: string; params }[] = [];
  let bytes = 0;
  const client = new SorobanRpcClient({
    url: sandbox.url,
    async fetch(url, init) {
      asked.push(JSON.parse(init.body));
      const answer = await sandbox.node.fetch(url, init);
      const { byteLength } = await answer.clone().arrayBuffer();
      bytes += byteLength;
      return answer;
    },
  });
  return async (subscriptions: object[]) => {
    const named = subscriptions.map((subscription, index) => ({ id: `s${index}`, ...subscription }));
    const decoder = await createDecoder(named, { networkPassphrase });
    [asked.length, bytes] = [0, 0];
    const found = [];
    for await (const { slices } of followLedgers({ client, needs: decoder.needs, from, to })) {
      for (const slice of slices) found.push(...decoder.decode(slice).matches);
    }
    expect(found).toEqual(whole.flatMap((ledger) => decoder.decode(ledger).matches));
    const methods = new Set(asked.map(({ method }) => method));
    const byParty = [...decoder.needs.events, ...(decoder.needs.traces ?? [])].some(({ parties }) => parties);
    return { matches: found.length, byParty, methods, bytesPerLedger: bytes / whole.length };
  };
}

/** Filters over these addresses: mostly ones that allow narrowing, among all that must not. */
function filters(addresses: string[], fields: string[]) {
  const text = fc.constantFrom(...addresses).map((address) => `"${address}"`);
  const field = fc.constantFrom(...fields, "to", "to", "from").map((name) => `args.${name}`);
  const equality = fc
    .tuple(field, field, text, text)
    .chain(([one, other, a, b]) =>
      fc.constantFrom(`${one} == ${a}`, `${a} == ${one}`, `${one} in [${a}, ${b}]`, `${a} in [${one}, ${other}]`),
    );
  const other = fc
    .tuple(field, text)
    .chain(([one, a]) =>
      fc.constantFrom(
        `${one} != ${a}`,
        `!(${one} == ${a})`,
        `(${one} == ${a}) == false`,
        `(${one} == ${a} ? false : true)`,
        `${one} in [${a}, args.from]`,
        `[{"to": ${a}}].exists(args, args.to == ${a})`,
        `${a} in args.topics`,
        `args.data == ${a}`,
        "args.amount > 3",
        "1 / (args.amount - 2) >= 0",
        `!has(${one})`,
      ),
    );
  const leaf = fc.oneof({ arbitrary: equality, weight: 3 }, other);
  const join = (part) => fc.tuple(part, fc.constantFrom("&&", "||"), part).map((parts) => `(${parts.join(" ")})`);
  return fc.oneof(leaf, join(leaf), join(fc.oneof(leaf, join(leaf))));
}

/** Runs the property, and gives how many runs were narrowed by party and had a match. */
async function check(compare, subscription, numRuns: number) {
  let telling = 0;
  const property = fc.asyncProperty(fc.array(subscription, { minLength: 1, maxLength: 2 }), async (subscriptions) => {
    const result = await compare(subscriptions).catch((error) => {
      // A filter may name a field that nothing selected has.
      fc.pre(error.code !== "invalid_expression");
      throw error;
    });
    if (result.byParty && result.matches > 0) telling++;
  });
  await fc.assert(property, { seed: 20, numRuns, endOnFailure: true });
  return telling;
}

test("no selection loses a match, wherever and in whatever form an event has its addresses", async () => {
  const { sandbox, contract, payers, first } = await testNetwork();
  const [alice, bob, issuer] = payers.map((payer) => payer.publicKey());
  const token = sandbox.deploy(emitter);
  const usd = new Asset("USD", issuer);
  const [lumens, dollars] = [Asset.native(), usd].map((asset) => asset.contractId(sandbox.networkPassphrase));
  const addresses = [alice, bob, issuer, muxed(bob, 7n), token];

  const send = async (payer, ...operations) => sandbox.confirm(await sandbox.submit(build(sandbox, payer, operations)));
  const pay = (destination, asset = usd) => Operation.payment({ destination, asset, amount: "1" });
  for (const payer of payers.slice(0, 2)) await send(payer, Operation.changeTrust({ asset: usd }));
  await send(payers[2], pay(alice), pay(alice), pay(muxed(bob, 7n)));
  await send(payers[0], pay(bob), pay(issuer), pay(alice, Asset.native()), pay(muxed(bob, 7n), Asset.native()));
  await sandbox.confirm(await sandbox.pay(payers[1], alice, 2n, { memo: Memo.id("7") }));

  const party = fc.constantFrom(...addresses).map(sc.address);
  const odd = fc.oneof(
    party.map((address) => sc.vec(address)),
    party.map((address) => sc.map({ to: address })),
    fc.constantFrom(sc.u32(1), sc.string(alice), sc.symbol("transfer"), sc.symbol("swap")),
  );
  const name = fc.constantFrom("transfer", "transfer", "transfer", "mint", "mint", "burn", "set_admin", "swap", "Pool");
  const amount = fc.bigInt(1n, 6n).map(sc.i128);
  const event = fc.record({
    emitter: fc.constantFrom(contract, token),
    first: fc.oneof({ arbitrary: name.map(sc.symbol), weight: 8 }, name.map(sc.string), party),
    topics: fc.oneof(
      { arbitrary: fc.array(party, { minLength: 1, maxLength: 2 }), weight: 2 },
      fc.array(fc.oneof(party, odd), { maxLength: 5 }),
    ),
    data: fc.oneof(
      { arbitrary: amount, weight: 3 },
      amount.map((value) => sc.map({ amount: value, to_muxed_id: sc.u64(7n) })),
      party,
    ),
  });
  for (const [index, { emitter, first, topics, data }] of fc.sample(event, { seed: 20, numRuns: 240 }).entries()) {
    await sandbox.emit(emitter, [first, ...topics], data);
    if (index % 40 === 39) await sandbox.closeLedger();
  }

  const layouts = [
    declare.event("Swapped", ["transfer"], { to: "address", from: "address" }, "single_value", { amount: "i128" }),
    declare.event("InData", ["transfer"], { from: "address" }, "single_value", { to: "address" }),
    declare.event("Untyped", ["mint"], { to: "val" }, "single_value", { amount: "i128" }),
    declare.event("Late", ["mint"], { a: "val", b: "val", c: "val", to: "address" }, "single_value", { amount: "val" }),
    declare.event("Second", ["Pool", "transfer"], { to: "address" }, "single_value", { amount: "i128" }),
    declare.event("Nameless", [], { name: "val", to: "address" }, "single_value", { amount: "i128" }),
  ];
  const spec = fc.subarray(layouts, { minLength: 1, maxLength: 2 }).map(compileSpec);
  const assets = [lumens, dollars].map((id) => [id, ASSET] as const);
  const some = fc.subarray([...addresses, lumens, dollars], { minLength: 1, maxLength: 2 });
  const often = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 5 });
  const seldom = (arbitrary) => fc.oneof({ arbitrary: fc.constant(undefined), weight: 3 }, arbitrary);
  const ofEvents = fc.record({
    select: fc.record({
      events: fc.subarray(["transfer", "mint", "burn", "set_admin", "swap"], { minLength: 1, maxLength: 3 }),
      addresses: fc.oneof(fc.constant(undefined), seldom(some.map((listed) => [...strangers, ...listed])), some),
    }),
    where: often(filters(addresses, ["admin", "new_admin"])),
    specs: seldom(spec.map((own) => [own, ASSET, { catalog: "raw" }])),
    contractSpecs: seldom(spec).map((own) => new Map([...assets, ...(own ? [[token, own] as const] : [])])),
    list: seldom(some.map(listOf)),
    exact: seldom(fc.boolean()),
  });
  const ofPayments = fc.record({
    select: fc.record({
      payments: fc.constant(true),
      addresses: some,
      direction: fc.constantFrom("in", "out", "both"),
      assets: fc.subarray(["native", `USD:${issuer}`, token], { minLength: 1, maxLength: 2 }),
    }),
  });
  const subscription = fc.oneof({ arbitrary: ofEvents, weight: 4 }, ofPayments);
  expect(await check(comparer(sandbox, first), subscription, 250)).toBeGreaterThan(60);
}, 60_000);

test.each([
  ["a trigger, which must see an event that it cannot read", { includeUnreadable: true }],
  [
    "a contract whose upgrade may move its parties",
    { select: { events: ["transfer"], addresses: [Asset.native().contractId(Networks.TESTNET)] } },
  ],
])("a filter narrows nothing for %s", async (_what, more) => {
  const plain = { id: "s", select: { events: ["transfer"] }, ...more };
  const needsOf = async (subscription) =>
    (await createDecoder([subscription], { networkPassphrase: Networks.PUBLIC })).needs;
  expect(await needsOf({ ...plain, where: `args.to == "${account(1)}"` })).toEqual(await needsOf(plain));
});

test.each([
  ["a few are fetched by hash", 2, false],
  ["a crowd of them is fetched with its ledger", 11, true],
])("of the payments to an account, %s", async (_what, count, isWhole) => {
  const { sandbox, first } = await testNetwork();
  const shop = sandbox.createAccount().publicKey();
  for (let paid = 0; paid < count; paid++) await sandbox.pay(sandbox.createAccount(), shop, 1n);
  await sandbox.closeLedger();
  const deposits = { select: { payments: true, addresses: [shop], assets: ["native"] } };
  const { matches, methods } = await comparer(sandbox, first)([deposits]);
  expect([matches, methods.has("getTransaction"), methods.has("getTransactions")]).toEqual([count, !isWhole, isWhole]);

  sandbox.node.faults.classicEvents = false;
  expect((await comparer(sandbox, first)([deposits])).matches).toBe(count);
});

describe.skipIf(!hasCorpus)("on mainnet's ledgers", () => {
  const paths = [corpusPath("galexie-pubnet")];
  const USDC = "USDC:GA5ZSEJYB37JRC5AVCIA5MOP4RHTM335X2KGX3IHOJAPP5RE34K4KZVN";

  async function replayed() {
    const payments = [];
    for await (const payment of scan({ paths, payments: true })) payments.push(payment);
    const sandbox = await testSandbox({ replay: paths });
    return { payments, compare: comparer(sandbox, payments[0].block.number) };
  }

  test("no selection loses a match, and 25 quiet accounts cost under 5 kB a ledger", async () => {
    const { payments, compare } = await replayed();
    const parties = payments.flatMap(({ args }) => [args.from, args.to]).filter((party) => /^[GC]/.test(party));
    const sample = fc.sample(fc.constantFrom(...parties), { seed: 20, numRuns: 12 });
    const events = fc.subarray(["transfer", "mint", "burn", "fee"], { minLength: 1 });
    const subscription = fc.oneof(
      fc.record({ select: fc.record({ events }), where: filters(sample, []) }),
      fc.record({ select: fc.record({ events, addresses: fc.subarray(sample, { minLength: 1 }) }) }),
    );
    expect(await check(compare, subscription, 10)).toBeGreaterThan(3);

    const transfers = { events: ["transfer"] };
    for (const quiet of [
      { select: { ...transfers, addresses: strangers } },
      { select: transfers, where: `args.to in ${quoted(strangers)} || args.from in ${quoted(strangers)}` },
      { select: { payments: true, addresses: strangers, assets: ["native", USDC] } },
    ]) {
      expect((await compare([quiet])).bytesPerLedger).toBeLessThan(5_000);
    }
  }, 120_000);

  test("every payment of a classic asset is found by the events of either party", async () => {
    const { payments, compare } = await replayed();
    const classic = payments.filter(({ args }) => args.asset !== null);
    const assets = [...new Set(classic.map(({ args }) => args.asset))];
    const isHolder = (party) => /^[GC]/.test(party) && !assets.some((asset) => asset.endsWith(party));
    const addresses = [...new Set(classic.flatMap(({ args }) => [args.from, args.to]))].filter(isHolder);
    const decoder = await createDecoder([{ id: "s", select: { payments: true, addresses, assets } }], {
      networkPassphrase: Networks.PUBLIC,
    });
    const [{ contractIds, names, parties }] = decoder.needs.traces;
    const traced = new Set<string>();
    for await (const { address, args, tx } of scan({ paths, events: names, specs: [{ catalog: "raw" }] })) {
      if (!contractIds.includes(address)) continue;
      for (const topic of parties.topics) traced.add(JSON.stringify([tx.hash, address, args.topics[topic]]));
    }
    const expected = classic.flatMap(({ address, args, tx }) =>
      [args.from, args.to].filter(isHolder).map((party) => JSON.stringify([tx.hash, address, party])),
    );
    expect(expected.length).toBeGreaterThan(1_000);
    expect(expected.filter((trace) => !traced.has(trace))).toEqual([]);

    const few = await compare([{ select: { payments: true, addresses: addresses.slice(0, 3), assets } }]);
    expect(few.matches).toBeGreaterThan(0);
    expect(few.methods).toContain("getTransaction");
    expect(few.methods).not.toContain("getLedgers");
  }, 120_000);
});
