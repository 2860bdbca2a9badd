// A revision begins and ends at a ledger, and a schedule comes due at a time. If that ledger is lost, so is its close
// time, and it can only be bounded. Say that ledger 100 closed at 500 s and ledger 200 at 1,000 s, and that a worker
// ended at 150. At no less than 4.5 s a ledger, that was between 725 and 775 s. A window due at 720 s was surely owed,
// one due at 750 s perhaps, and one due at 780 s was not.

import type { LedgerStamp } from "../../chain/ledger/views.js";
import type { Revision } from "../definition/revision.js";
import { kindOf } from "./kinds.js";
import type { Past } from "./trigger-kind.js";

/** No run of lost ledgers is taken to have closed faster than this share of their average time. */
const FASTEST_SHARE = 0.9;
/** The network's target, in seconds. A much longer average means that it halted, and that may have been anywhere. */
const USUAL_PACE = 5;

export interface LostDueTime {
  readonly dueMs: number;
  /** Stands for the condition ledger, and lies in the revision's range. */
  readonly ledger: LedgerStamp;
  /** The revision was in force at that time, however the lost ledgers were spread. */
  readonly isSure: boolean;
}

/** The ledgers between two whose close times are known. */
export class LostLedgers {
  private readonly average: number;
  private readonly fastest: number;

  constructor(
    private readonly before: LedgerStamp,
    private readonly after: LedgerStamp,
  ) {
    this.average = (after.closeTime - before.closeTime) / (after.sequence - before.sequence);
    this.fastest = Math.min(this.average * FASTEST_SHARE, USUAL_PACE);
  }

  /** What a revision may have owed in them, or in the ledger after them. */
  dueTimes(revision: Revision, calls: Pick<Past, "lastCallTime">): LostDueTime[] {
    const { trigger, activeFrom, activeUntil = Infinity } = revision;
    const from = Math.max(activeFrom, this.before.sequence + 1);
    const to = Math.min(activeUntil, this.after.sequence);
    if (from > to) return [];
    const [start, end] = [this.closeOf(from - 1), this.closeOf(to)];
    const past = {
      through: { sequence: from - 1, closeTime: start.earliest },
      lastCallTime: () => calls.lastCallTime(),
    };
    const goesOn = to === this.after.sequence;
    const kind = kindOf(trigger);
    if ((kind.nextDue?.(trigger, past) ?? Infinity) <= start.earliest * 1000) {
      // It was due as soon as the revision began.
      const ledger = goesOn ? this.after : this.likely(from);
      return [{ dueMs: ledger.closeTime * 1000, ledger, isSure: true }];
    }
    return (kind.dueIn?.(trigger, { sequence: to, closeTime: end.latest }, past) ?? []).map((dueMs) => ({
      dueMs,
      ledger: goesOn ? this.after : this.likely(Math.min(Math.max(this.likelyLedgerAt(dueMs), from), to)),
      isSure: dueMs > start.latest * 1000 && dueMs <= end.earliest * 1000,
    }));
  }

  /** The first ledger at or after a time, had they closed evenly. */
  likelyLedgerAt(unixMs: number): number {
    return this.before.sequence + Math.ceil((unixMs / 1000 - this.before.closeTime) / this.average);
  }

  private likely(sequence: number): LedgerStamp {
    const { before } = this;
    return { sequence, closeTime: Math.ceil(before.closeTime + (sequence - before.sequence) * this.average) };
  }

  private closeOf(sequence: number): { earliest: number; latest: number } {
    const { before, after, fastest } = this;
    const known = [before, after].find((ledger) => ledger.sequence === sequence)?.closeTime;
    return {
      earliest: known ?? Math.floor(before.closeTime + (sequence - before.sequence) * fastest),
      latest: known ?? Math.ceil(after.closeTime - (after.sequence - sequence) * fastest),
    };
  }
}

/** Whether a revision has a fixed schedule with this due time. */
export function comesDueAt({ trigger }: Revision, dueMs: number): boolean {
  const past: Past = {
    through: { sequence: 0, closeTime: Math.ceil(dueMs / 1000) - 1 },
    lastCallTime: () => "awaited",
  };
  const ledger = { sequence: 1, closeTime: past.through.closeTime + 1 };
  return kindOf(trigger).dueIn?.(trigger, ledger, past).includes(dueMs) ?? false;
}
