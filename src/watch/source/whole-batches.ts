import type { LedgerSpan } from "../../chain/ledger/history.js";
import type { LedgerSlice } from "../../chain/ledger/views.js";
import type { SourceBatch } from "./batch.js";

/** A whole ledger is about 1 MB on mainnet. */
const LEDGERS_A_BATCH = 16;

/** Puts every ledger of a span into batches. If the reading fails, what was read before comes first. */
export async function* wholeBatches(
  ledgers: AsyncIterable<LedgerSlice>,
  span: LedgerSpan,
  signal?: AbortSignal,
): AsyncGenerator<SourceBatch, void> {
  let { from } = span;
  let slices: LedgerSlice[] = [];
  try {
    for await (const ledger of ledgers) {
      if (slices.push(ledger) < LEDGERS_A_BATCH && ledger.sequence < span.to) continue;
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
