import type { LedgerStamp } from "../../ledger/views.js";

/** There is nothing to do before the tip reaches this ledger or this close time, in Unix milliseconds. */
export interface Wake {
  readonly ledger: number;
  readonly timeMs: number;
}

export const NOW: Wake = { ledger: 0, timeMs: 0 };
export const NEVER: Wake = { ledger: Infinity, timeMs: Infinity };

/** The longest pause between two polls. It is below the ten ledgers from which a source counts as behind. */
const PAUSE = { ms: 30_000, ledgers: 8 };
/** No pause begins this close to a wake, so that every ledger is seen again, and timed, well before it. */
const LEAD = { ms: 75_000, ledgers: 20 };
/** A chain keeps time once the age of its tip has stayed within `driftMs` for `forMs`. */
const STEADY = { driftMs: 20_000, forMs: 60_000 };

/**
 * Says when the tip may be polled rarely: while nobody needs a ledger soon, and close times follow the wall clock, so
 * that a due time can be seen coming. A failed poll, a tip that stands still and a leap in time all end that.
 */
export class Doze {
  private steady: { readonly at: number; readonly tip: LedgerStamp } | undefined;
  private last: { readonly at: number; readonly tip: LedgerStamp } | undefined;

  /** Notes a poll that was sent at `at`, with its answer unless it failed. */
  record(at: number, tip?: LedgerStamp): void {
    const { steady } = this;
    this.last = tip && { at, tip };
    const drift = steady && tip ? at - steady.at - (tip.closeTime - steady.tip.closeTime) * 1000 : Infinity;
    if (Math.abs(drift) > STEADY.driftMs) this.steady = this.last;
  }

  /** The time before which no poll is needed by those who have these wakes. Undefined if there is none. */
  until(wakes: Iterable<Wake>): number | undefined {
    const { steady, last } = this;
    if (!steady || !last || last.at - steady.at < STEADY.forMs) return undefined;
    const { sequence, closeTime } = last.tip;
    for (const { ledger, timeMs } of wakes) {
      if (ledger <= sequence + LEAD.ledgers || timeMs <= closeTime * 1000 + LEAD.ms) return undefined;
    }
    const ledgerMs = (last.at - steady.at) / (sequence - steady.tip.sequence);
    return last.at + Math.min(PAUSE.ms, PAUSE.ledgers * ledgerMs);
  }
}
