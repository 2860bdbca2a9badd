import { Asset, Operation, xdr } from "@stellar/stellar-sdk";
import { describe, expect, test } from "vitest";
import {
  account,
  assetEvent,
  buildLedger,
  call,
  contract,
  muxed,
  sc,
  testPassphrase,
} from "../../../test/support/ledgers.js";
import { MUXED_CONTRACT } from "../../../test/support/muxed-contract.js";
import { decoded, emitting, found } from "../../../test/support/selecting.js";
import { loadSpec } from "../specs/load-spec.js";
import { compileWhere } from "./where.js";

const [alice, bob] = ["alice", "bob"].map(account);
const pool = contract("pool");
const bob42 = muxed(bob, 42n);
const transfers = { select: { events: ["transfer"] } };
const assets = { specs: [{ catalog: "stellar-asset" }] };
const payments = { select: { operations: ["payment"] } };
const received = { select: { payments: true } };
const paid = (amount, id, to = bob) =>
  assetEvent("transfer", [alice, to], sc.map({ amount: sc.i128(amount), to_muxed_id: id }));
const deposits = emitting(
  paid(1n, sc.u64(42n)),
  paid(2n, sc.u64(7n)),
  paid(3n, sc.string("42")),
  paid(4n, xdr.ScVal.scvBytes(Buffer.alloc(32, 0xab))),
  paid(5n, sc.u64(42n), alice),
);
const amounts = async (options) =>
  (await found({ ...transfers, ...options }, deposits)).map(({ args }) => Number(args.amount));

describe("a literal matches as it is meant", () => {
  test.each([
    ['args.to_muxed_id == "42"', [1, 3, 5]],
    ['"42" == args["to_muxed_id"]', [1, 3, 5]],
    ['args.to_muxed_id != "42"', [2, 4]],
    ['args.to_muxed_id in ["7", 8, "9"]', [2]],
    ['args.to_muxed_id in {"7": true}', [2]],
    ['args.to_muxed_id == "042"', []],
    ["args.to_muxed_id == 42", [1, 5]],
    ['args.to_muxed_id_type == "text" && args.to_muxed_id == "42"', [3]],
    [`args.to == "${bob42}"`, [1]],
    [`("${bob42}") != (args.to)`, [2, 3, 4, 5]],
    [`args.to in ["${muxed(bob, 7n)}", "${bob42}", "${alice}"]`, [1, 2, 5]],
    [`"${bob42}" in [args.from, args.to]`, [1]],
    [`!("${muxed(alice, 7n)}" in [args.from, args.to])`, [1, 2, 3, 4, 5]],
    [`["${bob42}"].exists(x, x == args.to)`, [1]],
    [`[args.from, args.to].exists(x, x == "${bob42}")`, [1]],
    ['["7"].exists(x, x == args.to_muxed_id)', [2]],
    ['["7", "42"].all(x, x == args.to_muxed_id)', []],
    ['["7", "42"].exists_one(x, x == args.to_muxed_id)', [1, 2, 3, 5]],
    [`cel.bind(m, "${bob42}", args.to == m)`, [1]],
    [`cel.bind(to, args.to, cel.bind(ours, ["${bob42}"], to in ours))`, [1]],
    [`args.to_muxed_id == "${"AB".repeat(32)}"`, [4]],
    [`args.to_muxed_id == "0x${"Ab".repeat(32)}"`, [4]],
  ])("%s", async (where, expected) => expect(await amounts({ where })).toEqual(expected));

  test("for null, which is the muxed id of a transfer without one", async () => {
    const events = emitting(
      assetEvent("transfer", [alice, bob], sc.i128(1n)),
      paid(2n, sc.u64(7n)),
      paid(3n, xdr.ScVal.scvVoid()),
      assetEvent("burn", [alice], sc.i128(4n)),
    );
    const matched = async (where) => (await found({ where }, events)).map(({ args }) => Number(args.amount));
    expect(await matched("args.to_muxed_id == null")).toEqual([1, 3]);
    expect(await matched("args.to_muxed_id_type == null")).toEqual([1, 3]);
    expect(await matched("args.to_muxed_id != null")).toEqual([2]);
    expect(await matched("args.to_muxed_id == null && has(args.to_muxed_id)")).toEqual([3]);
    const { matches } = await decoded([{ where: "args.to_muxed_id == null", exact: true }], events);
    expect(matches.map(({ occurrence }) => occurrence.args.amount)).toEqual([3n]);
  });

  test("for a list or a map that is copied from the output", async () => {
    const data = [xdr.ScVal.scvVec([sc.i128(13n), sc.i128(-11n)]), sc.map({ a: sc.i128(13n), b: sc.u32(2) })];
    const events = emitting(...data.map((it) => ({ contract: pool, topics: [sc.symbol("put")], data: it })));
    const count = async (where) => (await found({ select: { events: ["put"] }, where }, events)).length;
    expect(await count('args.data == ["13", "-11"]')).toBe(1);
    expect(await count('args.data == {"a": "13", "b": 2}')).toBe(1);
    expect(await count('args.data == ["13"] || args.data == ["13", "11"]')).toBe(0);
    expect((await decoded([{ where: 'args.data == ["13", "-11"]', exact: true }], events)).matches).toEqual([]);
  });

  test("for a hash in any case, with or without 0x", async () => {
    const [hash] = buildLedger({ transactions: deposits }).hashes;
    for (const spelling of [hash.toUpperCase(), `0x${hash}`, `0X${hash.toUpperCase()}`]) {
      expect(await amounts({ where: `tx.hash == "${spelling}"` })).toHaveLength(5);
      expect(await amounts({ where: `tx.hash != "${spelling}"` })).toHaveLength(0);
    }
  });

  test("for a W address, which an event has in two parts", () => {
    const where = compileWhere(`args.to == "${MUXED_CONTRACT.muxed}"`, ["any"]);
    const to = MUXED_CONTRACT.contractId;
    expect([123n, 124n].map((to_muxed_id) => where({ args: { to, to_muxed_id } }))).toEqual([true, false]);
  });

  test("for an M address in a payment, and not for the account's other customers", async () => {
    const destinations = [bob42, muxed(bob, 7n), bob, muxed(alice, 42n)];
    const transactions = destinations.map((destination, index) => ({
      operations: [Operation.payment({ destination, asset: Asset.native(), amount: `${index + 1}.5` })],
      memo: { id: "42" },
    }));
    const units = async (where, select = {}) =>
      (await found({ select: { payments: true, ...select }, where }, transactions)).map(({ args }) => args.units);
    expect(await units(`args.to == "${bob42}"`)).toEqual(["1.5"]);
    expect(await units(`args.to == "${bob42}"`, { events: ["transfer"] })).toEqual(["1.5"]);
    expect(await units(`args.to != "${bob42}"`)).toEqual(["2.5", "3.5", "4.5"]);
    expect(await units(`args.to in ["${bob42}", "${muxed(bob, 7n)}"]`)).toEqual(["1.5", "2.5"]);
    expect(await units('args.units in ["2.5", "3.5000000"]')).toEqual(["2.5", "3.5"]);
  });

  test("for an M address in a call as well as in its event", async () => {
    const args = [sc.address(alice), sc.address(bob42), sc.i128(1n)];
    const transactions = [{ operations: [call(pool, "transfer", args)], events: [[paid(1n, sc.u64(42n))]] }];
    const select = { events: ["transfer"], functions: ["transfer"] };
    const matched = await found({ select, where: `args.to == "${bob42}"` }, transactions);
    expect(matched.map(({ kind }) => kind)).toEqual(["function_call", "event"]);
  });

  test("for raw values, memos and typed bytes", async () => {
    const event = { contract: pool, topics: [sc.symbol("put"), sc.u64(9n)], data: xdr.ScVal.scvBytes(Buffer.of(0xab)) };
    const raw = { specs: [{ catalog: "raw" }], select: { events: ["put"] } };
    for (const where of [
      '"9" in args.topics',
      'args.topics[1] == "9"',
      'args.topics.exists(t, t == "9")',
      'args.data == "0xAB"',
    ]) {
      expect(await found({ ...raw, where }, emitting(event)), where).toHaveLength(1);
    }
    const specs = [await loadSpec({ events: { put: { topics: { n: "u64" }, data: "Bytes" } } })];
    expect(await found({ specs, where: 'args.data == "AB"' }, emitting(event))).toHaveLength(1);
    const operations = [Operation.payment({ destination: bob, asset: Asset.native(), amount: "1" })];
    expect(
      await found({ ...payments, where: 'tx.memo.value == "7"' }, [{ operations, memo: { id: "7" } }]),
    ).toHaveLength(1);
  });
});

describe("a comparison that cannot hold is given its right spelling", () => {
  const objection = (subscription) =>
    decoded([subscription]).then(
      ({ warnings }) => warnings.find(({ cannotMatch }) => cannotMatch)?.message,
      (error) => error.message,
    );

  test.each([
    [transfers, 'args.amount == "100"', "write 100, without quotes"],
    [transfers, 'args.amount in ["100", 5]', "write 100, without quotes"],
    [transfers, 'args.amount in ["100"]', "write 100, without quotes"],
    [transfers, "args.amount == 1.5", "smallest unit"],
    [transfers, `args.from == "${bob42}"`, `write "${bob}"`],
    [transfers, `args.to == "${bob.toLowerCase()}"`, "capitals"],
    [transfers, `args.to_muxed_id == "${bob.toLowerCase()}"`, "capitals"],
    [transfers, `args.topics[1] == "${bob.slice(0, -2)}AA"`, "checksum"],
    [transfers, 'args.to.startsWith("ga")', "capitals"],
    [transfers, 'tx.hash == "abc"', "64 hex digits"],
    [transfers, 'tx.hash.startsWith("0xAB")', 'write "ab"'],
    [transfers, 'args.to_muxed_id == b"a"', 'write "0x61"'],
    [transfers, "args.to_muxed_id_type == 0", '"id", "text", "bytes"'],
    [transfers, 'schema == "transfer"', 'Did you mean "Transfer"'],
    [transfers, 'kind == "operation"', 'Did you mean "event"'],
    [transfers, `address == "${bob}"`, "list it under addresses"],
    [{ ...transfers, includeFailed: true }, 'tx.status == "FAILED"', "emits no events"],
    [received, 'tx.status == "FAILED"', "makes no payments"],
    [{ ...received, includeFailed: true }, 'tx.status == "FAILED"', "makes no payments"],
    [{ ...received, includeFailed: true }, 'tx.error.name == "underfunded"', "makes no payments"],
    [{ select: { payments: true, events: ["mint"] } }, 'tx.status == "FAILED"', "no events and makes no payments"],
    [{ select: { payments: true, operations: ["payment"] } }, 'tx.status == "FAILED"', "Set includeFailed"],
    [{ ...received, exact: true }, `args.to == "${bob42}"`, `args.to == "${bob}" && args.muxed_id == 42`],
    [received, 'args.muxed_id == "42"', "write 42, without quotes"],
    [received, 'args.muxed_id in [7, "42"]', "write 42, without quotes"],
    [received, "args.units == 1.25", "Compare args.amount"],
    [received, "args.units != 5", "Compare args.amount"],
    [received, "args.units in [1.25, 5]", "Compare args.amount"],
    [received, "args.units > 100", "Compare args.amount"],
    [received, 'cel.bind(u, args.units, "100" <= u)', "Compare args.amount"],
    [received, 'args.units == "1,000"', "Compare args.amount"],
    [payments, 'tx.status == "FAILED"', "Set includeFailed"],
    [payments, '"SUCCESS" != tx.status', "Set includeFailed"],
    [payments, 'tx.status in ["FAILED"]', "Set includeFailed"],
    [payments, '!(tx.status in ["SUCCESS"])', "Set includeFailed"],
    [payments, 'args.amount > 5 && (tx.status == "FAILED" || kind == "event")', "Set includeFailed"],
    [payments, '["FAILED"].exists(s, s == tx.status)', "Set includeFailed"],
    [payments, 'name in ["Payment", "Paymnt"]', 'Did you mean "Payment"'],
    [transfers, 'schema == "Transfer" || schema == "Mnit"', "Nothing selected has this schema"],
    [{ ...transfers, exact: true }, "args.to_muxed_id == null", "write !has(args.to_muxed_id)"],
    [{ ...transfers, exact: true }, `cel.bind(m, "${bob42}", args.to == m)`, "args.to_muxed_id == 42"],
    [{ ...transfers, exact: true }, 'args.data == ["13"]', "write 13 without quotes"],
    [{ ...assets, select: { events: ["fee"] } }, 'tx.status == "SUCCESS"', "no status"],
    [{ ...assets, ...transfers }, 'name == "mint"', 'Did you mean "transfer"'],
    [{ select: { events: ["fee"], addresses: [bob42] } }, undefined, `List ${bob}`],
    [{ select: { events: ["transfer"], addresses: [pool] } }, `args.asset == "USDC:${bob}"`, "List its contract"],
    [payments, 'name == "payment"', 'Did you mean "Payment"'],
    [payments, 'name != "payment"', 'Did you mean "Payment"'],
    [payments, `tx.source == "${bob42}"`, `write "${bob}"`],
    [{ select: { operations: ["ManageData"] } }, 'args.data_value == "hi"', '"0x6869"'],
    [{ select: { operations: ["SetOptions"] } }, 'args.set_flags == "1"', "write 1, without quotes"],
  ])("%j: %s", async (subscription, where, advice) => {
    expect(await objection({ ...subscription, where })).toContain(advice);
  });

  test.each([
    [{ ...payments, includeFailed: true }, 'tx.status == "FAILED"'],
    [received, 'args.units == "100" || args.units != null && double(args.units) > 1.5'],
    [payments, 'tx.status in ["SUCCESS", "FAILED"]'],
    [payments, 'tx.status == "FAILED" ? false : name in ["Payment", "swap"]'],
    [payments, '!(tx.status == "SUCCESS" && args.amount < 5)'],
    [transfers, 'kind == "event" || kind == "operation"'],
    [transfers, 'schema == "Transfer" || schema == "Mint"'],
    [transfers, 'args.topics.exists(kind, kind == "swap")'],
    [{ ...transfers, exact: true }, "!has(args.to_muxed_id) || args.to_muxed_id == null"],
    [{ select: { events: ["transfer"], addresses: [pool, bob] } }, 'args.asset == "native"'],
    [
      { select: { events: ["transfer"], addresses: [Asset.native().contractId(testPassphrase)] } },
      'args.asset == "native"',
    ],
    [payments, 'tx.status != "FAILED" && !(tx.status == "FAILED") && tx.status == "SUCCESS"'],
    [payments, `args.destination == "${bob42}" && kind != "event" && name != "ChangeTrust"`],
    [transfers, 'name == "SoroswapPair" || args.to_muxed_id == "rent"'],
    [{ ...transfers, exact: true }, 'string(args.to_muxed_id) == "42"'],
  ])("and %j: %s is left alone", async (subscription, where) => {
    expect(await objection({ ...subscription, where })).toBeUndefined();
  });
});

test.each([
  [payments, 'tx.status in ["SUCCESS", "FAILED"]', "Set includeFailed"],
  [{ select: { events: ["fee"] } }, 'tx.status == "SUCCESS"', "no status"],
  [transfers, 'name == "mint"', "List mint under events"],
])("%j: %s can match, and gets a warning", async (subscription, where, advice) => {
  const { warnings } = await decoded([{ ...subscription, where }]);
  expect(warnings).toEqual([{ subscriptionId: expect.any(String), message: expect.stringContaining(advice) }]);
});

test("a trigger's filter compares values as they are, and says what was meant", async () => {
  const where = `args.to == "${bob42}" || args.to_muxed_id == "7"`;
  const { matches, warnings } = await decoded([{ ...transfers, where, exact: true }], deposits);
  expect(matches).toEqual([]);
  expect(warnings.map(({ message }) => message)).toEqual([
    expect.stringContaining(`write args.to == "${bob}" && args.to_muxed_id == 42`),
    expect.stringContaining("write 7 without quotes"),
  ]);
});
