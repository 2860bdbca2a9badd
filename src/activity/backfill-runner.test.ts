import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { paymentLine } from "../../test/support/activity.js";
import { plainLedger, range } from "../../test/support/exports.js";
import { account, muxed, testPassphrase } from "../../test/support/ledgers.js";
import { MUXED_CONTRACT } from "../../test/support/muxed-contract.js";
import { tempDir } from "../../test/support/temp-dir.js";
import { ExportReader } from "../chain/exports/export-reader.js";
import { MemoryExportSource } from "../chain/exports/sources/memory-source.js";
import { BackfillRunner } from "./backfill-runner.js";
import { FileCheckpointStore, FileVerdictSink } from "./file-stores.js";
import { InMemoryCheckpointStore, InMemoryVerdictSink } from "./memory-stores.js";

const readerOf = (items) => new ExportReader(new MemoryExportSource(items, { networkPassphrase: testPassphrase }));
const reader = readerOf(range(100, 139).map(paymentLine));
const backfill = (options) =>
  new BackfillRunner({ reader, range: { startLedger: 100, endLedger: 140 }, windowSize: 10, ...options }).run();
const person = account("person 2");

async function verdictsOf(options = {}) {
  const sink = new InMemoryVerdictSink();
  await backfill({ sink, ...options });
  return sink.all();
}

it("aligns windows to multiples of their size, and marks those that the range cuts", async () => {
  const verdicts = await verdictsOf({
    range: { startLedger: 105, endLedger: 122 },
    subjects: [` ${person.toLowerCase()}`],
  });
  // It is paid in 106, 113 and 120, and pays in 107, 114 and 121.
  expect(
    verdicts.map(({ subject, window, partial, metrics }) => [subject, window, partial, metrics.volumeByAsset]),
  ).toEqual([
    [person, { startLedger: 100, endLedger: 110 }, { startLedger: 105, endLedger: 110 }, { native: "-1" }],
    [person, { startLedger: 110, endLedger: 120 }, undefined, { native: "-1" }],
    [person, { startLedger: 120, endLedger: 130 }, { startLedger: 120, endLedger: 122 }, { native: "-1" }],
  ]);
});

it("says what it did and where the ledgers came from", async () => {
  expect(await backfill({})).toEqual({
    ledgersRead: 40,
    windowsEmitted: 4,
    verdictsWritten: 28,
    resumed: false,
    provenance: { kind: "galexie", location: "the ledgers in memory", networkPassphrase: testPassphrase },
  });
});

it("hands on each window before it reads the next", async () => {
  let done = 0;
  const doneAtEachWindow = [];
  await backfill({ onProgress: (count) => (done = count), onWindow: () => void doneAtEachWindow.push(done) });
  expect(doneAtEachWindow).toEqual([9, 19, 29, 39]);
});

it("writes to a sink that has only upsert", async () => {
  const written = [];
  await backfill({ sink: { upsert: async (verdict) => written.push(verdict) } });
  expect(written).toEqual(await verdictsOf());
});

describe.each([
  ["in memory", () => ({ sink: new InMemoryVerdictSink(), checkpoint: new InMemoryCheckpointStore() })],
  ["in files", (out = tempDir()) => ({ sink: new FileVerdictSink(out), checkpoint: new FileCheckpointStore(out) })],
])("with stores %s", (_name, open) => {
  it("changes nothing on a second run, with or without the checkpoint", async () => {
    const { sink, checkpoint } = open();
    await backfill({ sink, checkpoint });
    expect(await backfill({ sink, checkpoint })).toMatchObject({ resumed: true, ledgersRead: 0, verdictsWritten: 0 });
    await checkpoint.clear();
    expect(await backfill({ sink, checkpoint })).toMatchObject({ resumed: false, verdictsWritten: 28 });
    expect(await sink.all()).toEqual(await verdictsOf());
    expect(await sink.get(person, 110, 120)).toMatchObject({ subject: person, metrics: { firstLedger: 113 } });
    expect(await sink.get(account("idle"), 110, 120)).toBeNull();
  });

  it("goes on after the last whole window", async () => {
    const stores = open();
    const stop = new AbortController();
    const onProgress = (done) => done === 25 && stop.abort(new Error("stopped"));
    await expect(backfill({ ...stores, onProgress, signal: stop.signal })).rejects.toThrow("stopped");
    expect(await backfill(stores)).toMatchObject({ resumed: true, ledgersRead: 20 });
    expect(await stores.sink.all()).toEqual(await verdictsOf());
  });

  it.each([{ windowSize: 20 }, { subjects: [person] }, { range: { startLedger: 100, endLedger: 130 } }])(
    "does not take up the checkpoint for %j",
    async (change) => {
      const stores = open();
      await backfill(stores);
      expect(await backfill({ ...stores, ...change })).toMatchObject({ resumed: false });
    },
  );

  it("lets a whole window replace a part of it, and never the reverse", async () => {
    const { sink } = open();
    const part = { startLedger: 103, endLedger: 117 };
    for (const options of [{ range: part }, {}, { range: part }]) await backfill({ sink, ...options });
    expect(await sink.all()).toEqual(await verdictsOf());
  });
});

it("stops at a missing ledger, with the windows before it kept", async () => {
  const sink = new InMemoryVerdictSink();
  const holed = readerOf([...range(100, 124), ...range(126, 139)].map((sequence) => plainLedger(sequence).bytes));
  await expect(backfill({ reader: holed, sink })).rejects.toThrow(/Ledger 125 is missing/);
  expect((await sink.all()).map(({ window }) => window.startLedger)).toEqual([100, 110]);
});

it("checks the hash chain across a restart", async () => {
  const checkpoint = new InMemoryCheckpointStore();
  const options = { reader: readerOf(range(100, 139).map((sequence) => plainLedger(sequence).bytes)), checkpoint };
  await backfill(options);
  await checkpoint.save({ ...(await checkpoint.load()), lastProcessedLedger: 119 });
  await expect(backfill(options)).rejects.toMatchObject({ code: "broken_chain" });
});

it("starts afresh after a damaged checkpoint, and names a damaged file of verdicts", async () => {
  const out = tempDir();
  const stores = { sink: new FileVerdictSink(out), checkpoint: new FileCheckpointStore(out) };
  await backfill(stores);
  writeFileSync(join(out, "backfill-checkpoint.json"), '{"key":');
  expect(await backfill(stores)).toMatchObject({ resumed: false });
  writeFileSync(join(out, "verdicts", readdirSync(join(out, "verdicts"))[0]), "{}");
  await expect(stores.sink.all()).rejects.toThrow(/0000000100-0000000110.jsonl, line 1 is damaged/);
});

it.each([
  [{ windowSize: 0 }, "window size"],
  [{ windowSize: 2.5 }, "window size"],
  [{ range: { startLedger: 5, endLedger: 5 } }, "holds no ledgers"],
  [{ subjects: [] }, "is empty"],
  [{ subjects: ["alice"] }, "not a Stellar address"],
  [{ subjects: [muxed(person, 1n)] }, "counted by account"],
  [{ subjects: [MUXED_CONTRACT.muxed] }, "counted by contract"],
])("refuses %j", (options, message) => {
  expect(() => backfill(options)).toThrow(message);
});
