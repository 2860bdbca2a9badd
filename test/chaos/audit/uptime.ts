import type { Window } from "./windows.js";

/** The ledgers in which a runner was up, as the harness that harms the runners saw it. */
export class Uptime {
  private readonly ledgers = new Map<number, { ms: number; except: string[] }>();

  /** `least` is how much of a window's time a runner must have been up for, to answer for that window. */
  constructor(private readonly least: { ledgers: number; ms: number }) {}

  /** A runner was up for the `ms` before this ledger closed, though not for the workers in `except`. */
  add(ledger: number, { ms = 0, except = [] }: { ms?: number; except?: string[] } = {}): void {
    this.ledgers.set(ledger, { ms, except });
  }

  /** Whether a runner was up for long enough to land the window's call no later than the ledger `last`. */
  suffices({ ledger: opened, edition }: Window, last: number): boolean {
    let [ledgers, ms] = [0, 0];
    for (let ledger = opened + 1; ledger <= last; ledger++) {
      const up = this.ledgers.get(ledger);
      if (!up || up.except.includes(edition.id)) continue;
      ledgers++;
      ms += up.ms;
    }
    return ledgers >= this.least.ledgers && ms >= this.least.ms;
  }
}
