import { join } from "node:path";
import type { LedgerSpan } from "../ledger/history.js";
import { BatchStore } from "./batch-store.js";
import { batchSpan, partitionSpan } from "./layout.js";
import { listFolder, readLocalFile } from "./local-files.js";
import type { ExportSource } from "./source.js";

function spansAmong(names: readonly string[], parse: (name: string) => LedgerSpan | undefined) {
  return names
    .flatMap((name) => {
      const span = parse(name);
      return span ? [{ name, ...span }] : [];
    })
    .sort((a, b) => a.from - b.from);
}

/** The oldest and newest batch. Only the partitions at the two ends are listed. */
async function endBatches(directory: string) {
  const names = await listFolder(directory);
  const partitions = spansAmong(names, partitionSpan);
  let batches = spansAmong(names, batchSpan);
  for (const inwards of [partitions, partitions.toReversed()]) {
    for (const { name } of inwards) {
      const inside = spansAmong(await listFolder(join(directory, name)), batchSpan);
      batches = batches.concat(inside);
      if (inside.length > 0) break;
    }
  }
  batches.sort((a, b) => a.from - b.from);
  const [oldest, newest] = [batches[0], batches.at(-1)];
  return oldest && newest && { oldest, newest, partition: partitions[0] };
}

/** A SEP-54 store on disk, or undefined if the folder has no batch. The names give its sizes, whatever it declares. */
export async function openFolderStore(directory: string, passphrase?: string): Promise<ExportSource | undefined> {
  const found = await endBatches(directory);
  if (!found) return undefined;
  const count = ({ from, to }: LedgerSpan) => to - from + 1;
  const ledgersPerBatch = count(found.newest);
  const nameOf = (key: string) => join(directory, key);
  const store = new BatchStore(
    { readAhead: 1, mayLieFlat: true, nameOf, get: (key) => readLocalFile(nameOf(key)) },
    { ledgersPerBatch, batchesPerPartition: found.partition ? count(found.partition) / ledgersPerBatch : 1 },
  );
  return {
    name: directory,
    networkPassphrase: async () => passphrase,
    objects: (span, signal) => store.objects(span, signal),
    async spans(_wanted, signal) {
      // Listed afresh, since an exporter may still be writing.
      const ends = await endBatches(directory);
      return ends ? [await store.trim({ from: ends.oldest.from, to: ends.newest.to }, signal)] : [];
    },
  };
}
