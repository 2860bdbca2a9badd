import { readFileSync } from "node:fs";
import { Address, Networks, StrKey, xdr } from "@stellar/stellar-sdk";
import { describe, expect, test } from "vitest";
import { loadZstd } from "../src/base/zstd.js";
import { targetKey } from "../src/chain/ledger/calls/call-finder.js";
import { readLedgerFile } from "../src/chain/ledger/read-ledger.js";
import { rpcSlice } from "../src/chain/ledger/rpc-slice.js";
import { corpusPath, hasCorpus } from "./support/corpus.js";
import { finderOf } from "./support/found-calls.js";
import { openLedger, rpcItems } from "./support/oracle.js";
import { baseAccount } from "./support/oracle-values.js";

const manifest = hasCorpus ? JSON.parse(readFileSync(corpusPath("MANIFEST.json"), "utf8")) : [];
const files = manifest.filter(({ file }) => /^(ledgers\/(pubnet|testnet)|galexie-pubnet)\/.*\.xdr/.test(file));
const base64 = (value) => value.toXdr("base64");

/** Arguments as a `fn_call` event holds them. */
const packed = (args) => base64(args.length > 1 ? xdr.ScVal.scvVec(args) : (args[0] ?? xdr.ScVal.scvVoid()));

/** A transaction's calls, read backwards with the SDK: each return belongs to the nearest call of that function before it. */
function recordedCalls(meta) {
  const events = meta.v4?.diagnosticEvents ?? meta.v3?.sorobanMeta?.diagnosticEvents ?? [];
  const returns = new Set();
  const calls = [];
  for (const { inSuccessfulContractCall, event } of events.toReversed()) {
    if (!inSuccessfulContractCall || event.type.name !== "diagnostic") continue;
    const { topics, data } = event.body.v0;
    const kind = topics[0].sym.toString();
    if (kind !== "fn_call" && kind !== "fn_return") continue;
    const contractId = StrKey.encodeContract(kind === "fn_call" ? topics[1].bytes.value : event.contractId.value);
    const call = { contractId, functionName: topics.at(-1).sym.toString(), data: base64(data) };
    if (kind === "fn_return") returns.add(targetKey(call));
    else if (returns.delete(targetKey(call))) calls.unshift({ ...call, isNested: event.contractId !== null });
  }
  return calls;
}

/** Every successful call in a ledger, and every contract that a transaction with no record of its calls could reach. */
function expectedIn(ledger, items) {
  const [calls, unseen] = [[], []];
  for (const [index, { envelope, meta, hash: txHash }] of ledger.transactions.entries()) {
    const tx = envelope.feeBump?.tx.innerTx.v1.tx ?? envelope.value.tx;
    const host = tx.operations[0]?.body.invokeHostFunctionOp?.hostFunction;
    if (!host || host.type === "hostFunctionTypeUploadContractWasm" || items[index].status !== "SUCCESS") continue;
    const where = { order: index + 1, txHash, by: baseAccount(tx.operations[0].sourceAccount ?? tx.sourceAccount) };
    const direct = host.invokeContract && {
      contractId: Address.fromScAddress(host.invokeContract.contractAddress).toString(),
      functionName: host.invokeContract.functionName.toString(),
      data: packed(host.invokeContract.args),
    };
    const recorded = recordedCalls(meta);
    const indirect = recorded.filter(({ contractId }) => contractId !== direct?.contractId);
    calls.push(...[direct ?? [], indirect].flat().map((call) => ({ ...where, ...call })));
    if (recorded.length > 0) continue;
    const { readOnly, readWrite } = tx.ext.value.resources.footprint;
    for (const { contractData } of [...readOnly, ...readWrite]) {
      if (contractData?.key.type !== "scvLedgerKeyContractInstance") continue;
      const contractId = Address.fromScAddress(contractData.contract).toString();
      if (contractId !== direct?.contractId) unseen.push({ ...where, contractId, functionName: "any" });
    }
  }
  return { calls, unseen };
}

async function open({ file, passphrase: stated, network }) {
  const passphrase = stated ?? (network === "testnet" ? Networks.TESTNET : Networks.PUBLIC);
  const stored = readFileSync(corpusPath(file));
  const isBatch = file.includes(".zst");
  const bytes = isBatch ? (await loadZstd()).decompress(stored, 2 ** 26) : stored;
  const meta = isBatch
    ? xdr.LedgerCloseMetaBatch.fromXdr(bytes).ledgerCloseMetas[0]
    : xdr.LedgerCloseMeta.fromXdr(bytes);
  const ledger = openLedger(meta, passphrase);
  const items = rpcItems(ledger).transactions.map((item, index) => ({
    ...item,
    resultMetaXdr: base64(ledger.transactions[index].meta),
  }));
  return { ledger, items, view: readLedgerFile(bytes, passphrase)[0] };
}

describe.skipIf(!hasCorpus)("on real ledgers", () => {
  test("every call at any depth is found, as the SDK's full decode has it", async () => {
    const nested = [];
    for (const entry of files) {
      const { ledger, items, view } = await open(entry);
      const { calls, unseen } = expectedIn(ledger, items);
      const finder = finderOf(...calls, ...unseen);
      const found = finder.find(view);
      expect(finder.find(rpcSlice(ledger, { transactions: items }))).toEqual(found);

      const targets = new Map([...calls, ...unseen].map((target) => [targetKey(target), target]));
      expect(new Set(found.keys())).toEqual(new Set(targets.keys()));
      for (const [key, target] of targets) {
        const actual = found.get(key);
        const decoded = (args) => args.map((arg) => xdr.ScVal.fromXdr(arg, "base64"));
        expect(actual.calls.map(({ order, txHash, by, args }) => [order, txHash, by, packed(decoded(args))])).toEqual(
          calls
            .filter((call) => targetKey(call) === key)
            .map(({ order, txHash, by, data }) => [order, txHash, by, data]),
        );
        expect(actual.unseen.map(({ txHash }) => txHash)).toEqual(
          unseen.filter(({ contractId }) => contractId === target.contractId).map(({ txHash }) => txHash),
        );
      }
      nested.push(...calls.filter(({ isNested }) => isNested));
    }
    expect(nested.filter(({ functionName }) => functionName === "submit")).toHaveLength(3);
  }, 180_000);
});
