import { Networks } from "@stellar/stellar-sdk";
import { expect, it } from "vitest";
import { paymentLine } from "../../../test/support/activity.js";
import { testDatabase } from "../../../test/support/database.js";
import { range } from "../../../test/support/exports.js";
import { account } from "../../../test/support/ledgers.js";
import { BackfillRunner } from "../../activity/backfill-runner.js";
import { InMemoryVerdictSink } from "../../activity/memory-stores.js";
import { computeVerdict } from "../../activity/verdict.js";
import { ExportReader } from "../../chain/exports/export-reader.js";
import { MemoryExportSource } from "../../chain/exports/sources/memory-source.js";
import { SqlCheckpointStore, SqlVerdictSink } from "./activity-store.js";

const reader = new ExportReader(new MemoryExportSource(range(100, 129).map(paymentLine)));
const backfill = (options) =>
  new BackfillRunner({ reader, range: { startLedger: 100, endLedger: 130 }, windowSize: 10, ...options }).run();

it("holds one verdict for each subject and window, however often and in whatever parts it is written", async () => {
  const database = await testDatabase();
  const [sink, expected] = [new SqlVerdictSink(database, Networks.TESTNET), new InMemoryVerdictSink()];
  await backfill({ sink: expected });
  const part = { range: { startLedger: 103, endLedger: 117 } };
  await Promise.all([part, {}, {}, part].map((options) => backfill({ sink, ...options })));
  expect(await sink.all()).toEqual(await expected.all());
  expect(await sink.get(account("person 2"), 110, 120)).toMatchObject({ metrics: { firstLedger: 113 } });
  expect(await new SqlVerdictSink(database, Networks.PUBLIC).all()).toEqual([]);
});

it("writes a window of more verdicts than one statement takes", async () => {
  const sink = new SqlVerdictSink(await testDatabase(), Networks.TESTNET);
  await sink.upsertMany(range(1, 1001).map((name) => computeVerdict(`${name}`, { startLedger: 0, endLedger: 10 }, [])));
  expect(await sink.all()).toHaveLength(1001);
});

it("keeps a checkpoint for each backfill, and never moves one back", async () => {
  const database = await testDatabase();
  const checkpoint = new SqlCheckpointStore(database);
  await backfill({ checkpoint });
  expect(await backfill({ checkpoint, windowSize: 5 })).toMatchObject({ resumed: false });
  expect(await backfill({ checkpoint })).toMatchObject({ resumed: true, ledgersRead: 0 });

  const jobs = new SqlCheckpointStore(database, "run");
  const job = (startLedger, lastProcessedLedger) =>
    jobs.save({ key: `${startLedger}`, range: { startLedger, endLedger: startLedger + 20 }, lastProcessedLedger });
  await job(0, 19);
  await job(0, 9);
  await job(20, 29);
  expect([await jobs.ledgersDone(), await jobs.finished()]).toEqual([30, new Set([0])]);

  await checkpoint.clear();
  expect([await checkpoint.ledgersDone(), await jobs.ledgersDone()]).toEqual([0, 30]);
});
