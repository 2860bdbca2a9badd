import { deepStrictEqual } from "node:assert";
import { readdirSync, readFileSync } from "node:fs";
import { contract, Networks, xdr } from "@stellar/stellar-sdk";
import { describe, expect, test } from "vitest";
import { readLedgerFile } from "../src/chain/ledger/read-ledger.js";
import { rpcSlice } from "../src/chain/ledger/rpc-slice.js";
import { toJson } from "../src/chain/xdr/json.js";
import { callTreeOf } from "../src/decode/calls/call-tree.js";
import { createDecoder } from "../src/decode/decoder.js";
import { loadSpec } from "../src/decode/specs/load-spec.js";
import { readSpecFile } from "../src/decode/specs/spec-file.js";
import { scan } from "../src/watch/scan/scan.js";
import { corpusPath, hasCorpus } from "./support/corpus.js";
import { bytesOf, ledgerFiles, readJson, sdkLedgers } from "./support/corpus-ledgers.js";
import { expectedOccurrences, openLedger, rpcItems } from "./support/oracle.js";
import { testSandbox, transactionsOnly } from "./support/sandbox.js";

const networkPassphrase = Networks.PUBLIC;
const mainnet = ledgerFiles.filter(({ file }) => /^(ledgers\/pubnet(-reassembled)?|galexie-pubnet)\//.test(file));
const EVERY_CALL = { functions: ["InvokeHostFunction"] };
const POOL = "CAJJZSGMMM3PD7N33TAPHGBUGTB43OC73HVIK2L2G6BNGGGYOSSYBXBD";
const PHOENIX_POOL = "CBHCRSVX3ZZ7EGTSYMKPEFGZNWRVCSESQR3UABET4MIW52N4EVU6BIZX";

async function scanned(options) {
  const all = [];
  const paths = options.rpc ? undefined : [corpusPath("galexie-pubnet")];
  for await (const occurrence of scan({ paths, ...options })) all.push(occurrence);
  return all;
}

async function callsIn(slice, select = EVERY_CALL) {
  const decoder = await createDecoder([{ id: "s", select, includeFailed: true }], { networkPassphrase });
  const { matches, problems } = decoder.decode(slice);
  return { calls: matches.map(({ occurrence }) => occurrence), problems };
}

/** One of the corpus's single transactions, as a ledger of its own. */
function single(file: string) {
  const { tx, result, meta } = readJson("transactions", file);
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
  return { ledger, slice: rpcSlice(ledger, { transactions: rpcItems(ledger).transactions }) };
}

const expectedCalls = (ledger) =>
  expectedOccurrences(ledger, networkPassphrase, { nested: true }).filter(({ kind }) => kind === "function_call");

const nodesOf = (node) => [node, ...node.calls.flatMap(nodesOf)];
const reading = ({ address, name, args, result }) => ({ address, name, args, result });

describe.skipIf(!hasCorpus)("on real data", () => {
  test("calls, results and errors agree with the SDK's reading on all 40 mainnet ledgers", async () => {
    expect(mainnet).toHaveLength(40);
    const all = [];
    for (const entry of mainnet) {
      const bytes = await bytesOf(entry);
      const [view] = readLedgerFile(bytes, networkPassphrase);
      const expected = expectedCalls(openLedger(sdkLedgers(entry.file, bytes)[0], networkPassphrase));
      const { calls, problems } = await callsIn(view);
      deepStrictEqual(calls, expected);
      all.push(...calls);
      expect(problems).toEqual([]);

      const nodes = view.transactions.flatMap((transaction) => callTreeOf(transaction).call ?? []).flatMap(nodesOf);
      const succeeded = expected.filter(({ tx }) => tx.status === "SUCCESS");
      deepStrictEqual(nodes.filter(({ status }) => status === "SUCCESS").map(reading), succeeded.map(reading));
    }
    expect(all.filter(({ depth }) => depth > 1).length).toBeGreaterThan(50);
  });

  test("and on the single transactions that have diagnostics", async () => {
    const hasCalls = (file) => Buffer.from(readJson("transactions", file).meta ?? "", "base64").includes("fn_call");
    const files = readdirSync(corpusPath("transactions")).filter(hasCalls);
    expect(files).toHaveLength(33);
    for (const file of files) {
      const { ledger, slice } = single(file);
      deepStrictEqual(await callsIn(slice), { calls: expectedCalls(ledger), problems: [] });
    }
  });

  test("the three calls of a Blend pool's submit are found, and typed by its spec", async () => {
    const options = { specs: [corpusPath("specs/blend-v2-pool.spec.xdr")], functions: ["submit"], addresses: [POOL] };
    const calls = await scanned(options);
    expect(calls.map(({ block }) => block.number)).toEqual([63092982, 63092983, 63092996]);
    for (const { schema, caller, args, result } of calls) {
      expect([schema, caller]).toEqual(["submit", args.from]);
      expect(Object.keys(result)).toEqual(["collateral", "liabilities", "supply"]);
    }
    expect(await scanned({ ...options, nested: false })).toEqual([]);
  });

  test("a set_admin that a contract makes is found", async () => {
    const { slice } = single("soroban--sac-token-contract-created-from-deployer-contract.json");
    const call = { args: { new_admin: "CCVGUR34BCGJ6U73D7VRDLQSE4UXCQJH5C6HNEH4UG7O7IVYVPUKFJ6G" }, depth: 1 };
    expect((await callsIn(slice, { functions: ["set_admin"] })).calls).toMatchObject([call, call]);
  });

  test("an asset's refusal that its caller caught is no call, and is named in the tree", async () => {
    const { slice } = single("contract-metrics--error-and-metrics.json");
    const numbers = (await callsIn(slice, { functions: ["transfer"] })).calls.map(({ id }) => Number(id.slice(25)));
    expect(numbers).toEqual([2, 3, 4, 5, 6, 8, 9]);
    const failed = nodesOf(callTreeOf(slice.transactions[0]).call).filter(({ status }) => status !== "SUCCESS");
    const error = { type: "contract", code: 13, name: "TrustlineMissingError", contract: failed[0].address };
    expect(failed).toMatchObject([{ name: "transfer", status: "FAILED", error }]);
  });

  test("all 178 failed calls of the export say why, and where", async () => {
    const failed = await scanned({ ...EVERY_CALL, includeFailed: true, where: 'tx.status == "FAILED"' });
    expect(failed).toHaveLength(178);
    for (const { tx } of failed) {
      expect(tx.error).toMatchObject({
        type: expect.stringMatching(/^(contract|auth|storage)$/),
        contract: expect.stringMatching(/^C/),
      });
    }
  });

  test("an error from a pool behind a router has the name in the pool's spec", async () => {
    const path = corpusPath("specs/phoenix-pool-167ab414.spec.xdr");
    const cases = new contract.Spec(readFileSync(path)).errorCases();
    const name = cases.find(({ value }) => value === 320).name.toString();
    const [ledger] = readLedgerFile(
      await bytesOf(mainnet.find(({ file }) => file.includes("--63092992"))),
      networkPassphrase,
    );
    const specs = [await loadSpec(await readSpecFile(path))];
    const { call, error } = callTreeOf(ledger.transactions[278], { specs });
    expect(error).toEqual({ type: "contract", code: 320, name, contract: PHOENIX_POOL });
    expect(call.calls).toMatchObject([{ status: "ROLLED_BACK" }, { schema: "swap", status: "FAILED", error }]);
  });

  test("an export, getLedgers and getTransactions give the same bytes", async () => {
    const options = { ...EVERY_CALL, includeFailed: true, from: 63092982, to: 63092985 };
    const expected = (await scanned(options)).map(toJson);
    expect(expected.filter((line) => line.includes('"caller"'))).toHaveLength(50);
    const replay = mainnet.filter(({ file }) => /--6309298[2-5]/.test(file)).map(({ file }) => corpusPath(file));
    const { url, node } = await testSandbox({ replay, networkPassphrase });

    node.faults = transactionsOnly();
    expect((await scanned({ ...options, rpc: url })).map(toJson)).toEqual(expected);
    // A scan takes whole ledgers from a node whose other reads time out.
    const timeout = { error: { code: -32001, message: "request exceeded processing limit threshold" } };
    node.faults = { onRequest: ({ method }) => (method === "getTransactions" ? timeout : undefined) };
    expect((await scanned({ ...options, rpc: url })).map(toJson)).toEqual(expected);
  });
});
