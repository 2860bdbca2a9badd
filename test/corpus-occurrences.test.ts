import { deepStrictEqual } from "node:assert";
import { readdirSync, readFileSync } from "node:fs";
import { Networks, xdr } from "@stellar/stellar-sdk";
import { describe, expect, it } from "vitest";
import { readLedger, readLedgerFile } from "../src/chain/ledger/read-ledger.js";
import { rpcSlice } from "../src/chain/ledger/rpc-slice.js";
import { toJson } from "../src/chain/xdr/json.js";
import { createDecoder } from "../src/decode/decoder.js";
import { corpusPath, hasCorpus } from "./support/corpus.js";
import { bytesOf, ledgerFiles, manifest, passphraseOf, readJson, sdkLedgers } from "./support/corpus-ledgers.js";
import { asRecorded } from "./support/ledgers.js";
import { expectedOccurrences, openLedger, rpcItems } from "./support/oracle.js";

async function occurrencesOf(slice, networkPassphrase) {
  const decoder = await createDecoder([{ id: "all", includeFailed: true }], { networkPassphrase });
  const { matches, problems } = decoder.decode(slice);
  expect(problems).toEqual([]);
  return matches.map(({ occurrence }) => occurrence);
}

/** One at a time, so that a difference is short enough to read. */
function assertSame(actual, expected) {
  for (const [index, occurrence] of expected.entries()) deepStrictEqual(actual[index], occurrence);
  expect(actual.length).toBe(expected.length);
}

/** Each result's operation type and code, which are spelled as in XDR-JSON. */
const resultCodes = (results) =>
  results.map((result) =>
    result.op_inner
      ? Object.entries(result.op_inner).map(([type, value]) => [
          type,
          typeof value === "string" ? value : Object.keys(value),
        ])
      : result,
  );

describe.skipIf(!hasCorpus)("on real data, the scanner agrees with the SDK's full decode", () => {
  it.each(ledgerFiles)("$file", async (entry) => {
    const passphrase = passphraseOf(entry);
    const bytes = await bytesOf(entry);
    const views = readLedgerFile(bytes, passphrase);
    const decoded = sdkLedgers(entry.file, bytes).map((meta) => openLedger(meta, passphrase));
    expect(views.map(({ sequence }) => sequence)).toEqual(decoded.map(({ sequence }) => sequence));

    for (const [index, ledger] of decoded.entries()) {
      const actual = await occurrencesOf(asRecorded(views[index]), passphrase);
      assertSame(actual, expectedOccurrences(ledger, passphrase));
      assertSame((await occurrencesOf(rpcSlice(ledger, rpcItems(ledger)), passphrase)).map(toJson), actual.map(toJson));
      assertSame(
        views[index].transactions.map(({ feeCharged, results }) => [feeCharged, resultCodes(results)]),
        ledger.transactions.map(({ result }) => {
          const results = (result.result.innerResultPair?.result ?? result).result.results ?? [];
          return [result.feeCharged, resultCodes(results.map((it) => it.toJson()))];
        }),
      );
    }
  });

  it.each(hasCorpus ? readdirSync(corpusPath("transactions")) : [])("transactions/%s", async (file) => {
    const { tx, result, meta, network } = readJson("transactions", file);
    const passphrase = network?.includes(";")
      ? network
      : passphraseOf(manifest.find((it) => it.file.endsWith(`/${file}`)));
    // Some files have a result with its hash in front, and some only an envelope.
    const resultBytes = Buffer.from(result ?? "AAAAAAAAAGQAAAAAAAAAAAAAAAA=", "base64");
    const isPair = !xdr.TransactionResult.validateXdr(resultBytes);
    const applied = {
      hash: "00".repeat(32),
      envelope: xdr.TransactionEnvelope.fromXdr(tx, "base64"),
      result: xdr.TransactionResult.fromXdr(resultBytes.subarray(isPair ? 32 : 0)),
      meta: xdr.TransactionMeta.fromXdr(Buffer.from(meta ?? "AAAAAAAAAAA=", "base64")),
    };
    const ledger = { sequence: 9, closeTime: 45, transactions: [applied] };
    const item = { ...rpcItems(ledger).transactions[0], resultMetaXdr: applied.meta.toXdr("base64") };
    const slice = rpcSlice(ledger, { transactions: [item] });
    const actual = await occurrencesOf({ ...slice, events: slice.transactions[0].events }, passphrase);
    assertSame(actual, expectedOccurrences(ledger, passphrase));
  });
});

describe.skipIf(!hasCorpus)("stellar-etl's operations", () => {
  const assetIn = (details, prefix = "") =>
    details[`${prefix}asset_type`] === "native"
      ? "native"
      : `${details[`${prefix}asset_code`]}:${details[`${prefix}asset_issuer`]}`;
  // It writes amounts as floating-point units.
  const units = (stroops) => Number(`${stroops}e-7`);
  const offer = (args, it) => [
    [args.selling, args.buying, units(args.amount ?? args.buy_amount), args.price],
    [assetIn(it, "selling_"), assetIn(it, "buying_"), it.amount, it.price_r],
  ];
  const compared = {
    CreateAccount: (args, it) => [
      [args.destination, units(args.starting_balance)],
      [it.account, it.starting_balance],
    ],
    Payment: (args, it) => [
      [args.destination, args.asset, units(args.amount)],
      [it.to, assetIn(it), it.amount],
    ],
    PathPaymentStrictReceive: (args, it) => [
      [args.destination, args.dest_asset, units(args.dest_amount), args.send_asset, units(args.send_max), args.path],
      [
        it.to,
        assetIn(it),
        it.amount,
        assetIn(it, "source_"),
        it.source_max,
        (it.path ?? []).map((hop) => assetIn(hop)),
      ],
    ],
    ManageSellOffer: offer,
    ManageBuyOffer: offer,
    AllowTrust: (args, it) => [
      [args.trustor, args.asset],
      [it.trustor, it.asset_code],
    ],
    ChangeTrust: (args, it) => [
      [args.line, units(args.limit)],
      [assetIn(it), it.limit],
    ],
  };

  it("all 2,085 agree in type, source, destination, asset and amount", async () => {
    const byId = new Map();
    for (const file of readdirSync(corpusPath("ledgers/pubnet-reassembled"))) {
      const ledger = readLedger(readFileSync(corpusPath("ledgers/pubnet-reassembled", file)), Networks.PUBLIC);
      for (const occurrence of await occurrencesOf(ledger, Networks.PUBLIC)) byId.set(occurrence.id, occurrence);
    }
    const lines = readFileSync(corpusPath("expected/stellar-etl/10_ledgers_ops.golden"), "utf8").trim().split("\n");
    expect(lines).toHaveLength(2085);
    for (const line of lines) {
      // Its ids exceed 2^53, and count operations from 1.
      const { id, type_string, source_account, details } = JSON.parse(line.replace(/"id":(\d+)/, '"id":"$1"'));
      const { name, address, args } = byId.get(`${`${BigInt(id) - 1n}`.padStart(19, "0")}-op`);
      const [ours, theirs] = compared[name](args, details);
      deepStrictEqual([name.toLowerCase(), address, ours], [type_string.replaceAll("_", ""), source_account, theirs]);
    }
  });
});
