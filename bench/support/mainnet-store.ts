import { hash } from "node:crypto";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Networks, xdr } from "@stellar/stellar-sdk";
import { compress } from "zstd-napi";
import { loadZstd } from "../../dist/base/zstd.js";
import { batchName } from "../../dist/chain/exports/buckets/layout.js";
import { corpusPath } from "../../test/support/corpus.js";
import { lazy, scratchPath } from "./scratch.js";

export const PASSPHRASE = Networks.PUBLIC;
export const ORIGINALS = corpusPath("galexie-pubnet");
/** The corpus has this many consecutive protocol 26 ledgers, so a range that is a multiple holds each equally often. */
export const CYCLE = 15;
export const FIRST = 63_093_000;
export const closeTimeOf = (sequence: number) => 1_781_828_600 + (sequence - FIRST) * 5;

const SIZES = { ledgersPerBatch: 1, batchesPerPartition: 64_000 };
/** One frame at the default level, with a checksum, that does not declare its size. */
const AS_GALEXIE = { checksumFlag: true, contentSizeFlag: false };
const zstd = await loadZstd();
export const decompressFile = (path: string) => zstd.decompress(readFileSync(path), 2 ** 28);

/** Each ledger cut at the end of its header, which is the only part that changes from one repeat to the next. */
function cutOriginals() {
  const names = readdirSync(ORIGINALS, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".zst"));
  return names
    .sort()
    .reverse()
    .map((name) => {
      const bytes = decompressFile(join(ORIGINALS, name));
      const { ledgerHeader } = xdr.LedgerCloseMetaBatch.fromXdr(bytes).ledgerCloseMetas[0]!.value;
      const headerBytes = ledgerHeader.toXdr();
      const at = bytes.indexOf(headerBytes);
      const rest = bytes.subarray(at + headerBytes.length);
      return { lead: Buffer.from(bytes.subarray(0, at)), ledgerHeader, rest };
    });
}

/** A Galexie store of the corpus's ledgers over and over, under new sequence numbers and one hash chain. */
class MainnetStore {
  private readonly directory = scratchPath("store");
  private readonly originals = cutOriginals();
  private previousHash = this.originals[0]!.ledgerHeader.header.previousLedgerHash;
  private written = 0;

  constructor() {
    mkdirSync(this.directory);
    copyFileSync(join(ORIGINALS, ".config.json"), join(this.directory, ".config.json"));
  }

  /** Its first ledgers, which are written when first asked for. */
  first(count: number) {
    while (this.written < count) this.write(this.written++);
    const { directory } = this;
    const span = { from: FIRST, to: FIRST + count - 1 };
    return { directory, span, args: [directory, "--from", `${span.from}`, "--to", `${span.to}`] };
  }

  filesOf(count: number): string[] {
    const { directory } = this.first(count);
    return Array.from({ length: count }, (_, index) => ledgerPath(directory, FIRST + index));
  }

  private write(index: number): void {
    const sequence = FIRST + index;
    const { lead, ledgerHeader: original, rest } = this.originals[index % CYCLE]!;
    const changed = (value: object, changes: object) => Object.assign({}, value, changes) as never;
    const scpValue = new xdr.StellarValue(
      changed(original.header.scpValue, { closeTime: BigInt(closeTimeOf(sequence)) }),
    );
    const header = new xdr.LedgerHeader(
      changed(original.header, { ledgerSeq: sequence, previousLedgerHash: this.previousHash, scpValue }),
    );
    this.previousHash = new xdr.Hash(hash("sha256", header.toXdr(), "buffer"));
    const entry = new xdr.LedgerHeaderHistoryEntry({ hash: this.previousHash, header, ext: original.ext });
    lead.writeUInt32BE(sequence, 0);
    lead.writeUInt32BE(sequence, 4);

    mkdirSync(join(this.directory, batchName(sequence, SIZES).folder), { recursive: true });
    writeFileSync(
      ledgerPath(this.directory, sequence),
      compress(Buffer.concat([lead, entry.toXdr(), rest]), AS_GALEXIE),
    );
  }
}

export function ledgerPath(directory: string, sequence: number): string {
  const { folder, file } = batchName(sequence, SIZES);
  return join(directory, `${folder}${file}.xdr.zst`);
}

export const mainnetStore = lazy(async () => new MainnetStore());
