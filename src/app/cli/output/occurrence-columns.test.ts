import { join } from "node:path";
import { Asset, Operation } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { runCli, runHere } from "../../../../test/support/cli.js";
import { folderOf, storeObjects } from "../../../../test/support/exports.js";
import { account, assetEvent, buildLedger, call, contract, sc } from "../../../../test/support/ledgers.js";
import { counter, testSandbox } from "../../../../test/support/sandbox.js";
import { declare, udt } from "../../../../test/support/specs.js";

const [alice, bob] = [account("alice"), account("bob")];
const native = Asset.native();
const offer = { selling: native, buying: new Asset("USD", bob), amount: "1", price: { n: 3, d: 2 } };
const transactions = [
  {
    source: alice,
    memo: { text: "=SUM(A1), b" },
    operations: [
      Operation.payment({ destination: bob, asset: native, amount: "2.5" }),
      Operation.manageSellOffer(offer),
    ],
    events: [[assetEvent("transfer", [alice, bob], sc.i128(25_000_000n))], []],
  },
  {
    operations: [call(contract("nft"), "give", [sc.string("@home")])],
    events: [[{ contract: contract("nft"), topics: [sc.symbol("transfer"), sc.address(bob)], data: sc.u32(7) }]],
  },
];
const ledgers = [10, 11].map((sequence) =>
  buildLedger({ sequence, closeTime: 1_772_323_190 + sequence, transactions }),
);
const scan = (...flags) => ["scan", folderOf(storeObjects(ledgers)), ...flags];

/** RFC 4180, for cells without line breaks. */
function parse(csv) {
  const cellsOf = (line) =>
    [...`${line},`.matchAll(/(?:"((?:[^"]|"")*)"|([^",]*)),/gy)].map(([, quoted, bare]) =>
      quoted === undefined ? bare : quoted.replaceAll('""', '"'),
    );
  const [header, ...rows] = csv.trimEnd().split("\n").map(cellsOf);
  for (const row of rows) expect(row).toHaveLength(header.length);
  return { header, rows: rows.map((row) => Object.fromEntries(header.map((name, index) => [name, row[index]]))) };
}

const csvOf = async (...flags) => parse((await runHere(scan(...flags, "--to", "10", "--format", "csv"))).stdout);
const argumentsIn = ({ header }) => header.filter((name) => name.startsWith("args."));

test("a CSV starts with the columns of version 0.1, and goes on with one for each argument", async () => {
  const { header, rows } = await csvOf("--operation", "Payment");
  const released = "id,ledger,time,kind,name,schema,status,address,tx_hash,source,fee_source,memo_type,memo,args";
  expect(header.slice(0, 14).join()).toBe(released);
  expect(JSON.parse(rows[0].args)).toEqual({ destination: bob, asset: "native", amount: "25000000" });
  expect(rows).toMatchObject([
    {
      time: "2026-03-01T00:00:00Z",
      memo: "'=SUM(A1), b",
      "args.destination": bob,
      "args.asset": "native",
      "args.amount": "25000000",
    },
  ]);
});

test("an occurrence that is read raw keeps its values in args", async () => {
  const { rows } = await csvOf("--event", "transfer");
  expect(rows.map((row) => row["args.amount"])).toEqual(["25000000", ""]);
  expect(JSON.parse(rows[1].args)).toEqual({ topics: ["transfer", bob], data: 7 });
});

test("a struct has a column for each field", async () => {
  expect((await csvOf("--operation", "ManageSellOffer")).rows).toMatchObject([
    { "args.price.n": "3", "args.price.d": "2" },
  ]);
});

test.each([
  [
    ["--event", "burn,clawback"],
    ["args.from", "args.asset", "args.amount"],
  ],
  [["--function", "give"], ["args.values"]],
  [["--operation", "Payment,ManageSellOffer"], []],
  [["--event", "ping", "--function", "ping"], []],
  [[], []],
])("%j has the argument columns %j", async (flags, columns) => {
  expect(argumentsIn(await csvOf(...flags))).toEqual(columns);
});

const specFile = (...entries) => join(folderOf([["spec.json", JSON.stringify(entries)]]), "spec.json");

test("an argument's name and value stay text", async () => {
  const spec = specFile(declare.function("give", { 'a.b",=1\n': "string" }));
  const { rows } = await csvOf("--spec", spec, "--function", "give");
  expect(rows[0]['args.a.b",=1\\u000a']).toBe("'@home");
});

test("schemas of one name share columns, unless there would be more than 200", async () => {
  const flags = (count) => {
    const fields = Object.fromEntries(Array.from({ length: count }, (_, index) => [`f${index}`, "u32"]));
    const functions = [declare.function("give", { a: "string" }), declare.function("give", { b: udt("Wide") })];
    return ["--spec", specFile(...functions, declare.struct("Wide", fields)), "--function", "give"];
  };
  expect(argumentsIn(await csvOf(...flags(199)))).toHaveLength(200);
  expect(argumentsIn(await csvOf(...flags(200)))).toEqual([]);
});

test("--columns chooses and orders columns, and gives CSV in a pipe", async () => {
  const columns = "args.amount,tx.memo.value,block.timestamp,time,args.topics[1],args.data.constructor";
  const { stdout } = await runHere(
    scan("--operation", "Payment", "--event", "transfer", "--to", "10", "--columns", columns),
  );
  expect(stdout.split("\n")).toEqual([
    columns,
    `25000000,"'=SUM(A1), b",1772323200,2026-03-01T00:00:00Z,,`,
    "25000000,,1772323200,2026-03-01T00:00:00Z,,",
    `,,1772323200,2026-03-01T00:00:00Z,${bob},`,
    "",
  ]);
});

test("in a table, chosen columns line up and a memo stays one cell", async () => {
  const flags = ["--operation", "Payment", "--to", "10", "--columns", "ledger,memo,args.amount", "--format", "table"];
  expect((await runHere(scan(...flags))).stdout.split("\n")).toEqual([
    "LEDGER    MEMO                          ARGS.AMOUNT",
    '10        "=SUM(A1), b"                 25000000',
    "",
  ]);
});

test.each([
  ["args.amout", "Did you mean args.amount?"],
  ["amount", "Did you mean args.amount?"],
  ["block.timestmp", "Did you mean block.timestamp?"],
  ["args.amount.units", 'the column "args.amount.units"'],
  ["args.topics.first", 'the column "args.topics.first"'],
  ["id,", 'the column ""'],
  ["tx.memo.value", "An event does not have its transaction's source or memo"],
  ["memo", "An event does not have its transaction's source or memo"],
])("the column %s of transfers is refused before anything is printed", async (columns, message) => {
  expect(await runHere(scan("--event", "transfer", "--columns", columns))).toEqual({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

test("--columns is refused with jsonl", async () => {
  expect(await runHere(scan("--columns", "id", "--format", "jsonl"))).toMatchObject({ code: 2, stdout: "" });
});

test.each([
  ["--format", "csv"],
  ["--format", "table", "--columns", "args.to,args.amount,time"],
])("threads print the same columns: %s %s", async (...format) => {
  const flags = scan("--event", "transfer", ...format);
  const one = await runHere(flags);
  expect(one.stdout.match(/[, ]25000000[, ]/g)).toHaveLength(2);
  expect(await runCli([...flags, "--threads", "2"])).toEqual(one);
});

test("a watch has columns for the arguments of the contract's own spec", async () => {
  const sandbox = await testSandbox();
  const id = sandbox.deploy(counter);
  await sandbox.call(sandbox.createAccount(), id, "bump", ["first"]);
  const ledger = `${sandbox.latest.sequence}`;
  const flags = ["--address", id, "--event", "bumped", "--from", ledger, "--to", ledger, "--format", "csv"];
  const { stdout } = await runCli(["watch", "--rpc", sandbox.url, ...flags]);
  expect(parse(stdout).rows).toMatchObject([{ "args.window": "first", "args.count": "1" }]);
});
