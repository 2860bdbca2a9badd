import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { Networks, xdr } from "@stellar/stellar-sdk";
import { z } from "zod";
import { InputError, messageOf } from "../base/errors.js";
import "../base/sdk-additions.js";
import { isZstd, loadZstd } from "../base/zstd.js";
import { hex } from "./ledger/bytes.js";
import { hashEnvelope } from "./ledger/envelope.js";
import { History } from "./ledger/history.js";
import { envelopesOf } from "./ledger/read-meta.js";

const MAX_FILE_BYTES = 256 * 1024 * 1024;
const LEDGER_FILE = /\.xdr(\.zstd?)?$/i;
const BATCH_HEADER_BYTES = 12;
const RECORD_MARK = 0x8000_0000;
const storeConfig = z.object({ networkPassphrase: z.string() });

interface Recorded {
  file: string;
  sequence: number;
  bytes: Uint8Array;
  /** Kept for the first few, to spare a short replay a second decoding. */
  meta?: xdr.LedgerCloseMeta;
  /** One transaction, and the hashes that its own must be among. */
  sample?: { envelope: xdr.TransactionEnvelope; hashes: string[] };
}

const KEPT_DECODED = 24;

async function reading<T>(path: string, read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (cause) {
    throw new InputError("bad_replay", `Cannot replay ${path}: ${messageOf(cause)}`, { cause });
  }
}

/** In stellar-core's meta stream, each ledger follows its length, which has the top bit set. */
function records(stream: Buffer): Buffer[] {
  const found: Buffer[] = [];
  for (let offset = 0; offset < stream.length; ) {
    const end = offset + 4 + stream.readUInt32BE(offset) - RECORD_MARK;
    if (end <= offset + 4 || end > stream.length) throw new Error(`its record at byte ${offset} has a wrong length`);
    found.push(stream.subarray(offset + 4, end));
    offset = end;
  }
  return found;
}

/** A bare ledger begins with its version, 0 to 2; a batch with two sequence numbers and the count that they imply. */
function decode(bytes: Buffer): { meta: xdr.LedgerCloseMeta; bytes: Uint8Array }[] {
  if (bytes.length < BATCH_HEADER_BYTES) throw new Error("it is too short to hold a ledger");
  if (bytes.readUInt32BE(0) >= RECORD_MARK) return records(bytes).flatMap(decode);
  const [start = 0, end = 0, count = 0] = [0, 4, 8].map((offset) => bytes.readUInt32BE(offset));
  if (start <= 2 && (count === 0 || count !== end - start + 1))
    return [{ meta: xdr.LedgerCloseMeta.fromXdr(bytes), bytes }];
  return xdr.LedgerCloseMetaBatch.fromXdr(bytes).ledgerCloseMetas.map((meta) => ({
    meta,
    // XDR has one encoding of each value, so these are the bytes that were read.
    bytes: count === 1 ? bytes.subarray(BATCH_HEADER_BYTES) : meta.toXdr(),
  }));
}

async function readLedgers(file: string, keepDecoded: boolean): Promise<Recorded[]> {
  if ((await stat(file)).size > MAX_FILE_BYTES) throw new Error(`it is larger than ${MAX_FILE_BYTES} bytes`);
  const stored = await readFile(file);
  const plain = isZstd(stored) ? (await loadZstd()).decompress(stored, MAX_FILE_BYTES) : stored;
  return decode(plain).map(({ meta, bytes }) => {
    const [envelope] = envelopesOf(meta);
    const hashes = meta.value.txProcessing.map(({ result }) => hex(result.transactionHash.value));
    const sequence = meta.value.ledgerHeader.header.ledgerSeq;
    return { file, sequence, bytes, meta: keepDecoded ? meta : undefined, sample: envelope && { envelope, hashes } };
  });
}

async function listFiles(path: string): Promise<{ files: string[]; passphrase?: string }> {
  if (!(await stat(path)).isDirectory()) return { files: [path] };
  const names = await readdir(path, { recursive: true });
  const files = names.filter((name) => LEDGER_FILE.test(name)).map((name) => join(path, name));
  if (!names.includes(".config.json")) return { files };
  const config = new TextDecoder().decode(await readFile(join(path, ".config.json")));
  return { files, passphrase: storeConfig.safeParse(JSON.parse(config)).data?.networkPassphrase };
}

/** Transaction hashes depend on the passphrase, so a ledger with a transaction shows which one is right. */
function choosePassphrase(ledgers: Recorded[], candidates: string[]): string {
  const fits = (passphrase: string) =>
    ledgers.every(({ sample }) => !sample || sample.hashes.includes(hashEnvelope(sample.envelope, passphrase)));
  const passphrase = candidates.find(fits);
  if (passphrase !== undefined) return passphrase;
  const network = candidates.length === 1 ? `the network "${candidates[0]}"` : "any one well-known network";
  throw new InputError("wrong_network", `The ledgers to replay are not from ${network}`, {
    hint: "Give their network's passphrase with --network.",
  });
}

/** Reads Galexie stores, batch files and bare ledgers, which together must be consecutive. */
export async function loadReplay(paths: string[], passphrase: string | undefined, retention: number): Promise<History> {
  const bySequence = new Map<number, Recorded>();
  let stated = passphrase;
  for (const path of paths) {
    const listing = await reading(path, () => listFiles(path));
    stated ??= listing.passphrase;
    for (const file of listing.files) {
      for (const ledger of await reading(file, () => readLedgers(file, bySequence.size < KEPT_DECODED))) {
        const twin = bySequence.get(ledger.sequence);
        if (twin && Buffer.compare(twin.bytes, ledger.bytes) !== 0) {
          throw new InputError(
            "bad_replay",
            `${twin.file} and ${file} hold different versions of ledger ${twin.sequence}`,
          );
        }
        bySequence.set(ledger.sequence, ledger);
      }
    }
  }
  const ledgers = [...bySequence.values()].sort((a, b) => a.sequence - b.sequence);
  if (ledgers.length === 0) throw new InputError("bad_replay", `There are no ledgers in ${paths.join(", ")}`);
  const edge = ledgers.slice(0, -1).find(({ sequence }) => !bySequence.has(sequence + 1));
  if (edge) {
    throw new InputError("bad_replay", `Ledger ${edge.sequence + 1} is missing after ${edge.file}`, {
      hint: "A node's history has no gaps: replay one consecutive range at a time.",
    });
  }
  const history = new History(choosePassphrase(ledgers, stated ? [stated] : Object.values(Networks)), retention);
  for (const { meta, bytes } of ledgers) history.append(meta ?? xdr.LedgerCloseMeta.fromXdr(bytes), bytes);
  return history;
}
