import { ledgerWalker } from "./ledger.js";
import { undecodableLedger } from "./pairing.js";
import type { LedgerView } from "./views.js";

/** A batch starts with its first ledger, its last and their count. */
export const BATCH_HEADER = 12;
const LAST_FRAGMENT = 0x8000_0000;

interface ReadOptions {
  /** Also compare each ledger's header, envelopes and results with the hashes that it states. */
  readonly checkHashes?: boolean;
}

function assertEnd(bytes: Buffer, end: number, last: LedgerView | undefined): void {
  if (end < bytes.length) throw undecodableLedger(last?.sequence, `${bytes.length - end} bytes follow its end`);
}

/**
 * Walks one LedgerCloseMeta. The view reads from `bytes`, which must not change while it is in use.
 * Throws `ledger_undecodable`.
 *
 * @example
 * const ledger = readLedger(await readFile("ledger.xdr"), "Test SDF Network ; September 2015");
 * console.log(ledger.sequence, ledger.events.length);
 */
export function readLedger(xdr: Uint8Array, networkPassphrase: string, options: ReadOptions = {}): LedgerView {
  const bytes = Buffer.from(xdr.buffer, xdr.byteOffset, xdr.length);
  const { ledger, end } = ledgerWalker(bytes, networkPassphrase, options.checkHashes)(0);
  assertEnd(bytes, end, ledger);
  return ledger;
}

/** The range and count that a LedgerCloseMetaBatch starts with, if the first words can be those. */
function batchHeader(bytes: Buffer) {
  if (bytes.length < BATCH_HEADER) return undefined;
  const [first, last, count] = [bytes.readUInt32BE(0), bytes.readUInt32BE(4), bytes.readUInt32BE(8)];
  return count > 0 && count <= last - first + 1 ? { first, last, count } : undefined;
}

/** Walks a LedgerCloseMetaBatch, which is what a Galexie file holds once it is decompressed. */
export function readLedgerBatch(bytes: Buffer, networkPassphrase: string, options: ReadOptions = {}): LedgerView[] {
  const header = batchHeader(bytes);
  if (!header) throw undecodableLedger(undefined, "it does not start as a ledger or a batch of ledgers does");
  const ledgers: LedgerView[] = [];
  const walkLedger = ledgerWalker(bytes, networkPassphrase, options.checkHashes);
  let at = BATCH_HEADER;
  while (ledgers.length < header.count) {
    const { ledger, end } = walkLedger(at);
    const { sequence } = ledger;
    if (sequence > header.last || sequence <= (ledgers.at(-1)?.sequence ?? header.first - 1)) {
      throw undecodableLedger(sequence, `it is out of place in the batch of ${header.first} to ${header.last}`);
    }
    ledgers.push(ledger);
    at = end;
  }
  assertEnd(bytes, at, ledgers.at(-1));
  return ledgers;
}

/** stellar-core's meta stream: each ledger follows its length, with the top bit set (RFC 5531). */
function readStream(bytes: Buffer, networkPassphrase: string, options: ReadOptions): LedgerView[] {
  const ledgers: LedgerView[] = [];
  for (let at = 0; at < bytes.length; ) {
    const size = at + 4 <= bytes.length ? bytes.readUInt32BE(at) - LAST_FRAGMENT : -1;
    if (size < 0 || at + 4 + size > bytes.length) {
      throw undecodableLedger(undefined, `the record at byte ${at} is cut short or has no length mark`);
    }
    ledgers.push(readLedger(bytes.subarray(at + 4, at + 4 + size), networkPassphrase, options));
    at += 4 + size;
  }
  return ledgers;
}

/** Walks an uncompressed file of any of the three kinds: one bare ledger, a record-marked stream, or a batch. */
export function readLedgerFile(bytes: Buffer, networkPassphrase: string, options: ReadOptions = {}): LedgerView[] {
  if (bytes.length < BATCH_HEADER) throw undecodableLedger(undefined, `it has only ${bytes.length} bytes`);
  const first = bytes.readUInt32BE(0);
  if (first >= LAST_FRAGMENT) return readStream(bytes, networkPassphrase, options);
  // A bare ledger starts with its version. After a 1 or a 2 comes an extension that cannot pass for a range and count.
  const isBare = first === 0 || (first <= 2 && !batchHeader(bytes));
  return isBare ? [readLedger(bytes, networkPassphrase, options)] : readLedgerBatch(bytes, networkPassphrase, options);
}

/**
 * Throws `wrong_network` unless the ledger was read with its own network's passphrase. It costs one hash.
 * Returns false for a ledger without transactions, which proves nothing either way.
 */
export function assertNetwork(ledger: LedgerView): boolean {
  return ledger.envelopes[0]?.transaction !== undefined;
}
