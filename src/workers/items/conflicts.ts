import type { StoredWindow } from "../worker-store.js";

/** How many calls go alone after a conflict. One that comes within as many calls of their end makes it ten times more. */
const FIRST_SPELL = 100;
const GROWTH = 10;

/**
 * Learns that a list's calls spoil each other, from one that failed on chain while another landed. Simulation cannot
 * tell: most calls that write the same entry, such as a token's balance, succeed side by side. A failure may have had
 * another cause, so the lesson lasts for a number of calls and not for ever.
 */
export class Conflicts {
  /** How many of each window's paid attempts have been looked into. */
  private readonly judged = new WeakMap<StoredWindow, number>();
  private lastCallLedger = 0;
  /** Counts the ledgers in which a call landed. */
  private calls = 0;
  private aloneUntil = -Infinity;
  private spell = FIRST_SPELL;

  constructor(private readonly operator: string) {}

  /** Whether the worker must make one call at a time. */
  get goesAlone(): boolean {
    return this.calls < this.aloneUntil;
  }

  /** `leads` are the owed windows whose items are still listed, as of the ledger `tip`. */
  observe(leads: readonly StoredWindow[], lastCallLedger: number, tip: number): void {
    if (lastCallLedger > this.lastCallLedger) this.calls++;
    this.lastCallLedger = lastCallLedger;
    for (const lead of leads) {
      const { paid = 0, at = Infinity, retryAt = 0 } = lead.tries[this.operator] ?? {};
      if (paid <= (this.judged.get(lead) ?? 0)) continue;
      const isSpoilt = lastCallLedger > at;
      // A failure can be recorded before its ledger has been read.
      if (isSpoilt || tip >= retryAt) this.judged.set(lead, paid);
      if (isSpoilt && !this.goesAlone) this.beginSpell();
    }
  }

  private beginSpell(): void {
    this.spell = this.calls < this.aloneUntil + FIRST_SPELL ? this.spell * GROWTH : FIRST_SPELL;
    this.aloneUntil = this.calls + this.spell;
  }
}
