import type { Clock } from "../../../base/clock.js";
import type { Database } from "../../../store/database/database.js";
import { OperatorLeaseStore } from "../../../store/workers/operator-lease-store.js";
import { newHolderId } from "../../../watch/source/holder.js";

/** A lease lasts through two renewals that fail. */
const RENEWALS_A_LEASE = 3;

/** How often a daemon says that it is running, and for how long that holds. */
export function leaseTimes(leaseMs: number): { everyMs: number; lengthMs: number } {
  // Renewals are tried once a second, so a shorter lease would lapse between them.
  const everyMs = Math.max(leaseMs, 1_000);
  return { everyMs, lengthMs: everyMs * RENEWALS_A_LEASE };
}

/** Tells daemons with other keys that this one is running, so that they leave its workers alone. */
export class OperatorLease {
  readonly operators: readonly string[];
  private readonly holder = newHolderId();
  private readonly store: OperatorLeaseStore;
  private renewedAt: number | undefined;
  private renewing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly context: { database: Database; clock: Clock; leaseMs: number; signal: AbortSignal },
    private readonly signers: ReadonlyMap<string, { publicKey: string }>,
  ) {
    this.operators = [...new Set([...signers.values()].map(({ publicKey }) => publicKey))];
    this.store = new OperatorLeaseStore(context.database);
  }

  /** Writes only when it is time to. */
  async renew(): Promise<void> {
    const { clock, leaseMs, signal } = this.context;
    const { everyMs, lengthMs } = leaseTimes(leaseMs);
    const now = clock.now();
    if (signal.aborted || now - (this.renewedAt ?? -Infinity) < everyMs) return;
    this.renewing = Promise.all(
      [...this.signers].map(([network, { publicKey }]) => this.store.renew(this.holder, publicKey, lengthMs, network)),
    );
    await this.renewing;
    this.renewedAt = now;
  }

  /** Call it once the signal has aborted. */
  async release(): Promise<void> {
    await this.renewing;
    if (this.operators.length > 0) await this.store.release(this.holder);
  }
}
