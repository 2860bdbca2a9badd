import type { Faults } from "../../src/sandbox/rpc/faults.js";

/** Decides what goes wrong, and counts it. It is asked at every step, so its generator is a cheap one. */
export class Mishaps {
  readonly counts = {
    crashes: 0,
    freezes: 0,
    storeErrors: 0,
    lostAnswers: 0,
    dropped: 0,
    lagging: 0,
    outages: 0,
    pauses: 0,
    slowSignatures: 0,
    failedSignatures: 0,
    wrongSignatures: 0,
    struckWhileSigning: 0,
  };
  active = false;
  /** What has not happened yet happens at its next chance, so that no run owes its coverage to luck. */
  insists = false;

  constructor(private state: number) {}

  below(limit: number): number {
    return Math.floor(this.next() * limit);
  }

  chance(odds: number): boolean {
    return this.active && this.next() < odds;
  }

  befalls(kind: keyof Mishaps["counts"], odds: number): boolean {
    const befalls = this.chance(odds) || this.isOverdue(kind);
    if (befalls) this.counts[kind]++;
    return befalls;
  }

  isOverdue(kind: keyof Mishaps["counts"]): boolean {
    return this.active && this.insists && this.counts[kind] === 0;
  }

  ofNode(method: string): Faults | undefined {
    const isSend = method === "sendTransaction";
    if (isSend && this.befalls("dropped", 0.08)) return { dropTransactions: true };
    if (this.befalls("lostAnswers", isSend ? 0.1 : 0.005)) return { loseAnswer: true };
    return this.befalls("lagging", 0.01) ? { lag: 1 + this.below(6) } : undefined;
  }

  private next(): number {
    this.state = (Math.imul(this.state, 1_664_525) + 1_013_904_223) >>> 0;
    return this.state / 2 ** 32;
  }
}
