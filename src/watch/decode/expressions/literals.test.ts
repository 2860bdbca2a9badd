import { Asset, Operation, xdr } from "@stellar/stellar-sdk";
import { describe, expect, test } from "vitest";
import { account, assetEvent, buildLedger, call, contract, muxed, sc } from "../../../../test/support/ledgers.js";
import { MUXED_CONTRACT } from "../../../../test/support/muxed-contract.js";
import { decoded, emitting, found } from "../../../../test/support/selecting.js";
import { loadSpec } from "../specs/load-spec.js";
import { compileWhere } from "./where.js";

const [alice, bob] = ["alice", "bob"].map(account);
const pool = contract("pool");
const bob42 = muxed(bob, 42n);
const transfers = { select: { events: ["transfer"] } };
const payments = { select: { operations: ["payment"] } };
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
    [`args.to_muxed_id == "${"AB".repeat(32)}"`, [4]],
    [`args.to_muxed_id == "0x${"Ab".repeat(32)}"`, [4]],
  ])("%s", async (where, expected) => expect(await amounts({ where })).toEqual(expected));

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
    [payments, 'tx.status == "FAILED"', "Set includeFailed"],
    [payments, '"SUCCESS" != tx.status', "Set includeFailed"],
    [payments, 'tx.status in ["SUCCESS", "FAILED"]', "Set includeFailed"],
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
    [payments, 'tx.status != "FAILED" && !(tx.status == "FAILED") && tx.status == "SUCCESS"'],
    [payments, `args.destination == "${bob42}" && kind != "event" && name != "ChangeTrust"`],
    [transfers, 'name == "SoroswapPair" || args.to_muxed_id == "rent"'],
    [{ ...transfers, exact: true }, 'string(args.to_muxed_id) == "42"'],
  ])("and %j: %s is left alone", async (subscription, where) => {
    expect(await objection({ ...subscription, where })).toBeUndefined();
  });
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
