// What close times say of whether ledgers belong to one chain. A test network keeps its passphrase through a reset.
import type { LedgerStamp } from "./ledger/views.js";

/** The two ends of what a node or an archive holds. */
export interface LedgerRange {
  readonly oldest: LedgerStamp;
  readonly latest: LedgerStamp;
}

/** How much slower than usual a network may have run between two ledgers, and for how long it may have stood still. */
const SLACK = { pace: 1.1, seconds: 3_600 };
const USUAL_PACE = 5;

/** Seconds a ledger. */
function paceOf({ oldest, latest }: LedgerRange): number {
  return latest.sequence > oldest.sequence
    ? (latest.closeTime - oldest.closeTime) / (latest.sequence - oldest.sequence)
    : 0;
}

/**
 * Whether a ledger closed too long before a later one to be of its chain. Ledger 1,000,000 closes about 58 days before
 * ledger 2,000,000 of its own chain, and at least 116 days before that of the next chain. The line is drawn halfway.
 *
 * @param ranges The slowest of them sets the pace.
 * @param standstill For how many seconds the network may have stood still between the two.
 */
export function closedTooEarly(
  earlier: LedgerStamp,
  later: LedgerStamp,
  ranges: readonly LedgerRange[],
  standstill = SLACK.seconds,
): boolean {
  const pace = Math.max(USUAL_PACE, ...ranges.map(paceOf));
  const expected = (later.sequence - earlier.sequence) * pace;
  const limit = Math.max(expected + (earlier.sequence / 2) * pace, expected * SLACK.pace + standstill);
  return later.closeTime - earlier.closeTime > limit;
}

/** A ledger has one close time, and close times never fall. Two ledgers may share one. */
function canBeOneChain(a: LedgerStamp, b: LedgerStamp): boolean {
  const seconds = b.closeTime - a.closeTime;
  return a.sequence === b.sequence ? seconds === 0 : seconds * (b.sequence - a.sequence) >= 0;
}

/** An end of each range, if there are two that no chain can both have. */
export function clashOf(a: LedgerRange, b: LedgerRange): [LedgerStamp, LedgerStamp] | undefined {
  for (const ofA of [a.latest, a.oldest]) {
    const ofB = [b.oldest, b.latest].find((stamp) => !canBeOneChain(ofA, stamp));
    if (ofB) return [ofA, ofB];
  }
  return undefined;
}
