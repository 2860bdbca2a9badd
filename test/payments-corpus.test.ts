import { readdirSync, readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { Asset, Networks, StrKey, xdr } from "@stellar/stellar-sdk";
import { describe, expect, it } from "vitest";
import { readLedger } from "../src/chain/ledger/read-ledger.js";
import { rpcSlice } from "../src/chain/ledger/rpc-slice.js";
import { transactionsSlice } from "../src/chain/ledger/transactions-slice.js";
import { toJson } from "../src/chain/xdr/json.js";
import { createDecoder } from "../src/decode/decoder.js";
import type { PaymentArgs } from "../src/decode/payments/payment-record.js";
import { withoutClassicEvents } from "../src/sandbox/ledger/read-meta.js";
import { runCli } from "./support/cli.js";
import { corpusPath, hasCorpus } from "./support/corpus.js";
import { bytesOf, ledgerFiles, passphraseOf, readJson, sdkLedgers } from "./support/corpus-ledgers.js";
import { excusesFor, lineOfPayment, lineOfTransfer, operationIndexOf } from "./support/go-transfers.js";
import { hashOf, openLedger, rpcItems } from "./support/oracle.js";
import { classicPaymentsOf, operationsOf } from "./support/payment-oracle.js";
import { testSandbox, transactionsOnly } from "./support/sandbox.js";

async function paymentsIn(slice, networkPassphrase: string = Networks.PUBLIC, select = {}) {
  const subscription = { id: "all", select: { payments: true, ...select }, includeFailed: true };
  const { matches, problems } = (await createDecoder([subscription], { networkPassphrase })).decode(slice);
  expect(problems).toEqual([]);
  return matches.map(({ occurrence }) => ({ ...occurrence, args: occurrence.args as PaymentArgs }));
}

const jsonLines = (text: string) => text.split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));
const goFiles = hasCorpus ? readdirSync(corpusPath("expected/token-transfers")) : [];
const mainnet = goFiles.map((file) => Number.parseInt(file, 10));

async function mainnetLedger(sequence) {
  const entry = ledgerFiles.find(({ file }) => file.includes(`-${sequence}.xdr`));
  const [meta] = sdkLedgers(entry.file, await bytesOf(entry));
  const payments = await paymentsIn(readLedger(meta.toXdr(), Networks.PUBLIC));
  return { payments, transactions: openLedger(meta, Networks.PUBLIC).transactions };
}

/** What the SDK reads of a transaction's classic operations must be its payments, with nothing left over. */
function expectClassic(transaction, payments) {
  if (operationsOf(transaction).some(({ type }) => type === "invoke_host_function")) return;
  const ours = payments.filter(({ tx }) => tx.hash === transaction.hash);
  const read = ours.map((payment) => ({ operation: operationIndexOf(payment), ...payment.args }));
  expect(read).toEqual(classicPaymentsOf(transaction));
}

describe.skipIf(!hasCorpus)("payments are the SDK's reading of operations and results, from every source", () => {
  it.each(ledgerFiles)("$file", async (entry) => {
    const passphrase = passphraseOf(entry);
    for (const meta of sdkLedgers(entry.file, await bytesOf(entry))) {
      const whole = readLedger(meta.toXdr(), passphrase);
      const payments = await paymentsIn(whole, passphrase);
      const opened = openLedger(meta, passphrase);
      for (const transaction of opened.transactions) expectClassic(transaction, payments);
      const ids = payments.map(({ id }) => id);
      expect(ids).toEqual([...new Set(ids)].sort());

      const stripped = withoutClassicEvents(meta);
      const { transactions } = rpcItems(opened);
      const itemsOf = ({ value }) =>
        transactions.map((item, index) => ({
          ...item,
          resultMetaXdr: value.txProcessing[index].txApplyProcessing.toXdr("base64"),
        }));
      const others = [
        readLedger(stripped.toXdr(), passphrase),
        rpcSlice(whole, { transactions: itemsOf(meta) }),
        transactionsSlice(whole, itemsOf(stripped), passphrase),
      ];
      for (const slice of others) expect(toJson(await paymentsIn(slice, passphrase))).toBe(toJson(payments));
    }
  });
});

describe.skipIf(!hasCorpus)("on the 40 mainnet ledgers", () => {
  it("each token transfer of Stellar's Go SDK is one payment, or has a reason not to be", async () => {
    const counts = {};
    const count = (key) => Object.assign(counts, { [key]: (counts[key] ?? 0) + 1 });
    expect(mainnet).toHaveLength(40);
    for (const sequence of mainnet) {
      const { payments, transactions } = await mainnetLedger(sequence);
      const file = readFileSync(corpusPath("expected/token-transfers", `${sequence}.jsonl.gz`));
      const transfers = jsonLines(gunzipSync(file).toString()).filter(({ type }) => type !== "fee");
      const excuses = excusesFor(transfers, transactions);
      for (const excuse of excuses) if (excuse) count(excuse);
      const paid = transfers.filter((_, index) => !excuses[index]);
      expect(payments.map(lineOfPayment)).toEqual(paid.map(lineOfTransfer));
      for (const [index, { args, tx }] of payments.entries()) {
        // Go gives the memo where there is no muxed id, and neither for a burn.
        const { muxed, type } = paid[index];
        const id = args.muxed_id ?? (tx.memo.type === "id" && args.via !== "contract" ? tx.memo.value : null);
        if (type !== "burn" && !args.to.startsWith("B"))
          expect(id).toBe(muxed?.type === "id" ? BigInt(muxed.value) : null);
        count(`via ${args.via}`);
      }
    }
    // These add up to Go's lines, fees aside.
    expect(counts).toEqual({
      ...{ "offer fill": 964, "path leg": 2442, "pool share": 4, "no amount": 2 },
      ...{ "via payment": 2383, "via path_payment": 421, "via create_account": 11, "via merge": 4 },
      ...{ "via claimable_balance": 1463, "via clawback": 1, "via contract": 111 },
    });
  }, 240_000);

  it("a selection by party, direction and asset is the same part of all the payments", async () => {
    const entry = ledgerFiles.find(({ file }) => file.includes("-63092982.xdr"));
    const ledger = readLedger(sdkLedgers(entry.file, await bytesOf(entry))[0].toXdr(), Networks.PUBLIC);
    const all = await paymentsIn(ledger);
    const parties = new Set(all.flatMap(({ args }) => [args.from, args.to]).filter((it) => /^[GC]/.test(it)));
    expect(parties.size).toBeGreaterThan(50);
    const selected = (select) => paymentsIn(ledger, Networks.PUBLIC, select);
    for (const party of parties) {
      expect(await selected({ addresses: [party], direction: "in" })).toEqual(all.filter((it) => it.args.to === party));
      expect(await selected({ addresses: [party], direction: "out" })).toEqual(
        all.filter((it) => it.args.from === party),
      );
    }
    expect(await selected({ addresses: [...parties] })).toEqual(all);
    for (const [address, asset] of new Map(all.map((it) => [it.address, it.args.asset]))) {
      const expected = all.filter((it) => it.address === address);
      for (const name of [address, asset ?? address]) expect(await selected({ assets: [name] })).toEqual(expected);
    }
  });
});

describe.skipIf(!hasCorpus)("stellar-etl", () => {
  /** Its ids exceed 2^53. */
  const rows = (name: string) =>
    jsonLines(
      readFileSync(corpusPath("expected/stellar-etl", `10_ledgers_${name}.golden`), "utf8").replaceAll(
        /"(id|transaction_id|operation_id)":(\d+)/g,
        '"$1":"$2"',
      ),
    );
  const assetOf = (details, prefix = "") =>
    details[`${prefix}asset_code`] ? `${details[`${prefix}asset_code`]}:${details[`${prefix}asset_issuer`]}` : "native";

  async function paymentsOf(sequences) {
    const ledgers = await Promise.all([...new Set<number>(sequences)].sort((a, b) => a - b).map(mainnetLedger));
    return ledgers.flatMap(({ payments }) => payments);
  }
  /** It counts operations from 1. */
  const etlId = ({ id }) => `${BigInt(id.slice(0, 19)) + 1n}`;
  const byId = (a, b) => a.id.localeCompare(b.id);

  it("has one successful operation for each payment, with the same parties and amounts", async () => {
    const operations = rows("ops");
    const succeeded = new Set(rows("txs").flatMap(({ id, successful }) => (successful ? id : [])));
    const expected = operations
      .filter((row) => succeeded.has(row.transaction_id) && /payment|create_account/.test(row.type_string))
      .map(({ id, details }) => ({
        id,
        from: details.from ?? details.funder,
        to: details.to ?? details.account,
        asset: assetOf(details),
        units: details.amount ?? details.starting_balance,
        sent: details.source_amount && `${assetOf(details, "source_")} ${Math.round(details.source_amount * 1e7)}`,
      }));
    const ours = (await paymentsOf(operations.map((row) => row.ledger_sequence))).map((payment) => {
      const { from, to, asset, units, sent } = payment.args;
      const spent = sent ? `${sent.asset} ${sent.amount}` : undefined;
      return { id: etlId(payment), from, to, asset, units: Number(units), sent: spent };
    });
    expect(expected).toHaveLength(8);
    expect(ours).toEqual(expected.sort(byId));
  });

  it("has a token transfer for each payment", async () => {
    const transfers = rows("token_transfers");
    const known = transfers.map((row) => {
      const { operation_id, from, to, asset_issuer, amount_raw, contract_id } = row;
      return [operation_id, from ?? asset_issuer, to ?? asset_issuer, amount_raw, contract_id].join();
    });
    const payments = await paymentsOf(transfers.map((row) => row.ledger_sequence));
    const lines = payments.map((it) => [etlId(it), it.args.from, it.args.to, it.args.amount, it.address].join());
    expect(lines).toHaveLength(8);
    expect(lines.filter((line) => !known.includes(line))).toEqual([]);
  });
});

describe.skipIf(!hasCorpus)("single transactions", () => {
  const files = hasCorpus ? readdirSync(corpusPath("transactions")) : [];

  async function read(file: string) {
    const { tx, result, meta, expected, network } = readJson("transactions", file);
    // Some files have a result with its hash in front.
    const resultBytes = Buffer.from(result, "base64");
    const bare = resultBytes.subarray(xdr.TransactionResult.validateXdr(resultBytes) ? 0 : 32);
    const transaction = {
      envelope: xdr.TransactionEnvelope.fromXdr(tx, "base64"),
      result: xdr.TransactionResult.fromXdr(bare),
      meta: xdr.TransactionMeta.fromXdr(meta, "base64"),
    };
    // The files do not all name their network. It is the one on which their assets' events are genuine.
    const readings = [];
    for (const passphrase of [Networks.PUBLIC, Networks.TESTNET, Networks.FUTURENET, network ?? ""]) {
      const hash = hashOf(transaction.envelope, passphrase);
      const [item] = rpcItems({ sequence: 1, transactions: [{ ...transaction, hash }] }).transactions;
      const slice = rpcSlice({ sequence: 1, closeTime: 0 }, { transactions: [{ ...item, resultMetaXdr: meta }] });
      const payments = await paymentsIn(slice, passphrase);
      readings.push({ hash, passphrase, payments, assets: payments.filter(({ args }) => args.asset).length });
    }
    const [best] = readings.sort((a, b) => b.assets - a.assets);
    return { ...transaction, ...best, effects: [expected].flat(2) };
  }

  it.each(files.filter((file) => file.startsWith("classic")))("%s pays what the SDK reads", async (file) => {
    const transaction = await read(file);
    expectClassic(transaction, transaction.payments);
  });

  it("hold every rare way to pay", async () => {
    const ways = new Set();
    for (const file of files.filter((name) => name.startsWith("classic"))) {
      for (const { args } of (await read(file)).payments) ways.add(`${args.via} ${args.from?.[0] ?? "-"}${args.to[0]}`);
    }
    const rare = ["merge GG", "claimable_balance GB", "claimable_balance BG", "clawback GG", "clawback BG"];
    expect([...ways]).toEqual(expect.arrayContaining([...rare, "inflation -G"]));
  });

  const paying = /^soroban.*(transfer|mint|sac-token-burn|clawback|payment|credit|muxed)/;
  it.each(files.filter((file) => paying.test(file)))("%s adds up to StellarExpert's effects", async (file) => {
    const { payments, effects, passphrase } = await read(file);
    const totals = new Map();
    const add = (holder, token, amount) =>
      totals.set(`${holder} ${token}`, (totals.get(`${holder} ${token}`) ?? 0n) + amount);
    const tokenOf = (name) => {
      if (StrKey.isValidContract(name)) return name;
      return (name === "XLM" ? Asset.native() : new Asset(...name.split("-").slice(0, 2))).contractId(passphrase);
    };
    const baseOf = (address) =>
      address.startsWith("M")
        ? StrKey.encodeEd25519PublicKey(StrKey.decodeMed25519PublicKey(address).subarray(0, 32))
        : address;
    for (const { type, source, asset, amount } of effects) {
      const sign = { accountCredited: 1n, accountDebited: -1n }[type];
      if (sign) add(baseOf(source), tokenOf(asset), sign * BigInt(amount));
    }
    expect(totals.size).toBeGreaterThan(0);
    for (const { address, args } of payments) {
      // An issuer has no balance.
      const holds = (party) => party && !args.asset?.endsWith(party);
      if (holds(args.from)) add(args.from, address, args.amount);
      if (holds(args.to)) add(args.to, address, -args.amount);
    }
    const unexplained = [...totals.values()].filter((amount) => amount !== 0n);
    expect(unexplained).toEqual([]);
  });
});

describe.skipIf(!hasCorpus)("the command prints the same bytes from an export and from a node", () => {
  const scan = (...source: string[]) => runCli(["scan", ...source, "--network", "mainnet", "--payments"]);
  const nodes = [{}, { classicEvents: false }, transactionsOnly(), { ...transactionsOnly(), classicEvents: true }];

  it.each(["pubnet-56065483.xdr", "pubnet-60661500.xdr"])("%s", async (name) => {
    const file = corpusPath("ledgers/pubnet", name);
    const exported = await scan(file);
    expect(exported.code).toBe(0);
    expect(exported.stdout).toContain('"via":"path_payment"');
    const { url, node } = await testSandbox({ replay: [file] });
    for (const faults of nodes) {
      node.faults = faults;
      expect(await scan("--rpc", url)).toEqual(exported);
    }

    // Beside asset events, a node without them is read by whole ledgers.
    const asked = new Set();
    node.faults = { classicEvents: false, onRequest: ({ method }) => void asked.add(method) };
    const { stdout } = await scan("--rpc", url, "--event", "clawback", "--where", 'kind == "payment"');
    expect([asked.has("getLedgers"), stdout]).toEqual([true, exported.stdout]);
  });
});
