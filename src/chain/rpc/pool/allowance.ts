/** How many pages must succeed before a request may ask for more again. */
const PATIENCE = { afterTimeout: 1, afterRefusal: 100, growth: 4, most: 1_600 };

/**
 * How much one request may ask for. It shrinks when that proves too much, and grows back while pages succeed. A timeout
 * may have had nothing to do with size, so it grows back at once at first, and ever later while that keeps failing.
 */
export class Allowance {
  value: number;
  /** The size that failed last, until one as large succeeds. */
  private tooMuch = Number.POSITIVE_INFINITY;
  private pages = 0;
  private patience = PATIENCE.afterTimeout;
  private outage = false;

  constructor(
    readonly most: number,
    private readonly least = 1,
  ) {
    this.value = most;
  }

  /** It has grown back to a size that failed, and no request of that size has succeeded since. */
  get onTrial(): boolean {
    return this.value >= this.tooMuch;
  }

  /** A request for `asked` has failed. With `refused`, its size was surely the trouble. */
  shrink(asked: number, { by = 2, refused = false } = {}): void {
    if (this.onTrial) this.patience = Math.min(PATIENCE.growth * this.patience, PATIENCE.most);
    if (refused) this.patience = Math.max(this.patience, PATIENCE.afterRefusal);
    // Another request may have gone lower meanwhile.
    this.value = Math.max(this.least, Math.min(this.value, Math.floor(asked / by)));
    this.tooMuch = asked;
    this.pages = 0;
  }

  /** The least timed out as well, so size was not the trouble, and the next success brings back the most. */
  didNotHelp(): void {
    this.outage = true;
  }

  succeeded(asked: number): void {
    if (this.outage || asked >= this.tooMuch) {
      this.tooMuch = Number.POSITIVE_INFINITY;
      this.patience = PATIENCE.afterTimeout;
    }
    const more = this.outage ? this.most : Math.min(this.most, Math.max(1, 2 * this.value));
    if (more < this.tooMuch || ++this.pages >= this.patience) this.value = more;
    this.outage = false;
  }
}

/** What a pool's endpoints have been found to manage. */
export function newAllowances() {
  return {
    /** Items a page. */
    getEvents: new Allowance(2_000),
    getTransactions: new Allowance(200),
    getLedgers: new Allowance(200),
    /** Ledgers for one getEvents to scan. A node scans no more than the most in any case. */
    scan: new Allowance(10_000),
    /** 1 while a filter may have topics and no contract, and 0 while it may not. */
    topicsAlone: new Allowance(1, 0),
  };
}

export type Allowances = ReturnType<typeof newAllowances>;
