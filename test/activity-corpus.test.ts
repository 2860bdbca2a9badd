import { readdirSync, readFileSync } from "node:fs";
import { Networks, xdr } from "@stellar/stellar-sdk";
import { describe, expect, it } from "vitest";
import { loadZstd } from "../src/base/zstd.js";
import { readLedger, readLedgerFile } from "../src/chain/ledger/read-ledger.js";
import { rpcSlice } from "../src/chain/ledger/rpc-slice.js";
import {
  activityMapper,
  BackfillRunner,
  InMemoryVerdictSink,
  LiveVerifier,
  openExport,
  SorobanRpcClient,
} from "../src/index.js";
import { corpusPath, hasCorpus } from "./support/corpus.js";
import { openLedger, rpcItems } from "./support/oracle.js";
import { testSandbox } from "./support/sandbox.js";

const readJson = (...path: string[]) => JSON.parse(readFileSync(corpusPath(...path), "utf8"));
const manifest = hasCorpus ? readJson("MANIFEST.json") : [];
const passphraseOf = ({ passphrase, network }) =>
  passphrase ?? (network === "testnet" ? Networks.TESTNET : Networks.PUBLIC);

describe.skipIf(!hasCorpus)("an export and an RPC that replays it", () => {
  it.each([
    ["galexie-pubnet", 63_092_982, 63_092_996, 2000],
    ["ledgers/pubnet/pubnet-53312000.xdr", 53_312_000, 53_312_000, 50],
  ])("give the same fingerprints for every address in %s", async (path, from, to, atLeast) => {
    const sink = new InMemoryVerdictSink();
    const reader = await openExport([corpusPath(path)], { networkPassphrase: Networks.PUBLIC });
    await new BackfillRunner({ reader, range: { startLedger: from, endLedger: to + 1 }, windowSize: 5, sink }).run();
    const backfilled = await sink.all();

    const client = new SorobanRpcClient({ url: (await testSandbox({ replay: [corpusPath(path)] })).url });
    const live = [];
    for await (const verdict of new LiveVerifier({ windowSize: 5 }).follow({ client, from, to })) live.push(verdict);

    expect(backfilled.length).toBeGreaterThan(atLeast);
    expect(live.map(({ fingerprint }) => fingerprint)).toEqual(backfilled.map(({ fingerprint }) => fingerprint));
    expect([backfilled[0].source, live[0].source]).toEqual(["backfill", "live"]);
  });
});

describe.skipIf(!hasCorpus)("stellar-etl's transfers", () => {
  /** Its ids exceed 2^53. */
  const rowsOf = (name) =>
    readFileSync(corpusPath("expected/stellar-etl", name), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line.replace(/("(?:operation_)?id"):(\d+)/g, '$1:"$2"')));

  it("agree on every fee and payment, and differ only by the trades that we leave out", () => {
    const transfers = rowsOf("10_ledgers_token_transfers.golden");
    const operations = new Map(rowsOf("10_ledgers_ops.golden").map((row) => [row.id, row]));
    const ledgers = new Set(transfers.map((row) => row.ledger_sequence));
    const toEvents = activityMapper(Networks.PUBLIC);
    const events = [...ledgers].flatMap((sequence) =>
      toEvents(
        readLedger(readFileSync(corpusPath(`ledgers/pubnet-reassembled/pubnet-${sequence}.xdr`)), Networks.PUBLIC),
      ),
    );

    const expected: string[] = [];
    const leftOut = {};
    for (const row of transfers) {
      const operation = operations.get(row.operation_id);
      const asset = row.asset_code ? `${row.asset_code}:${row.asset_issuer}` : "native";
      const add = (kind, subject, counterparty = null) =>
        expected.push([row.transaction_hash, kind, subject, counterparty, asset, row.amount_raw].join());
      if (row.event_topic === "fee") {
        add("fee", row.from);
      } else if (row.from === row.to) {
        add("payment_self", row.from);
      } else if (operation.type_string === "payment") {
        add("payment_sent", row.from, row.to);
        add("payment_received", row.to, row.from);
      } else {
        const kind = `a trade in ${operation.type_string}`;
        leftOut[kind] = (leftOut[kind] ?? 0) + 1;
      }
    }

    const ours = events
      .filter(({ kind }) => kind !== "set_authorized")
      .map(({ txHash, kind, subject, counterparty, asset, amount }) =>
        [txHash, kind, subject, counterparty, asset, amount].join(),
      );
    expect(expected).toHaveLength(650 + 2 * 7 + 1);
    expect(ours.sort()).toEqual(expected.sort());
    expect(leftOut).toEqual({ "a trade in manage_buy_offer": 4, "a trade in path_payment_strict_receive": 6 });
    // What the one path payment gave to the first offer on its path.
    const firstLeg = transfers.find((row) => row.amount_raw === "55437016");
    expect(events.filter(({ spent }) => spent)).toMatchObject([
      { txHash: firstLeg.transaction_hash, subject: firstLeg.from, spent: { asset: "native", amount: 55_437_016n } },
    ]);
  });
});

describe.skipIf(!hasCorpus)("the balances in real transaction meta, as the SDK decodes them", () => {
  const LEFT_OUT = /offer|claimable|liquidity_pool|inflation/;

  function add(totals, address, asset, amount) {
    const key = `${address} ${asset}`;
    totals[key] = (totals[key] ?? 0n) + amount;
    if (totals[key] === 0n) delete totals[key];
  }

  function balanceChanges(meta) {
    const [body] = Object.values(meta.toJson());
    const totals = {};
    for (const change of (body.operations ?? body).flatMap(({ changes }) => changes)) {
      const [[type, entry]] = Object.entries(change);
      const held = entry.data?.account ?? entry.data?.trustline;
      if (!held || held.asset?.pool_share) continue;
      const [issued] = Object.values(held.asset ?? {});
      const asset = issued ? `${issued.asset_code}:${issued.issuer}` : "native";
      add(totals, held.account_id, asset, BigInt(held.balance) * (type === "state" ? -1n : 1n));
    }
    return totals;
  }

  /** Gives how many balances it compared. */
  function compare({ envelope, meta, hash }, events) {
    const json = envelope.toJson();
    const { operations } = (json.tx_fee_bump?.tx.inner_tx.tx ?? json.tx ?? json.tx_v0).tx;
    const types = operations.map(({ body }) => (typeof body === "string" ? body : Object.keys(body)[0])).join();
    if (LEFT_OUT.test(types)) return 0;
    const ours = {};
    const subjects = new Set();
    for (const { txHash, kind, subject, asset, amount, spent } of events) {
      if (txHash !== hash || kind === "fee") continue;
      subjects.add(subject);
      if (kind === "payment_self" && !spent) continue;
      add(ours, subject, asset, /received|mint|self/.test(kind) ? amount : -amount);
      if (spent) add(ours, subject, spent.asset, -spent.amount);
    }
    // A contract or an issuer has no trustline, and the makers of the offers on a path are left out.
    const comparable = (totals) =>
      Object.fromEntries(
        Object.entries(totals).filter(([key]) => {
          const [address] = key.split(" ");
          const isMaker = types.includes("path_payment") && !subjects.has(address);
          return address.startsWith("G") && !key.endsWith(address) && !isMaker;
        }),
      );
    expect(comparable(ours), `${hash} ${types}`).toEqual(comparable(balanceChanges(meta)));
    return Object.keys(comparable(ours)).length;
  }

  it("move by what the events of whole ledgers say", async () => {
    let compared = 0;
    for (const entry of manifest.filter(({ file }) => /--63092982|pubnet-53312000/.test(file))) {
      const passphrase = passphraseOf(entry);
      const stored = readFileSync(corpusPath(entry.file));
      const isBatch = entry.file.includes(".zst");
      const bytes = isBatch ? (await loadZstd()).decompress(stored, 2 ** 26) : stored;
      const meta = isBatch
        ? xdr.LedgerCloseMetaBatch.fromXdr(bytes).ledgerCloseMetas[0]
        : xdr.LedgerCloseMeta.fromXdr(bytes);
      const events = activityMapper(passphrase)(readLedgerFile(bytes, passphrase)[0]);
      for (const transaction of openLedger(meta, passphrase).transactions) compared += compare(transaction, events);
    }
    expect(compared).toBeGreaterThan(50);
  });

  it("move by what the events of the rarer operations say", () => {
    let compared = 0;
    for (const file of readdirSync(corpusPath("transactions"))) {
      const { tx, result, meta, network } = readJson("transactions", file);
      if (!result || !meta) continue;
      const passphrase = network?.includes(";")
        ? network
        : passphraseOf(manifest.find((it) => it.file.endsWith(`/${file}`)));
      // Some files have the hash in front of the result.
      const resultBytes = Buffer.from(result, "base64");
      const applied = {
        hash: "00".repeat(32),
        envelope: xdr.TransactionEnvelope.fromXdr(tx, "base64"),
        result: xdr.TransactionResult.fromXdr(
          resultBytes.subarray(xdr.TransactionResult.validateXdr(resultBytes) ? 0 : 32),
        ),
        meta: xdr.TransactionMeta.fromXdr(Buffer.from(meta, "base64")),
      };
      const ledger = { sequence: 9, closeTime: 45, transactions: [applied] };
      const slice = rpcSlice(ledger, {
        transactions: [{ ...rpcItems(ledger).transactions[0], resultMetaXdr: applied.meta.toXdr("base64") }],
      });
      compared += compare(applied, activityMapper(passphrase)(slice));
    }
    expect(compared).toBeGreaterThan(30);
  });
});
