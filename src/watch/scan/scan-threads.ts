import { basename } from "node:path";
import { Piscina } from "piscina";
import { InputError, SiderealError } from "../../base/errors.js";
import { readAhead } from "../../base/read-ahead.js";
import { batchSpan } from "../../chain/exports/buckets/layout.js";
import { assertFollows } from "../../chain/exports/export-reader.js";
import type { ExportSource } from "../../chain/exports/source.js";
import { alignedPieces, type LedgerSpan } from "../../chain/ledger/history.js";
import type { Findings } from "./scan-selection.js";
import type { PieceResult, ThreadSetup } from "./scan-worker.js";

/** Long enough to hide the cost of starting one, and short enough that its output is some tens of megabytes at most. */
const PIECE_LEDGERS = 16;

/** How many ledgers an export keeps in one file, going by the name of the first. */
export async function batchSizeOf(source: ExportSource, [span]: readonly LedgerSpan[], signal?: AbortSignal) {
  for await (const { name } of span ? source.objects({ from: span.from, to: span.from }, signal) : []) {
    const batch = batchSpan(basename(name));
    if (batch) return batch.to - batch.from + 1;
  }
  return 1;
}

/** Pieces end where an export's batches do, so that no batch is decompressed twice. */
export function* piecesOf(spans: readonly LedgerSpan[], ledgersPerBatch: number): Generator<LedgerSpan> {
  const size = Math.ceil(PIECE_LEDGERS / ledgersPerBatch) * ledgersPerBatch;
  for (const span of spans) yield* alignedPieces(span, size);
}

/** Scans the pieces on several threads, with the order and the errors of one. It keeps only a few ahead of its reader. */
export async function* scanOnThreads(
  setup: ThreadSetup,
  pieces: Iterator<LedgerSpan>,
  { threads, exportName, signal }: { threads: number; exportName: string; signal?: AbortSignal },
): AsyncGenerator<Findings> {
  const pool = new Piscina<LedgerSpan, PieceResult>({
    filename: new URL("./scan-worker.js", import.meta.url).href,
    minThreads: threads,
    maxThreads: threads,
    workerData: setup,
  });
  let previous: PieceResult["last"];
  try {
    const results = readAhead(pieces, (piece) => pool.run(piece), threads * 2, signal);
    for await (const { findings, first, last, error } of results) {
      if (previous && first?.sequence === previous.sequence + 1) assertFollows(previous, first, exportName);
      previous = last;
      yield findings;
      if (error) throw new (error.isInput ? InputError : SiderealError)(error.code, error.message, error);
    }
  } finally {
    await pool.destroy();
  }
}
