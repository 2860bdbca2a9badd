import { expect, it } from "vitest";
import { paymentLine, toJsonl } from "../../../../test/support/activity.js";
import { folderOf, range, sequencesIn } from "../../../../test/support/exports.js";
import { account, muxed, testPassphrase } from "../../../../test/support/ledgers.js";
import { ExportReader } from "../export-reader.js";
import { FileExportSource } from "../sources/file-source.js";
import { MemoryExportSource } from "../sources/memory-source.js";
import { MAX_LINE_BYTES } from "./lines.js";

const [alice, bob, issuer] = ["alice", "bob", "issuer"].map(account);
const USD = `USD:${issuer}`;
const usd = { asset_type: "credit_alphanum4", asset_code: "USD", asset_issuer: issuer };

const operations = [
  { type: "payment", source_account: alice, destination: muxed(bob, 7n), amount: "922337203685.4775807", asset: usd },
  { type: "mint", source_account: issuer, destination: bob, amount: "0.1", asset: usd },
  { type: "burn", source_account: bob, amount: "3", asset: usd },
  { type: "clawback", source_account: issuer, destination: bob, amount: "0.0000001", asset: usd },
  { type: "set_authorized", source_account: issuer, destination: bob, authorized: false, asset: usd },
  { type: "fee", source_account: alice, amount: "0.00001", asset: { asset_type: "native" } },
];
const galexie = {
  ledger_sequence: 7,
  close_time: "2026-01-01T00:00:00Z",
  network: "testnet",
  transactions: [
    { transaction_id: "aa", operations },
    { transaction_id: "bb", operations, successful: false },
  ],
};
const ops = operations.map(({ type, source_account, destination, ...rest }) => ({
  ...{ op_type: type, source: source_account, dest: destination },
  ...rest,
}));
const cdp = {
  ledger: 7,
  closed_at: "2026-01-01T01:00:00+01:00",
  network: testPassphrase,
  txs: [
    { hash: "aa", ops },
    { hash: "bb", ops, successful: false },
  ],
};

const fee = { type: "fee", holder: alice, asset: "native", amount: 100n };
const expected = {
  sequence: 7,
  closeTime: 1_767_225_600,
  transactions: [
    {
      hash: "aa",
      movements: [
        { type: "payment", from: alice, to: bob, asset: USD, amount: 2n ** 63n - 1n },
        { type: "mint", holder: bob, asset: USD, amount: 1_000_000n },
        { type: "burn", holder: bob, asset: USD, amount: 30_000_000n },
        { type: "clawback", holder: bob, asset: USD, amount: 1n },
        { type: "set_authorized", holder: bob, asset: USD, amount: 0n, authorized: false },
        fee,
      ],
    },
    { hash: "bb", movements: [fee] },
  ],
};

const sourceOf = (files, format?) => new FileExportSource({ directory: folderOf(Object.entries(files)), format });

async function read(files, { from = 7, to = from, format }: { from?: number; to?: number; format?: string } = {}) {
  const ledgers = [];
  for await (const ledger of (await sourceOf(files, format).jsonl()).movements({ from, to })) ledgers.push(ledger);
  return ledgers;
}

it.each(Object.entries({ galexie, cdp }))("reads every type in the %s format, exactly", async (format, line) => {
  const files = { "a.jsonl": toJsonl([line]) };
  expect(await read(files, { format })).toEqual([expected]);
  expect(await read(files)).toEqual([expected]);
  expect(await sourceOf(files).networkPassphrase()).toBe(testPassphrase);
});

it("reads objects in memory, under their own names too, and holds them to the network given", async () => {
  const operations = [{ kind: "payment", from: alice, to: bob, amount: "1", asset: "XLM" }];
  const own = { ledgerSequence: 8, closeTime: 40, transactions: [{ transactionId: "cc", operations }] };
  const ledgers = [];
  const source = await new MemoryExportSource([galexie, own]).jsonl();
  for await (const ledger of source.movements({ from: 7, to: 8 })) ledgers.push(ledger);
  const movements = [{ type: "payment", from: alice, to: bob, asset: "native", amount: 10_000_000n }];
  expect(ledgers).toEqual([expected, { sequence: 8, closeTime: 40, transactions: [{ hash: "cc", movements }] }]);
  const other = new MemoryExportSource([galexie], { networkPassphrase: "Another" });
  await expect(other.networkPassphrase()).rejects.toMatchObject({ code: "wrong_network" });
});

const clean = JSON.stringify(galexie);

it.each([
  ["with CRLF, a byte-order mark, blank lines and stray spaces", `\uFEFF\r\n  ${clean} \r\n\t\r\n\r\n`],
  ["with no line end", clean],
  ["with accents in a field of its own", clean.replace("{", '{"note":"café à São Paulo",')],
  ["with keys and types in capitals", clean.replace(/"\w+":|"payment"|"testnet"/g, (text) => text.toUpperCase())],
  ["with spaces in its values", clean.replace(/:"([^"]+)"/g, ':" $1 "')],
  ["with assets as text", clean.replaceAll(JSON.stringify(usd), `"${USD}"`)],
  ["with Unix seconds", clean.replace('"2026-01-01T00:00:00Z"', "1767225600")],
  ["with a time in no zone", clean.replace("T00:00:00Z", " 00:00:00")],
])("reads a file saved %s", async (_name, text) => {
  expect(await read({ "A.JSONL": text })).toEqual([expected]);
});

it("reads any part of several files, whatever the order of their lines", async () => {
  const files = {
    "a.jsonl": `\uFEFF${toJsonl(range(1500, 2600).map(paymentLine)).replaceAll("\n", "\r\n\r\n")}`,
    "b.jsonl": toJsonl(range(1490, 1499).toReversed().map(paymentLine)),
  };
  expect(await sourceOf(files).spans({})).toEqual([{ from: 1490, to: 2600 }]);
  const ledgers = await read(files, { from: 1495, to: 2510 });
  expect(ledgers.map(({ transactions }) => Number(transactions[0].movements[0].amount))).toEqual(range(1495, 2510));
});

it.each([
  ['"0.1"', "0.1", "transactions[0].operations[1].amount must be a decimal string"],
  ['"0.1"', '"0.12345678"', "up to 7 decimals"],
  ['"0.1"', '"1,5"', 'not "1,5"'],
  ['"0.1"', '"-1"', "no minus"],
  ['"burn"', '"swap"', "operations[2].type must be payment, mint"],
  [alice, alice.slice(1), "source_account: "],
  ['"authorized":false,', "", "authorized is missing"],
  ["2026-01-01T", "01/02/2026 ", "close_time must be an ISO 8601 time"],
  ["2026-01-01T", "2026-02-30T", "close_time must be an ISO 8601 time"],
  ['"ledger_sequence":7', '"ledger_sequence":7.5', "must be a ledger number"],
  [/.$/, "", "not complete JSON"],
])("names the file, line and field when %s is %s", async (from, to, message) => {
  const error = await read({ "a.jsonl": `\n${clean.replace(from, to)}` }).catch((thrown) => thrown);
  expect(error.message).toContain("a.jsonl, line 2: ");
  expect(error.message).toContain(message);
});

it.each([
  ["a missing ledger", toJsonl([7, 9].map(paymentLine)), { to: 9 }, "Ledger 8 is missing"],
  ["a ledger on two lines", toJsonl([7, 8, 7].map(paymentLine)), {}, "ledger 7 is on another line"],
  ["two networks", toJsonl([galexie, { ...paymentLine(8), network: "pubnet" }]), {}, "line 2"],
  ["the other format", clean, { format: "cdp" }, "in the galexie format, not cdp"],
  ["an empty file", "\n", {}, "holds no ledgers"],
  ["UTF-16", Buffer.from(`\uFEFF${clean}`, "utf16le"), {}, "JSON in UTF-8"],
  ["too long a line", Buffer.alloc(MAX_LINE_BYTES + 1, "x"), {}, "over the limit"],
])("refuses %s", async (_name, text, options, message) => {
  await expect(read({ "a.jsonl": text }, options)).rejects.toThrow(message);
});

it("serves nothing but a backfill", async () => {
  await expect(sequencesIn(new ExportReader(sourceOf({ "a.jsonl": clean })))).rejects.toThrow("holds no whole ledgers");
});
