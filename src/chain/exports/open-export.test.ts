import { cpSync, readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { Networks } from "@stellar/stellar-sdk";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { corpusPath, hasCorpus } from "../../../test/support/corpus.js";
import { folderOf, plainLedger, range, sequencesIn, storeObjects } from "../../../test/support/exports.js";
import { buildBatch, buildLedger, testPassphrase } from "../../../test/support/ledgers.js";
import { SiderealError } from "../../base/errors.js";
import { batchName } from "./buckets/layout.js";
import { ExportReader } from "./export-reader.js";
import { openExport } from "./open-export.js";
import { MemoryExportSource } from "./sources/memory-source.js";

const testnet = { networkPassphrase: testPassphrase };
const ledgers = (from, to) => range(from, to).map(plainLedger);
const scan = async (locations, options = {}, wanted = {}) => sequencesIn(await openExport(locations, options), wanted);
const failure = (code, pattern) => ({ code, message: expect.stringMatching(pattern) });
const inMemory = (items) => new ExportReader(new MemoryExportSource(items, testnet));
const KEY_12 = "FFFFFFF5--10-19/FFFFFFF3--12.xdr.zst";

test("names a batch as SEP-54 does", () => {
  expect(batchName(58000123, { ledgersPerBatch: 1, batchesPerPartition: 64000 })).toEqual({
    folder: "FC8B3BFF--57984000-58047999/",
    file: "FC8AFD04--58000123",
  });
  expect(batchName(5, { ledgersPerBatch: 64, batchesPerPartition: 1 })).toEqual({ folder: "", file: "FFFFFFFF--0-63" });
});

describe("a local store", () => {
  test.each([
    {},
    { extension: "zstd" },
    { flat: true },
    { perBatch: 4, perPartition: 2 },
    { perBatch: 8, perPartition: 1 },
    { perBatch: 4, perPartition: 2, config: false },
  ])("is read whole and in part when laid out as %j", async (layout) => {
    const reader = await openExport([folderOf(storeObjects(ledgers(2, 21), layout))], testnet);
    expect(await sequencesIn(reader)).toEqual(range(2, 21));
    expect(await sequencesIn(reader, { from: 7, to: 13 })).toEqual(range(7, 13));
    expect(await sequencesIn(reader, { from: 13 })).toEqual(range(13, 21));
    expect(await reader.bounds()).toEqual({
      oldest: { sequence: 2, closeTime: 1_700_000_010 },
      latest: { sequence: 21, closeTime: 1_700_000_105 },
    });
  });

  test("read transiently gives the same ledgers, and leaves none behind for a later read", async () => {
    const reader = await openExport([folderOf(storeObjects(ledgers(2, 21), { perBatch: 4 }))], testnet);
    const kept: string[] = [];
    for await (const { transactions } of reader.ledgers({ from: 2, to: 21 })) kept.push(transactions[0].hash);
    expect(new Set(kept).size).toBe(20);
    const transient = reader.ledgers({ from: 4, to: 11 }, undefined, { transient: true });
    await transient.next();
    const { value: held } = await reader.ledgers({ from: 5, to: 5 }).next();
    for await (const { sequence, transactions } of transient) expect(transactions[0].hash).toBe(kept[sequence - 2]);
    expect(held.transactions[0].hash).toBe(kept[3]);
  });

  test("may change its extension midway, hold stray files, and have a config with a BOM", async () => {
    const objects = new Map([...storeObjects(ledgers(8, 11), { extension: "zstd" }), ...storeObjects(ledgers(12, 14))]);
    objects.set(".config.json", Buffer.from(`\ufeff${objects.get(".config.json").toString()}\r\n`));
    objects.set(".DS_Store", "x").set("FFFFFFF5--10-19/._FFFFFFF0--15.xdr.zst", "x");
    expect(await scan([folderOf(objects)])).toEqual(range(8, 14));
  });

  test("lends its network to one of its partitions or files", async () => {
    const root = folderOf(storeObjects(ledgers(8, 13)));
    expect(await scan([join(root, "FFFFFFF5--10-19")])).toEqual(range(10, 13));
    expect(await scan([join(root, KEY_12)])).toEqual([12]);
  });

  test("gives the ledgers before a hole, and then names the ledger and the file", async () => {
    const objects = storeObjects(ledgers(10, 14));
    objects.delete(KEY_12);
    const reader = await openExport([folderOf(objects)]);
    const seen = [];
    const reading = (async () => {
      for await (const { sequence } of reader.ledgers((await reader.spans())[0])) seen.push(sequence);
    })();
    await expect(reading).rejects.toMatchObject(failure("ledger_missing", /Ledger 12 .*FFFFFFF3--12\.xdr\.zst/));
    expect(seen).toEqual([10, 11]);
  });

  test("does not take an incomplete batch or a misnamed file for the ledgers that it lacks", async () => {
    const partial = folderOf(storeObjects([8, 9, 10, 12, 13].map(plainLedger), { perBatch: 4 }));
    await expect(scan([partial])).rejects.toMatchObject(failure("ledger_missing", /Ledger 11 is missing/));
    const objects = storeObjects(ledgers(10, 14));
    objects.set(KEY_12, objects.get("FFFFFFF5--10-19/FFFFFFF1--14.xdr.zst"));
    await expect(scan([folderOf(objects)])).rejects.toThrow(/Ledger 12 is missing: .*--12\.xdr\.zst holds ledger 14/);
  });

  test("that grows after it is opened is read to its new end", async () => {
    const root = folderOf(storeObjects(ledgers(10, 14)));
    const reader = await openExport([root]);
    expect(await sequencesIn(reader, { from: 11, to: 14 })).toEqual(range(11, 14));
    cpSync(folderOf(storeObjects(ledgers(15, 32))), root, { recursive: true });
    expect(await sequencesIn(reader, { from: 13, to: 21 })).toEqual(range(13, 21));
    expect(await sequencesIn(reader, { from: 13 })).toEqual(range(13, 32));
  });

  test("refuses a range that runs past it", async () => {
    const root = folderOf(storeObjects(ledgers(10, 14)));
    await expect(scan([root], {}, { to: 15 })).rejects.toThrow(/Ledger 15 is missing: .* runs from 10 to 14/);
    await expect(scan([root], {}, { from: 9 })).rejects.toThrow("Ledger 9 is missing");
  });

  test.each([
    ["cut short", (good) => good.subarray(0, -9), /cut short/],
    ["empty", () => Buffer.alloc(0), /empty/],
    ["gzip", (good) => gzipSync(good), /not compressed with zstd/],
    ["not compressed", () => buildBatch([plainLedger(12)]), /not compressed with zstd/],
  ])("names a file that is %s, and its ledger", async (_, spoil, reason) => {
    const objects = storeObjects(ledgers(11, 13));
    const error = await scan([folderOf(objects.set(KEY_12, spoil(objects.get(KEY_12))))]).catch((thrown) => thrown);
    expect(error).toMatchObject(failure("ledger_undecodable", /ledger 12 from .*FFFFFFF3--12\.xdr\.zst/));
    expect(error.message).toMatch(reason);
  });

  test("refuses a file over the size limit without reading it", async () => {
    const root = folderOf(storeObjects(ledgers(12, 12)));
    truncateSync(join(root, KEY_12), 2 ** 29 + 1);
    await expect(scan([root])).rejects.toThrow(/--12\.xdr\.zst: it is over the limit of 536870912 bytes/);
  });

  test.each([
    ["{", /\.config\.json/],
    ['{"compression":"gzip"}', /only zstd/],
    ['{"ledgersPerBatch":0}', /ledgersPerBatch/],
  ])("says what is wrong with the config %s", async (config, reason) => {
    await expect(scan([folderOf(storeObjects(ledgers(2, 2)).set(".config.json", config))])).rejects.toThrow(reason);
  });
});

describe("loose files", () => {
  const bare = (...sequences) => sequences.map((sequence) => [`l${sequence}.xdr`, plainLedger(sequence).bytes]);

  test("are read in ledger order, each ledger once, across their gaps", async () => {
    const root = folderOf([...bare(9, 10, 20, 11), ["batch.XDR", buildBatch(ledgers(10, 12))], ["notes.txt", "x"]]);
    expect(await scan([root], testnet)).toEqual([9, 10, 11, 12, 20]);
    const named = ["l20.xdr", "l9.xdr", "l9.xdr"].map((name) => join(root, name));
    expect(await scan(named, testnet)).toEqual([9, 20]);
  });

  test("still never pass over a ledger that is asked for by number", async () => {
    const reader = await openExport([folderOf(bare(9, 11))], testnet);
    await expect(reader.stamp(10)).rejects.toMatchObject(failure("ledger_missing", /Ledger 10/));
  });

  test("can fill in between stores", async () => {
    const parts = [storeObjects(ledgers(13, 15)), bare(12), storeObjects(ledgers(9, 11), { perBatch: 2 })];
    expect(await (await openExport(parts.map(folderOf))).spans()).toEqual([{ from: 9, to: 15 }]);
    expect(await scan(parts.map(folderOf))).toEqual(range(9, 15));
  });

  test("are refused when two of them give one number to different ledgers", async () => {
    const other = Buffer.from(plainLedger(9).bytes);
    other[10] ^= 1;
    const root = folderOf([...bare(9), ["other.xdr", other]]);
    await expect(scan([root], testnet)).rejects.toThrow(/l9\.xdr and .*other\.xdr hold different ledgers numbered 9/);
  });

  test("a path that is not there, and a folder without ledgers, are named", async () => {
    await expect(scan(["/no/such.xdr"])).rejects.toMatchObject(failure("no_such_path", /\/no\/such\.xdr/));
    await expect(scan([folderOf([])])).rejects.toMatchObject(failure("empty_export", /holds no ledgers/));
  });
});

describe("the checks", () => {
  test("a broken hash chain names the ledger", async () => {
    const stranger = Buffer.from(plainLedger(11).bytes);
    stranger[50] ^= 1;
    await expect(sequencesIn(inMemory([plainLedger(10).bytes, stranger]))).rejects.toMatchObject(
      failure("broken_chain", /Ledger 11 in item 1 in memory does not follow ledger 10/),
    );
  });

  test("another network's data is refused, whether the config or only the hashes give it away", async () => {
    const mainnet = { networkPassphrase: Networks.PUBLIC };
    await expect(scan([folderOf(storeObjects(ledgers(2, 3)))], mainnet)).rejects.toMatchObject(
      failure("wrong_network", /is an export of "Test SDF/),
    );
    const silent = folderOf(storeObjects([buildLedger({ sequence: 2 }), plainLedger(3)], { config: false }));
    await expect(scan([silent], mainnet)).rejects.toMatchObject(failure("wrong_network", /--3\.xdr\.zst: Ledger 3/));
    await expect(scan([silent])).rejects.toMatchObject({ code: "network_unknown" });
  });

  test("a flipped bit never gives anything but the ledger or an error that names the item", async () => {
    const good = storeObjects(ledgers(12, 12)).get(KEY_12);
    const property = fc.asyncProperty(fc.nat(good.length * 8 - 1), async (bit) => {
      const bytes = Buffer.from(good);
      bytes[bit >> 3] ^= 1 << (bit & 7);
      const outcome = await sequencesIn(inMemory([bytes])).catch((error) => error);
      if (Array.isArray(outcome)) return outcome.length === 1;
      expect(outcome).toBeInstanceOf(SiderealError);
      expect(outcome.message).toContain("item 0 in memory");
    });
    await fc.assert(property, { seed: 11, numRuns: 300 });
  });
});

describe.skipIf(!hasCorpus)("real exports", () => {
  test.each([
    ["galexie-pubnet", undefined, range(63092982, 63092996)],
    ["ledgers/galexie/horizon-testbucket", undefined, [997, 998, 999]],
    ["ledgers/galexie/horizon-testbucket_zstd", undefined, [997, 998, 999]],
    ["ledgers/galexie/pubnet/FCD285FF--53312000.xdr.zstd", Networks.PUBLIC, [53312000]],
  ])("%s", async (path, networkPassphrase, expected) => {
    expect(await scan([corpusPath(path)], { networkPassphrase })).toEqual(expected);
  });

  test("a flipped bit in a file that Galexie wrote is caught", async () => {
    const name = "FCD285FF--53312000.xdr.zstd";
    for (const at of [9, 5000, 40_000, 72_000]) {
      const bytes = readFileSync(corpusPath("ledgers/galexie/pubnet", name));
      bytes[at] ^= 4;
      await expect(scan([folderOf([[name, bytes]])], { networkPassphrase: Networks.PUBLIC })).rejects.toThrow(
        /Cannot read ledger 53312000 from .*zstd: its zstd/,
      );
    }
  });

  test("a folder of bare ledgers from all over history", async () => {
    const sequences = await scan([corpusPath("ledgers/pubnet")], { networkPassphrase: Networks.PUBLIC });
    expect([sequences.at(0), sequences.at(-1), sequences.length]).toEqual([7320888, 60661501, 13]);
  });
});
