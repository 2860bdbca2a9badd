import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { loadZstd } from "../../src/base/zstd.js";
import { buildBatch, buildLedger, call, contract, testPassphrase } from "./ledgers.js";
import { tempDir } from "./temp-dir.js";

const zstd = await loadZstd();
const built = new Map<number, ReturnType<typeof buildLedger>>();

export const range = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, index) => from + index);

/** A testnet ledger with one call in it. Each follows the one before. */
export function plainLedger(sequence: number) {
  const transactions = [{ operations: [call(contract("plain"), "tick")] }];
  if (!built.has(sequence)) built.set(sequence, buildLedger({ sequence, transactions }));
  return built.get(sequence);
}

/** The objects of a SEP-54 store, by key. */
export function storeObjects(ledgers, options = {}) {
  const { perBatch = 1, perPartition = 10, extension = "zst", flat = false, config = true } = options;
  const name = (sequence, size) => {
    const first = Math.floor(sequence / size) * size;
    const digits = (4294967295 - first).toString(16).toUpperCase();
    return size === 1 ? `${digits}--${first}` : `${digits}--${first}-${first + size - 1}`;
  };
  const batches = new Map();
  for (const ledger of ledgers) {
    const folder = flat || perPartition === 1 ? "" : `${name(ledger.sequence, perBatch * perPartition)}/`;
    const key = `${folder}${name(ledger.sequence, perBatch)}.xdr.${extension}`;
    batches.set(key, [...(batches.get(key) ?? []), ledger]);
  }
  const objects = new Map<string, Buffer>([...batches].map(([key, batch]) => [key, zstd.compress(buildBatch(batch))]));
  const declared = {
    networkPassphrase: testPassphrase,
    version: "1.0",
    compression: "zstd",
    ledgersPerBatch: perBatch,
    batchesPerPartition: perPartition,
  };
  return config ? objects.set(".config.json", Buffer.from(JSON.stringify(declared))) : objects;
}

/** Writes files into a folder that is removed after the test. */
export function folderOf(objects: Iterable<[string, Buffer | string]>) {
  const directory = tempDir();
  for (const [key, bytes] of objects) {
    mkdirSync(dirname(join(directory, key)), { recursive: true });
    writeFileSync(join(directory, key), bytes);
  }
  return directory;
}

/** The sequence of every ledger that a scan of the export would read. */
export async function sequencesIn(reader, wanted = {}) {
  const sequences: number[] = [];
  for (const span of await reader.spans(wanted)) {
    for await (const { sequence } of reader.ledgers(span)) sequences.push(sequence);
  }
  return sequences;
}

/** A ledger's bytes with a version that no decoder knows. */
export const fromTheFuture = (bytes: Uint8Array) => Buffer.concat([Buffer.of(0, 0, 0, 99), bytes.subarray(4)]);

/** A store of a sandbox's ledgers, of which those from `unreadableFrom` on cannot be decoded. */
export function storeOf(sandbox, from: number, to: number, unreadableFrom = Number.POSITIVE_INFINITY) {
  const files = range(from, to).map((sequence): [string, Buffer] => {
    const bytes = sandbox.ledgerXdr(sequence);
    const name = `${(4294967295 - sequence).toString(16).toUpperCase()}--${sequence}.xdr.zst`;
    return [name, zstd.compress(sequence < unreadableFrom ? bytes : fromTheFuture(bytes))];
  });
  return folderOf([...files, [".config.json", JSON.stringify({ networkPassphrase: sandbox.networkPassphrase })]]);
}
