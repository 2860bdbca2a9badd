import { SiderealError } from "../../base/errors.js";
import { type Allocate, hasZstdChecksum, isZstd, loadZstd } from "../../base/zstd.js";
import type { LedgerSpan } from "../ledger/history.js";
import { ledgerWalker } from "../ledger/ledger.js";
import { BATCH_HEADER, readLedgerFile } from "../ledger/read-ledger.js";
import type { LedgerView } from "../ledger/views.js";
import { type ExportObject, MAX_OBJECT_BYTES } from "./source.js";

/** What could be read of an object: at least one ledger, or a failure, or the first ledgers of a batch and then one. */
export interface Unpacked {
  readonly ledgers: readonly LedgerView[];
  readonly failure?: SiderealError;
}

/** The ledgers in an object. A failure names the file, and the ledger from `wanted` on that could not be read. */
export async function unpack(
  { name, bytes }: ExportObject,
  networkPassphrase: string,
  wanted?: number,
  allocate?: Allocate,
): Promise<Unpacked> {
  const zstd = isZstd(bytes) || /\.zstd?$/i.test(name) ? await loadZstd() : undefined;
  // A zstd checksum covers every byte, which the ledgers' own hashes do not.
  const checkHashes = !hasZstdChecksum(bytes);
  let xdr: Buffer | undefined;
  try {
    xdr = zstd ? zstd.decompress(bytes, MAX_OBJECT_BYTES, allocate) : bytes;
    const ledgers = xdr.length === 0 ? [] : readLedgerFile(xdr, networkPassphrase, { checkHashes });
    if (ledgers.length === 0) throw new SiderealError("ledger_undecodable", "it holds no ledgers");
    return { ledgers };
  } catch (cause) {
    if (!(cause instanceof SiderealError) || cause.code === "wasm_unavailable") throw cause;
    const ledgers = xdr ? beforeUnreadable(xdr, networkPassphrase, checkHashes) : [];
    const sequence = wanted && Math.max(wanted, spanOf(ledgers).to + 1);
    const subject = sequence === undefined ? name : `ledger ${sequence} from ${name}`;
    const message = `Cannot read ${subject}: ${cause.message}`;
    return { ledgers, failure: new SiderealError("ledger_undecodable", message, { hint: cause.hint, cause }) };
  }
}

/** The ledgers of a batch before one that cannot be walked, as where a new protocol begins. None for any other fault. */
function beforeUnreadable(batch: Buffer, networkPassphrase: string, checkHashes: boolean): LedgerView[] {
  const ledgers: LedgerView[] = [];
  const count = batch.length > BATCH_HEADER ? batch.readUInt32BE(8) : 0;
  const walkLedger = ledgerWalker(batch, networkPassphrase, checkHashes);
  try {
    for (let at = BATCH_HEADER; ledgers.length < count; ) {
      const { ledger, end } = walkLedger(at);
      if (ledgers.length > 0 && ledger.sequence !== spanOf(ledgers).to + 1) break;
      ledgers.push(ledger);
      at = end;
    }
    return [];
  } catch (error) {
    if (error instanceof SiderealError) return ledgers;
    throw error;
  }
}

export function spanOf(ledgers: readonly LedgerView[]): LedgerSpan {
  return { from: ledgers[0]?.sequence ?? 0, to: ledgers.at(-1)?.sequence ?? 0 };
}
