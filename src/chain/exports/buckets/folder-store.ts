import { join, sep } from "node:path";
import type { LedgerSpan } from "../../ledger/history.js";
import type { ExportSource } from "../source.js";
import { BatchStore } from "./batch-store.js";
import { batchSpan, partitionSpan } from "./layout.js";
import { listFolder, readLocalFile } from "./local-files.js";

function spansAmong(names: readonly string[], parse: (name: string) => LedgerSpan | undefined) {
  const spans: (LedgerSpan & { name: string })[] = [];
  for (const name of names) {
    const span = parse(name);
    if (span) spans.push({ name, from: span.from, to: span.to });
  }
  return spans.sort((a, b) => a.from - b.from);
}

const endsOf = <T>(items: readonly T[]) => [...items.slice(0, 1), ...items.slice(-1)];

/** The oldest and newest batch. Only the partitions at the two ends are listed. */
async function endBatches(directory: string) {
  const names = await listFolder(directory);
  const partitions = spansAmong(names, partitionSpan);
  const batches = endsOf(spansAmong(names, batchSpan));
  const unlisted = [...partitions];
  for (const takeOutermost of [() => unlisted.shift(), () => unlisted.pop()]) {
    for (let partition = takeOutermost(); partition; partition = takeOutermost()) {
      const inside = spansAmong(await listFolder(join(directory, partition.name)), batchSpan);
      batches.push(...endsOf(inside));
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
  // `join` would tidy the whole path again for each file.
  const root = join(directory, "_").slice(0, -1);
  const nameOf = (key: string) => root + key.replace("/", sep);
  const store = new BatchStore(
    { readAhead: 1, mayLieFlat: true, nameOf, get: (key, _signal, allocate) => readLocalFile(nameOf(key), allocate) },
    { ledgersPerBatch, batchesPerPartition: found.partition ? count(found.partition) / ledgersPerBatch : 1 },
  );
  return {
    name: directory,
    networkPassphrase: async () => passphrase,
    objects: (span, signal, allocate) => store.objects(span, signal, allocate),
    async spans({ from = 0, to = Infinity }, signal) {
      // An exporter may still be writing, but a partition of 64,000 files is slow to list, so only when that can matter.
      const isKnown = from >= found.oldest.from && to <= found.newest.from;
      const ends = isKnown ? found : await endBatches(directory);
      return ends ? [await store.trim({ from: ends.oldest.from, to: ends.newest.to }, signal)] : [];
    },
  };
}
