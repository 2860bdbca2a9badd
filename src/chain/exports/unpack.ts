import { SiderealError } from "../../errors.js";
import { type Allocate, hasZstdChecksum, isZstd, loadZstd } from "../../zstd.js";
import type { LedgerSpan } from "../ledger/history.js";
import { readLedgerFile } from "../ledger/read-ledger.js";
import type { LedgerView } from "../ledger/views.js";
import { type ExportObject, MAX_OBJECT_BYTES } from "./source.js";

/** The ledgers in an object; at least one. An error names the file, and `wanted`, the ledger that it was opened for. */
export async function unpack(
  { name, bytes }: ExportObject,
  networkPassphrase: string,
  wanted?: number,
  allocate?: Allocate,
): Promise<LedgerView[]> {
  const zstd = isZstd(bytes) || /\.zstd?$/i.test(name) ? await loadZstd() : undefined;
  try {
    const xdr = zstd ? zstd.decompress(bytes, MAX_OBJECT_BYTES, allocate) : bytes;
    // A zstd checksum covers every byte, which the ledgers' own hashes do not.
    const checkHashes = !hasZstdChecksum(bytes);
    const ledgers = xdr.length === 0 ? [] : readLedgerFile(xdr, networkPassphrase, { checkHashes });
    if (ledgers.length === 0) throw new SiderealError("ledger_undecodable", "it holds no ledgers");
    return ledgers;
  } catch (cause) {
    if (!(cause instanceof SiderealError)) throw cause;
    const subject = wanted === undefined ? name : `ledger ${wanted} from ${name}`;
    throw new SiderealError("ledger_undecodable", `Cannot read ${subject}: ${cause.message}`, {
      hint: cause.hint,
      cause,
    });
  }
}

export function spanOf(ledgers: readonly LedgerView[]): LedgerSpan {
  return { from: ledgers[0]?.sequence ?? 0, to: ledgers.at(-1)?.sequence ?? 0 };
}
