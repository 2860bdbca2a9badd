import type { LedgerSpan } from "../ledger/history.js";
import type { LedgerSlice, LedgerView } from "../ledger/views.js";

/** All that was needed of the ledgers from `from` through `through`. One batch starts where the last one ended. */
export interface SourceBatch<Slice extends LedgerSlice = LedgerSlice> {
  readonly from: number;
  readonly through: number;
  /** In order. Ledgers that hold nothing of interest may be left out. */
  readonly slices: readonly Slice[];
  /** Set when the batch's ledgers could not be read at all. It then has no slices. */
  readonly gap?: LedgerSpan;
}

/** A whole ledger is about 1 MB on mainnet. */
const LEDGERS_A_BATCH = 16;

/** Puts every ledger of a span into batches. If the reading fails, what was read before comes first. */
export async function* wholeBatches(
  ledgers: AsyncIterable<LedgerView>,
  span: LedgerSpan,
  signal?: AbortSignal,
  size = LEDGERS_A_BATCH,
): AsyncGenerator<SourceBatch<LedgerView>, void> {
  let { from } = span;
  let slices: LedgerView[] = [];
  try {
    for await (const ledger of ledgers) {
      if (slices.push(ledger) < size && ledger.sequence < span.to) continue;
      yield { from, through: ledger.sequence, slices };
      from = ledger.sequence + 1;
      slices = [];
    }
  } catch (error) {
    const last = slices.at(-1);
    if (last && !signal?.aborted) yield { from, through: last.sequence, slices };
    throw error;
  }
}
