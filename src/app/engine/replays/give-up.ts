import type { LedgerSpan } from "../../../chain/ledger/history.js";
import type { Database } from "../../../store/database/database.js";
import { type Replay, ReplayStore } from "../../../store/watch/replay-store.js";
import { sourceStore } from "../../../store/watch/source-store.js";

export const isLookBack = ({ toLedger }: Replay) => toLedger === undefined;

/** The first ledger that a look-back owes whatever its start, since the source has held its matches back. */
export function owedFrom({ nextLedger, heldFrom = 0 }: Replay, cursor: number): number {
  return Math.min(Math.max(nextLedger, heldFrom), cursor + 1);
}

/**
 * Gives up a replay, and says which ledgers that leaves unread. A look-back only moves on, to what it has held back, so
 * no new alert is lost with the old ones. If it is among those already, it moves on to the source.
 */
export async function giveUp(database: Database, id: number): Promise<(Replay & { skipped?: LedgerSpan }) | undefined> {
  const store = new ReplayStore(database);
  for (;;) {
    const replay = await store.get(id);
    if (replay?.state !== "running") return replay;
    const { nextLedger: from, toLedger, heldFrom = 0 } = replay;
    const cursor = (await sourceStore(database).get(replay.network))?.cursor ?? 0;
    const nextLedger = from < heldFrom ? owedFrom(replay, cursor) : cursor + 1;
    const moved = await store.move(replay, toLedger === undefined ? { nextLedger } : { state: "cancelled" });
    const to = toLedger ?? nextLedger - 1;
    if (moved) return { ...moved, skipped: from <= to ? { from, to } : undefined };
  }
}
