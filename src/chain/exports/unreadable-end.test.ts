import { expect, test } from "vitest";
import {
  folderOf,
  fromTheFuture,
  plainLedger,
  range,
  sequencesIn,
  storeObjects,
} from "../../../test/support/exports.js";
import { testPassphrase } from "../../../test/support/ledgers.js";
import { loadZstd } from "../../base/zstd.js";
import { openExport } from "./open-export.js";

const zstd = await loadZstd();
const LEDGERS = range(8, 31).map(plainLedger);

/** Bare files of ledgers 8 to 31, of which those that are named have a version that no decoder knows. */
const bare = (unreadable) =>
  LEDGERS.map(({ sequence, bytes }) => [
    `l${sequence}.xdr`,
    unreadable.includes(sequence) ? fromTheFuture(bytes) : bytes,
  ]);

/** The same as a store. */
const store = (unreadable, perBatch = 1) =>
  [...storeObjects(LEDGERS, { perBatch, config: false })].map(([key, packed]) => {
    const batch = zstd.decompress(packed, 2 ** 20);
    for (const { bytes } of unreadable.map(plainLedger)) {
      if (batch.includes(bytes)) fromTheFuture(bytes).copy(batch, batch.indexOf(bytes));
    }
    return [key, zstd.compress(batch)];
  });

const open = (objects) => openExport([folderOf(objects)], { networkPassphrase: testPassphrase });

test.each([
  ["one ledger a file", 31, store],
  ["one ledger a file", 13, store],
  ["batches", 31, (unreadable) => store(unreadable, 8)],
  ["batches", 19, (unreadable) => store(unreadable, 8)],
  ["bare files", 31, bare],
])(
  "an export in %s that is unreadable from ledger %i on serves what comes before",
  async (_, firstUnreadable, layOut) => {
    const reader = await open(layOut(range(firstUnreadable, 31)));
    const to = firstUnreadable - 1;
    expect(await sequencesIn(reader, { from: 9, to })).toEqual(range(9, to));
    expect(await reader.bounds()).toMatchObject({
      oldest: { sequence: 8 },
      latest: { sequence: to },
      held: { from: 8, to: 31 },
    });
    const unreadable = { code: "ledger_undecodable", message: expect.stringContaining(`ledger ${firstUnreadable}`) };
    await expect(sequencesIn(reader)).rejects.toMatchObject(unreadable);
    await expect(reader.stamp(firstUnreadable)).rejects.toMatchObject(unreadable);
  },
);

test("an unreadable oldest ledger does not hide the others either", async () => {
  const reader = await open(store([8, 9, 10]));
  expect(await reader.bounds()).toMatchObject({
    oldest: { sequence: 11 },
    latest: { sequence: 31 },
    held: { from: 8 },
  });
});

test("an export with nothing readable has no bounds", async () => {
  const reader = await open(store(range(8, 31)));
  await expect(reader.bounds()).rejects.toMatchObject({ code: "ledger_undecodable" });
});

test.each([
  [20, { from: 9, to: 25 }],
  [8, { to: 25 }],
])("a bare file that is unreadable is not passed over where it may belong (ledger %i of %j)", async (at, wanted) => {
  const reader = await open(bare([at]));
  await expect(sequencesIn(reader, wanted)).rejects.toThrow(`l${at}.xdr`);
});
