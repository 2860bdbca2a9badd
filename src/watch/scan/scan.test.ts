import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { Operation } from "@stellar/stellar-sdk";
import { describe, expect, test } from "vitest";
import { folderOf, plainLedger, range, storeObjects } from "../../../test/support/exports.js";
import { account, assetEvent, buildLedger, call, contract, sc } from "../../../test/support/ledgers.js";
import { testSandbox } from "../../../test/support/sandbox.js";
import { silentLogger } from "../../base/logger.js";
import { scan, threadsFor } from "./scan.js";
import { rpcOf } from "./scan-source.js";
import { piecesOf } from "./scan-threads.js";

async function collect(options) {
  const found = [];
  for await (const occurrence of scan(options)) found.push(occurrence);
  return found;
}

const [alice, bob] = [account("alice"), account("bob")];
const paying = (sequence, amount) =>
  buildLedger({
    sequence,
    transactions: [
      {
        operations: [call(contract("pool"), "swap", [sc.u32(sequence)])],
        events: [
          [
            assetEvent("transfer", [alice, bob], sc.i128(amount)),
            { contract: contract("pool"), topics: [sc.symbol("swapped")], data: sc.u32(7) },
          ],
        ],
      },
      { source: alice, operations: [Operation.bumpSequence({ bumpTo: "1" })], failed: true },
    ],
  });
const ledgers = [paying(10, 5n), paying(11, 0n), paying(12, 2n ** 100n)];
const objects = storeObjects(ledgers);
const transfers = { specs: ["stellar-asset"], events: ["transfer"] };

describe("over an export", () => {
  test("gives the selected occurrences of the range, both ends included", async () => {
    const paths = [folderOf(objects)];
    const amounts = async (options) =>
      (await collect({ paths, ...transfers, ...options })).map(({ args }) => args.amount);
    expect(await amounts({})).toEqual([5n, 0n, 2n ** 100n]);
    expect(await amounts({ from: 11, to: 11 })).toEqual([0n]);
    expect(await amounts({ where: "args.amount * 2 > 9" })).toEqual([5n, 2n ** 100n]);
  });

  test("leaves failed transactions out unless asked", async () => {
    const options = { paths: [folderOf(objects)], operations: ["bump_sequence"], to: 10 };
    expect(await collect(options)).toEqual([]);
    expect(await collect({ ...options, includeFailed: true })).toMatchObject([
      { address: alice, tx: { status: "FAILED" } },
    ]);
  });

  test("takes a spec as a value or as a file", async () => {
    const spec = { events: { swapped: { data: { count: "u32" } } } };
    const file = join(folderOf([["pool.json", JSON.stringify(spec)]]), "pool.json");
    for (const given of [spec, file]) {
      expect(await collect({ paths: [folderOf(objects)], specs: [given], to: 10 })).toMatchObject([
        { args: { count: 7 } },
      ]);
    }
  });

  test("reports a failure of where, and goes on", async () => {
    const problems = [];
    const onProblem = (problem) => problems.push(problem);
    const found = await collect({
      paths: [folderOf(objects)],
      ...transfers,
      where: "10 / args.amount >= 0",
      onProblem,
    });
    expect(found.map(({ block }) => block.number)).toEqual([10, 12]);
    expect(problems).toMatchObject([{ kind: "where-error", reason: expect.stringContaining("division by zero") }]);
  });

  test("throws when aborted, so that it cannot pass for complete", async () => {
    const stop = new AbortController();
    const running = scan({ paths: [folderOf(objects)], signal: stop.signal });
    await running.next();
    stop.abort();
    await expect(running.next()).rejects.toMatchObject({ name: "AbortError" });
  });

  const [, [middle, good]] = objects;
  test.each([
    ["truncated", good.subarray(0, good.length - 9)],
    ["bit-flipped", Buffer.from(good).fill(good[4] ^ 8, 4, 5)],
    ["wrongly compressed", gzipSync(ledgers[1].bytes)],
    ["missing", undefined],
  ])("a %s file stops it, by name", async (_, bytes) => {
    const damaged = [...new Map(objects).set(middle, bytes)].filter(([, content]) => content);
    await expect(collect({ paths: [folderOf(damaged)] })).rejects.toThrow(middle);
  });

  test.each([
    [{ network: "mainnet" }, /Test SDF Network.*Public Global/],
    [{ addresses: [`${alice.slice(0, -1)}${alice.endsWith("A") ? "B" : "A"}`] }, /checksum/],
    [{ from: 9 }, /Ledger 9 is missing/],
    [{ from: 12, to: 11 }, /range is empty/],
    [{ from: 10.5 }, /from must be a ledger number/],
    [{ event: ["transfer"] }, /no option event/],
    [{ events: "transfer" }, /events must be a list/],
    [{ specs: ["erc20"] }, /no catalog erc20/],
    [{ threads: 0 }, /threads must be/],
    [{ paths: [] }, /nothing to read/],
  ])("refuses %j", async (options, message) => {
    await expect(collect({ paths: [folderOf(objects)], ...options })).rejects.toThrow(message);
  });

  test("a bare ledger needs its network, and the right one", async () => {
    const paths = [join(folderOf([["one.xdr", plainLedger(5).bytes]]), "one.xdr")];
    await expect(collect({ paths })).rejects.toMatchObject({ code: "network_unknown" });
    await expect(collect({ paths, network: "mainnet" })).rejects.toMatchObject({ code: "wrong_network" });
    expect(await collect({ paths, network: "Testnet", functions: ["tick"] })).toHaveLength(1);
  });
});

describe("over RPC", () => {
  test("gives what the export gives", async () => {
    const directory = folderOf(objects);
    const { url } = await testSandbox({ replay: [directory] });
    const expected = await collect({ paths: [directory], includeFailed: true });
    expect(expected).toHaveLength(18);
    expect(await collect({ rpc: url, includeFailed: true })).toEqual(expected);
    await expect(collect({ rpc: url, to: 13 })).rejects.toThrow(/Ledger 13 is missing.*10 to 12/);
    await expect(collect({ rpc: url, network: "mainnet" })).rejects.toMatchObject({ code: "wrong_network" });
  });

  test("warns of a contract that is not deployed, and not of an account whose events are asked for", async () => {
    const { url } = await testSandbox();
    const warnings = [];
    const logger = { ...silentLogger, warn: (_, message) => warnings.push(message) };
    await collect({ rpc: url, events: ["transfer"], addresses: [contract("absent"), alice], logger });
    expect(warnings).toEqual([expect.stringContaining(contract("absent"))]);
  });

  test("only testnet, with nothing else to read, has a default endpoint", () => {
    expect(rpcOf({ network: "testnet" })).toEqual(["https://soroban-testnet.stellar.org"]);
    expect(rpcOf({ network: "testnet", rpc: "http://127.0.0.1:1" })).toEqual(["http://127.0.0.1:1"]);
    expect(rpcOf({ network: "testnet", paths: ["ledgers"] })).toEqual([]);
    expect(rpcOf({ network: "mainnet" })).toEqual([]);
  });
});

describe("threads", () => {
  test("are chosen for long local ranges", () => {
    const chosen = (path, ledgers) => threadsFor({ threads: "auto", paths: [path] }, ledgers, 32);
    expect([chosen("here", 499), chosen("here", 500), chosen("s3://there", 1e6)]).toEqual([1, 8, 1]);
  });

  test.each([1, 10, 64])("get pieces that cover the spans and split no batch of %i", (perBatch) => {
    const spans = [
      { from: 5, to: 200 },
      { from: 300, to: 300 },
    ];
    const pieces = [...piecesOf(spans, perBatch)];
    expect(pieces.flatMap(({ from, to }) => range(from, to))).toEqual([...range(5, 200), 300]);
    expect(pieces.filter(({ from }) => from % perBatch !== 0 && from !== 5 && from !== 300)).toEqual([]);
  });
});
