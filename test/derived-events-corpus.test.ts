// Derived events against four independent records. Pool deposits and withdrawals, redeemed shares, clawed-back balances,
// passive offers and inflation occur only in the check of balances, and in derive-events.test.ts, which follows CAP-67.
// The faults before protocol 8, dropped refunds and protocol 20's fee bumps have only such built tests.

import { readdirSync, readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { Networks, xdr } from "@stellar/stellar-sdk";
import { describe, expect, it } from "vitest";
import { readLedger, readLedgerFile } from "../src/chain/ledger/read-ledger.js";
import { transactionsSlice } from "../src/chain/ledger/transactions-slice.js";
import { toJson } from "../src/chain/xdr/json.js";
import { scValEnd } from "../src/chain/xdr/scval.js";
import { createDecoder } from "../src/decode/decoder.js";
import { withoutClassicEvents } from "../src/sandbox/ledger/read-meta.js";
import { runCli } from "./support/cli.js";
import { corpusPath, hasCorpus } from "./support/corpus.js";
import { bytesOf, ledgerFiles, passphraseOf, readJson, sdkLedgers } from "./support/corpus-ledgers.js";
import { buildLedger, testPassphrase } from "./support/ledgers.js";
import { hashOf, openLedger, rpcItems } from "./support/oracle.js";
import { testSandbox, transactionsOnly } from "./support/sandbox.js";

const stripped = (meta, passphrase) => readLedger(withoutClassicEvents(meta).toXdr(), passphrase);

/** An event's id and transaction, and its XDR from the contract to the end. */
const exactly = ({ id, txHash, txStatus, bytes, contractAt, dataAt }) =>
  `${id} ${txHash} ${txStatus} ${bytes.toString("base64", contractAt, scValEnd(bytes, dataAt))}`;

describe.skipIf(!hasCorpus)(
  "with its classic events stripped, a ledger gives stellar-core's own, byte for byte",
  () => {
    const withEvents = /galexie-pubnet|reassembled|MergeTests|pubnet-(30000000|55000000|606)|testnet-(8485|\d{7})/;
    it.each(ledgerFiles.filter(({ file }) => withEvents.test(file)))("$file", async (entry) => {
      const passphrase = passphraseOf(entry);
      const bytes = await bytesOf(entry);
      const recorded = readLedgerFile(bytes, passphrase);
      const derived = sdkLedgers(entry.file, bytes).map((meta) => stripped(meta, passphrase));
      expect(recorded.some(({ recordedEvents }) => recordedEvents)).toBe(false);
      expect(derived.some(({ recordedEvents }) => recordedEvents)).toBe(true);
      const all = (ledgers) => ledgers.flatMap(({ events }) => events.map(exactly));
      expect(all(derived)).toEqual(all(recorded));
    });
  },
);

describe.skipIf(!hasCorpus)("a ledger's transactions alone give the events and records of the whole ledger", () => {
  it.each(ledgerFiles)("$file", async (entry) => {
    const networkPassphrase = passphraseOf(entry);
    const decoder = await createDecoder([{ id: "all", includeFailed: true }], { networkPassphrase });
    for (const meta of sdkLedgers(entry.file, await bytesOf(entry))) {
      const whole = readLedger(meta.toXdr(), networkPassphrase);
      const applied = withoutClassicEvents(meta).value.txProcessing;
      const items = rpcItems(openLedger(meta, networkPassphrase)).transactions.map((item, index) => ({
        ...item,
        resultMetaXdr: applied[index].txApplyProcessing.toXdr("base64"),
      }));
      const slice = transactionsSlice(whole, items, networkPassphrase);
      expect(slice.unknownFees).toEqual([]);
      expect(slice.events.map(exactly)).toEqual(whole.events.map(exactly));
      expect(toJson(decoder.decode(slice))).toBe(toJson(decoder.decode(whole)));
    }
  });
});

describe.skipIf(!hasCorpus)("derived events are the token transfers of Stellar's Go SDK", () => {
  const files = hasCorpus ? readdirSync(corpusPath("expected/token-transfers")) : [];
  const events = ["transfer", "mint", "burn", "clawback", "fee"];

  const ofGo = ({ type, txHash, opIndex, from, to, asset, amount, contract, muxed }) =>
    [type, txHash, opIndex, from, to, asset, amount, contract, muxed?.type, muxed?.value].join(" ");

  function ofOurs({ id, name, tx, address, args }) {
    const operation = name === "fee" ? null : Number(BigInt(id.slice(0, 19)) % 4096n) + 1;
    const asset = name === "fee" ? "native" : args.asset;
    // This token still puts its admin before the recipient, and Go takes the admin for the recipient.
    const to = name === "mint" && address.startsWith("CCA2ZJP5") ? address : args.to;
    const muxed = [args.to_muxed_id_type, args.to_muxed_id];
    return [name, tx.hash, operation, args.from, to, asset, args.amount, address, ...muxed].join(" ");
  }

  it.each(files.map((file) => Number.parseInt(file, 10)))("ledger %i", async (sequence) => {
    const entry = ledgerFiles.find(({ file }) => file.includes(`-${sequence}.xdr`));
    const [meta] = sdkLedgers(entry.file, await bytesOf(entry));
    const decoder = await createDecoder([{ id: "all", select: { events } }], { networkPassphrase: Networks.PUBLIC });
    const { matches, problems } = decoder.decode(stripped(meta, Networks.PUBLIC));
    expect(problems).toEqual([]);
    const ours = matches.map(({ occurrence }) => occurrence).filter(({ schema }) => schema !== null);

    const lines = gunzipSync(readFileSync(corpusPath("expected/token-transfers", `${sequence}.jsonl.gz`))).toString();
    const expected = lines.split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));
    // The two order a trade's legs differently.
    expect(ours.map(ofOurs).sort()).toEqual(expected.map(ofGo).sort());
  });
});

describe.skipIf(!hasCorpus)("derived events add up to the balances that changed", () => {
  function holdingsOf({ data }) {
    const { account, trustline, claimable_balance: balance, liquidity_pool: pool } = data;
    const nameOf = (asset) => {
      const credit = asset.credit_alphanum4 ?? asset.credit_alphanum12;
      return credit ? `${credit.asset_code}:${credit.issuer}` : asset;
    };
    if (account) return [[account.account_id, "native", account.balance]];
    if (balance) return [[balance.balance_id, nameOf(balance.asset), balance.amount]];
    if (trustline)
      return trustline.asset.pool_share ? [] : [[trustline.account_id, nameOf(trustline.asset), trustline.balance]];
    if (!pool) return [];
    const { params, reserve_a, reserve_b } = pool.body.liquidity_pool_constant_product;
    return [
      [pool.liquidity_pool_id, nameOf(params.asset_a), reserve_a],
      [pool.liquidity_pool_id, nameOf(params.asset_b), reserve_b],
    ];
  }

  /** Lists what the events of a ledger's operations leave unexplained, by the SDK's decode of the changes. */
  async function unexplained(meta, networkPassphrase) {
    const totals = new Map<string, bigint>();
    const add = (key, amount) => totals.set(key, (totals.get(key) ?? 0n) + amount);
    for (const { txApplyProcessing: applied } of meta.value.txProcessing) {
      const changes = (applied.value.operations ?? applied.value).flatMap((operation) => operation.changes);
      for (const { state, created, updated } of changes.map((change) => change.toJson())) {
        const entry = state ?? created ?? updated;
        for (const [holder, asset, amount] of entry ? holdingsOf(entry) : [])
          add(`${holder} ${asset}`, state ? -BigInt(amount) : BigInt(amount));
      }
    }
    const select = { events: ["transfer", "mint", "burn", "clawback"] };
    const decoder = await createDecoder([{ id: "all", select }], { networkPassphrase });
    for (const { occurrence } of decoder.decode(stripped(meta, networkPassphrase)).matches) {
      const { from, to, asset, amount } = occurrence.args as Record<string, string> & { amount: bigint };
      if (from) add(`${from} ${asset}`, amount);
      if (to) add(`${to} ${asset}`, -amount);
    }
    return [...totals].filter(([, amount]) => amount !== 0n);
  }

  const classic = hasCorpus ? readdirSync(corpusPath("transactions")).filter((name) => name.startsWith("classic")) : [];
  it.each(classic)("transactions/%s", async (file) => {
    const { tx, result, meta } = readJson("transactions", file);
    const envelope = xdr.TransactionEnvelope.fromXdr(tx, "base64");
    // Some files have a result with its hash in front.
    const resultBytes = Buffer.from(result, "base64");
    const bare = resultBytes.subarray(xdr.TransactionResult.validateXdr(resultBytes) ? 0 : 32);
    const { v0 } = buildLedger({ version: 0 }).meta.toJson();
    v0.tx_set.txs.push(envelope.toJson());
    v0.tx_processing.push({
      result: {
        transaction_hash: hashOf(envelope, testPassphrase),
        result: xdr.TransactionResult.fromXdr(bare).toJson(),
      },
      fee_processing: [],
      tx_apply_processing: xdr.TransactionMeta.fromXdr(meta, "base64").toJson(),
    });
    expect(await unexplained(xdr.LedgerCloseMeta.fromJson({ v0 }), testPassphrase)).toEqual([]);
  });

  it.each(ledgerFiles.filter(({ file }) => file.includes("core-generated")))("$file", async (entry) => {
    for (const meta of sdkLedgers(entry.file, await bytesOf(entry)))
      expect(await unexplained(meta, passphraseOf(entry))).toEqual([]);
  });
});

describe.skipIf(!hasCorpus)("ledger 56065483, of protocol 22, shows its 189 transfers", () => {
  const file = corpusPath("ledgers/pubnet/pubnet-56065483.xdr");
  async function transfers(...source: string[]) {
    const { code, stdout } = await runCli(["scan", ...source, "--network", "mainnet", "--event", "transfer"]);
    return { code, count: stdout.split("\n").length - 1 };
  }

  it.each(["1", "2"])("from an export, on %s threads", async (threads) => {
    expect(await transfers(file, "--threads", threads)).toEqual({ code: 0, count: 189 });
  });

  it("over RPC, where getEvents has none of them", async () => {
    const { url } = await testSandbox({ replay: [file] });
    expect(await transfers("--rpc", url)).toEqual({ code: 0, count: 189 });
  });

  it("from a node that declines getLedgers, among the very lines that the export gives", async () => {
    const { url, node } = await testSandbox({ replay: [file] });
    node.faults = transactionsOnly();
    const scan = (...source: string[]) => runCli(["scan", ...source, "--network", "mainnet"]);
    expect(await scan("--rpc", url)).toEqual(await scan(file));
    expect(await transfers("--rpc", url)).toEqual({ code: 0, count: 189 });
  });
});
