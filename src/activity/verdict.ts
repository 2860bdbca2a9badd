import { hash } from "node:crypto";
import type { VerificationEvent, VerificationEventType } from "./events.js";

export interface LedgerRange {
  readonly startLedger: number;
  /** Exclusive. */
  readonly endLedger: number;
}

export type ActivitySource = "live" | "backfill";

export interface ActivityMetrics {
  readonly counts: Readonly<Record<VerificationEventType, number>>;
  readonly distinctCounterparties: number;
  readonly eventCount: number;
  readonly firstLedger: number | null;
  readonly lastLedger: number | null;
  readonly setAuthorizedFalse: number;
  readonly setAuthorizedTrue: number;
  /** What came in less what went out, fees included, in stroops. */
  readonly volumeByAsset: Readonly<Record<string, string>>;
}

/** What an address did in a window of ledgers. Plain JSON. */
export interface ActivityVerdict {
  readonly subject: string;
  readonly window: LedgerRange;
  readonly metrics: ActivityMetrics;
  /** SHA-256 of `{metrics, subject, window}` as JSON with sorted keys and no white space. */
  readonly fingerprint: string;
  readonly source: ActivitySource;
  /** Set when only these ledgers of the window were read. */
  readonly partial?: LedgerRange;
}

export function byFirst(a: readonly [string, unknown], b: readonly [string, unknown]): number {
  return a[0] < b[0] ? -1 : 1;
}

/** One subject's running totals, so that no event need be kept. The order of the events makes no difference. */
export class Tally {
  private readonly counts = {
    burn: 0,
    clawback: 0,
    fee: 0,
    mint: 0,
    payment_received: 0,
    payment_self: 0,
    payment_sent: 0,
    set_authorized: 0,
  };
  private readonly volumes = new Map<string, bigint>();
  private counterparties: Set<string> | undefined = undefined;
  private eventCount = 0;
  private authorizations = 0;
  private firstLedger: number | null = null;
  private lastLedger: number | null = null;

  add({ kind, ledger, counterparty, asset, amount, authorized, spent }: VerificationEvent): void {
    this.counts[kind]++;
    this.eventCount++;
    this.firstLedger = Math.min(this.firstLedger ?? ledger, ledger);
    this.lastLedger = Math.max(this.lastLedger ?? ledger, ledger);
    if (counterparty) (this.counterparties ??= new Set()).add(counterparty);
    if (kind === "set_authorized") {
      if (authorized) this.authorizations++;
    } else if (kind !== "payment_self") {
      this.move(asset, kind === "payment_received" || kind === "mint" ? amount : -amount);
    } else if (spent) {
      this.move(asset, amount);
      this.move(spent.asset, -spent.amount);
    }
  }

  verdict(subject: string, { startLedger, endLedger }: LedgerRange, source: ActivitySource): ActivityVerdict {
    const volumes = [...this.volumes].sort(byFirst).map(([asset, net]) => [asset, net.toString()] as const);
    // Every key is written in sorted order, which makes JSON.stringify canonical.
    const metrics: ActivityMetrics = {
      counts: this.counts,
      distinctCounterparties: this.counterparties?.size ?? 0,
      eventCount: this.eventCount,
      firstLedger: this.firstLedger,
      lastLedger: this.lastLedger,
      setAuthorizedFalse: this.counts.set_authorized - this.authorizations,
      setAuthorizedTrue: this.authorizations,
      volumeByAsset: Object.fromEntries(volumes),
    };
    const fingerprint = hash("sha256", JSON.stringify({ metrics, subject, window: { endLedger, startLedger } }));
    return { subject, window: { startLedger, endLedger }, metrics, fingerprint, source };
  }

  private move(asset: string, amount: bigint): void {
    if (amount !== 0n) this.volumes.set(asset, (this.volumes.get(asset) ?? 0n) + amount);
  }
}

/**
 * What `subject` did in `window`. Events of other addresses and of other ledgers are passed over.
 *
 * @example
 * const { metrics, fingerprint } = computeVerdict(address, { startLedger: 1000, endLedger: 2000 }, events);
 */
export function computeVerdict(
  subject: string,
  window: LedgerRange,
  events: Iterable<VerificationEvent>,
  { source = "backfill" }: { source?: ActivitySource } = {},
): ActivityVerdict {
  const tally = new Tally();
  for (const event of events) {
    const inWindow = event.ledger >= window.startLedger && event.ledger < window.endLedger;
    if (inWindow && event.subject === subject) tally.add(event);
  }
  return tally.verdict(subject, window, source);
}
