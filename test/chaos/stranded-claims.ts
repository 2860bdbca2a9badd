import type { World } from "./cast/world.js";

/** The claims that were live when a replica was killed or frozen. The store does not say which of them were its own. */
export class StrandedClaims {
  private claims: { seq: number; workerId: string; leaseEnd: number }[] = [];

  constructor(private readonly rows: World["rows"]) {}

  async note(leaseMs: number): Promise<void> {
    const leaseEnd = Date.now() + leaseMs;
    const live = await this.rows("select seq, worker_id from claims");
    this.claims.push(...live.map(({ seq, worker_id: workerId }) => ({ seq, workerId, leaseEnd })));
  }

  async forgetEnded(): Promise<void> {
    const known = new Set(this.claims);
    if (known.size === 0) return;
    const live = new Set((await this.rows("select seq from claims")).map(({ seq }) => seq));
    this.claims = this.claims.filter((claim) => !known.has(claim) || live.has(claim.seq));
  }

  /** Those that cannot be fired yet. A claim that outlives its lease excuses nothing. */
  workers(): string[] {
    return this.claims.filter(({ leaseEnd }) => Date.now() < leaseEnd).map(({ workerId }) => workerId);
  }
}
