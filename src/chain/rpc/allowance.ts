import type { SorobanRpcClient } from "./client.js";

const PAGES_BEFORE_GROWING = { first: 100, most: 1_600 };

/** How much one request may ask for. It shrinks when that proves too much, and grows back while pages succeed. */
export class Allowance {
  value: number;
  private pages = 0;
  private patience = PAGES_BEFORE_GROWING.first;
  private justGrown = false;
  private outage = false;

  constructor(
    readonly most: number,
    private readonly least = 1,
  ) {
    this.value = most;
  }

  /** Goes to `value`, unless another request has gone lower meanwhile. */
  shrinkTo(value: number): void {
    if (this.justGrown) this.patience = Math.min(2 * this.patience, PAGES_BEFORE_GROWING.most);
    this.value = Math.max(this.least, Math.min(this.value, Math.floor(value)));
    this.pages = 0;
    this.justGrown = false;
  }

  /** The least timed out as well, so size was not the trouble, and the next success brings back the most. */
  didNotHelp(): void {
    this.outage = true;
  }

  succeeded(): void {
    const before = this.value;
    if (this.outage) this.value = this.most;
    else if (++this.pages % this.patience === 0) this.value = Math.min(this.most, Math.max(1, 2 * this.value));
    this.justGrown = this.value > before;
    this.outage = false;
  }
}

function newAllowances() {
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

const learnt = new WeakMap<SorobanRpcClient, Allowances>();

/** What this client's endpoints have been found to manage. */
export function allowancesOf(client: SorobanRpcClient): Allowances {
  const allowances = learnt.get(client) ?? newAllowances();
  learnt.set(client, allowances);
  return allowances;
}
