import type { LedgerStamp } from "../../ledger/views.js";

/** One answer may move the tip by one ledger and by this much ledger time. */
const STEP_SECONDS = 60;
/** The ledgers by which it may move after a pause in the polls. */
const PAUSE_LEDGERS = 12;
/** An answer whose tip is further than this above the known one is not used until others bear it out. */
const LEAP_LEDGERS = 20;
/** No chain is this fast. Mainnet is tens of millions of ledgers above testnet, with the same close times. */
const FASTEST = { ledgersPerSecond: 100, slack: 100 };

/** Whether a tip is further below a ledger than a lagging node would be. */
export function isFarBelow(tip: number, ledger: number): boolean {
  return ledger - tip > Math.min(1_000, Math.max(20, ledger / 2));
}

const byAge = (a: LedgerStamp, b: LedgerStamp) => a.sequence - b.sequence || a.closeTime - b.closeTime;

function isWithinAStep(tip: LedgerStamp, known: LedgerStamp, ledgers: number): boolean {
  const isTooNew = tip.sequence > known.sequence + ledgers || tip.closeTime > known.closeTime + STEP_SECONDS;
  return !isTooNew && !isFarBelow(tip.sequence, known.sequence);
}

/**
 * How far the chain is known to reach. Behind a balancer, one answer can come from a node of another network, and a
 * cursor that was stored on its word would wait for ever. So no single answer is believed beyond the next
 * ledger, or the few that a pause in the polls accounts for.
 */
export class TipEvidence {
  private confirmed: LedgerStamp | undefined;
  /** A tip that only one answer has named: the second failed, or came from a node that lags. */
  private unconfirmed: LedgerStamp | undefined;

  /** @param onSurprise Called before a tip that does not follow from the known one is asked for again. */
  constructor(private readonly onSurprise: () => void) {}

  /** Whether an answer that names this tip may be from another chain. */
  isLeap(sequence: number): boolean {
    return this.confirmed !== undefined && sequence > this.confirmed.sequence + LEAP_LEDGERS;
  }

  /** Takes the second answer about a leap, unless the chain cannot have grown that much in the time between. */
  confirmLeap(leap: number, second: LedgerStamp): void {
    const { confirmed } = this;
    if (!confirmed || isFarBelow(leap, second.sequence)) return;
    const seconds = second.closeTime - confirmed.closeTime;
    if (second.sequence - confirmed.sequence <= FASTEST.slack + seconds * FASTEST.ledgersPerSecond) this.raise(second);
  }

  /** Asks once if the answer is what earlier ones lead us to expect, and otherwise until two agree. */
  async confirm<T>(ask: () => Promise<T>, tipOf: (answer: T) => LedgerStamp, { afterPause = false } = {}): Promise<T> {
    const first = await ask();
    const isExpected = this.isExpected(tipOf(first), afterPause ? PAUSE_LEDGERS : 1);
    const answer = isExpected ? first : await this.secondOpinion(first, ask, tipOf);
    this.raise(tipOf(answer));
    return answer;
  }

  private async secondOpinion<T>(first: T, ask: () => Promise<T>, tipOf: (answer: T) => LedgerStamp): Promise<T> {
    const inOrder = (answers: T[]) => answers.sort((a, b) => byAge(tipOf(a), tipOf(b)));
    this.unconfirmed = tipOf(first);
    if (this.confirmed) this.onSurprise();
    const [lower = first, higher = first] = inOrder([first, await ask()]);
    if (isFarBelow(tipOf(lower).sequence, tipOf(higher).sequence)) {
      const [, middle = lower] = inOrder([lower, higher, await ask()]);
      this.unconfirmed = undefined;
      return middle;
    }
    this.unconfirmed = tipOf(higher);
    return tipOf(lower).closeTime > tipOf(higher).closeTime ? higher : lower;
  }

  private isExpected(tip: LedgerStamp, ledgers: number): boolean {
    return [this.confirmed, this.unconfirmed].some((known) => known && isWithinAStep(tip, known, ledgers));
  }

  private raise(tip: LedgerStamp): void {
    if (!this.confirmed || tip.sequence > this.confirmed.sequence) this.confirmed = tip;
  }
}
