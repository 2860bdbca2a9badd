import { readdirSync, readFileSync } from "node:fs";
import { contract, Networks } from "@stellar/stellar-sdk";
import { describe, expect, test } from "vitest";
import { openExport } from "../src/chain/exports/open-export.js";
import { invocationOf } from "../src/chain/ledger/calls/calls.js";
import { toJson } from "../src/chain/xdr/json.js";
import { createDecoder } from "../src/decode/decoder.js";
import { assetContractSpec } from "../src/decode/specs/asset-spec.js";
import { declarationsOf } from "../src/decode/specs/declarations.js";
import { sectionEntries } from "../src/decode/specs/imports/wasm-spec.js";
import { loadSpec } from "../src/decode/specs/load-spec.js";
import { readSpecFile } from "../src/decode/specs/spec-file.js";
import { parseSpecInput } from "../src/decode/specs/spec-schema.js";
import { scan } from "../src/watch/scan/scan.js";
import { corpusPath, hasCorpus } from "./support/corpus.js";
import { testSandbox } from "./support/sandbox.js";

const load = async (name) => loadSpec(await readSpecFile(corpusPath("specs", name)));
const sdkSpec = (name) => new contract.Spec(readFileSync(corpusPath("specs", name)));

async function mainnetLedgers() {
  const paths = [corpusPath("galexie-pubnet"), corpusPath("ledgers/pubnet")];
  const reader = await openExport(paths);
  const ledgers = [];
  for (const span of await reader.spans()) for await (const ledger of reader.ledgers(span)) ledgers.push(ledger);
  return { ledgers, networkPassphrase: await reader.networkPassphrase() };
}

describe.skipIf(!hasCorpus)("real contracts", () => {
  test("every spec loads, with the functions that the SDK finds", async () => {
    const names = readdirSync(corpusPath("specs")).filter((name) => name.endsWith(".xdr"));
    expect(names.length).toBeGreaterThan(70);
    for (const name of names) {
      const listed = declarationsOf(await load(name)).filter(({ kind }) => kind === "function");
      expect(listed.map((declared) => declared.name)).toEqual(
        sdkSpec(name)
          .funcs()
          .map((func) => func.name.toString()),
      );
    }
  });

  test("every spec's entries are read as the SDK spells them in XDR-JSON", () => {
    for (const name of readdirSync(corpusPath("specs")).filter((file) => file.endsWith(".xdr"))) {
      const expected = parseSpecInput(sdkSpec(name).entries.map((entry) => entry.toJson()));
      expect(sectionEntries(readFileSync(corpusPath("specs", name)), name)).toStrictEqual(expected);
    }
  });

  test("the asset contract's functions are those that it declares", async () => {
    // The copy in the corpus has Address where protocol 23 has MuxedAddress, so kinds are compared and not types.
    const outline = ({ name, params, result }) => [name, params.map(({ name, shape }) => [name, shape.kind]), result];
    const declared = (await load("stellar-asset-contract.spec.xdr")).functions.map(outline);
    expect(assetContractSpec.functions.map(outline)).toEqual(expect.arrayContaining(declared));
  });

  test("mainnet's calls decode with names, and encode back to the bytes that were sent", async () => {
    const { ledgers, networkPassphrase } = await mainnetLedgers();
    const contracts = Object.entries(JSON.parse(readFileSync(corpusPath("specs/CONTRACTS.json"), "utf8")));
    let checked = 0;
    for (const [contractId, names] of contracts) {
      const specs = await Promise.all(names.map(load));
      const select = { addresses: [contractId], functions: ["InvokeHostFunction"], nested: false };
      const subscription = { id: "calls", specs: [...specs, { catalog: "classic" }], select, includeFailed: true };
      const decoder = await createDecoder([subscription], { networkPassphrase });
      for (const ledger of ledgers) {
        const calls =
          ledger.transactions.length > 0 ? decoder.decode(ledger).matches.map((match) => match.occurrence) : [];
        for (const functionName of new Set(calls.map(({ name }) => name))) {
          const plan = specs.flatMap(({ functions }) => functions).find(({ name }) => name === functionName);
          for (const { tx, schema, args } of calls.filter(({ name }) => name === functionName)) {
            expect([contractId, schema]).toEqual([contractId, functionName]);
            expect(Object.keys(args)).toEqual(plan.params.map(({ name }) => name));
            if (plan.params.some(({ type }) => /\bVal\b/.test(type))) continue;
            const [operation] = ledger.transactions.find(({ hash }) => hash === tx.hash).envelope.operations;
            const { argsAt, end } = invocationOf(operation);
            const sent = argsAt.map((at, index) => operation.bytes.toString("base64", at, argsAt[index + 1] ?? end));
            expect(plan.encode(JSON.parse(toJson(args)))).toEqual(sent);
            checked++;
          }
        }
      }
    }
    expect(checked).toBeGreaterThan(500);
  });

  test("an export and a node that replays it give the same bytes", async () => {
    const directory = corpusPath("galexie-pubnet");
    const file = readdirSync(directory, { recursive: true }).find((name) => name.endsWith("--63092983.xdr.zst"));
    const { url } = await testSandbox({
      replay: [corpusPath("galexie-pubnet", file)],
      networkPassphrase: Networks.PUBLIC,
    });
    const printed = async (source) => {
      const lines = [];
      const options = { ...source, from: 63092983, to: 63092983, includeFailed: true };
      for await (const occurrence of scan(options)) lines.push(toJson(occurrence));
      return lines;
    };
    const expected = await printed({ paths: [directory] });
    expect(expected.length).toBeGreaterThan(1000);
    expect(await printed({ rpc: url })).toEqual(expected);
  });
});
