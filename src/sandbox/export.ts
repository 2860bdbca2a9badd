import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { InputError, messageOf, SiderealError } from "../base/errors.js";
import { loadZstd } from "../base/zstd.js";
import type { ClosedLedger } from "./ledger/history.js";

const PARTITION = 64_000;

/** SEP-54 names count down, so that a sorted listing starts with the newest. */
const reversed = (sequence: number) => (0xffff_ffff - sequence).toString(16).toUpperCase().padStart(8, "0");

function writeAtomically(path: string, content: Uint8Array | string): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(`${path}.part`, content);
    renameSync(`${path}.part`, path);
  } catch (cause) {
    throw new SiderealError("export_failed", `Cannot write ${path}: ${messageOf(cause)}`, { cause });
  }
}

/** Starts a Galexie store of one ledger a file, and returns the function that adds a ledger to it. */
export async function startExport(
  directory: string,
  networkPassphrase: string,
): Promise<(ledger: ClosedLedger) => void> {
  const zstd = await loadZstd();
  if (existsSync(join(directory, ".config.json"))) {
    throw new InputError("export_exists", `${directory} already holds an export`, {
      hint: "Two chains cannot share a store: remove it, or choose another folder.",
    });
  }
  const config = {
    networkPassphrase,
    version: "1.0",
    compression: "zstd",
    ledgersPerBatch: 1,
    batchesPerPartition: PARTITION,
  };
  writeAtomically(join(directory, ".config.json"), `${JSON.stringify(config)}\n`);
  return ({ sequence, bytes }) => {
    const first = sequence - (sequence % PARTITION);
    const folder = `${reversed(first)}--${first}-${first + PARTITION - 1}`;
    // A LedgerCloseMetaBatch: its first ledger, its last, and an array of one.
    const header = Buffer.alloc(12);
    for (const [index, word] of [sequence, sequence, 1].entries()) header.writeUInt32BE(word, 4 * index);
    const path = join(directory, folder, `${reversed(sequence)}--${sequence}.xdr.zst`);
    writeAtomically(path, zstd.compress(Buffer.concat([header, bytes])));
  };
}
