import type { LedgerStamp } from "../../ledger/views.js";

/** A ledger that comes while the polls are running is seen within this time. */
const STEP_MS = { least: 10, unknown: 25, most: 240 };
/** Polls begin this many steps before a ledger is expected, which makes about six and a half for each ledger. */
const STEPS_AHEAD = 5;
const SAMPLES = 9;
/** Once a ledger is this late the network or the node has stalled, and polls slow down. */
const STALL_MS = 15_000;
const STALLED_STEP_MS = 1_000;
const STOPPED_MS = 60_000;

/** Learns how far apart ledgers appear on the wall clock, and says when to ask for the next one. */
export class PollSchedule {
  private samples: number[] = [];
  private tip: LedgerStamp | undefined;
  private chainIntervalMs = 0;
  private polledAt = Number.NEGATIVE_INFINITY;
  private seenAt = 0;
  /** Whether `seenAt` is close to when the tip appeared. It is not after a time in which nobody polled. */
  private timed = false;
  private firstPoll = true;
  private firstPollHits = 0;

  /** The mean time between recent ledgers, in which jitter cancels out. Stalls and bursts are left out. */
  get intervalMs(): number | undefined {
    const median = this.samples.toSorted((a, b) => a - b)[(this.samples.length - 1) >> 1];
    if (median === undefined) return undefined;
    const usual = this.samples.filter((ms) => Math.abs(ms - median) <= median / 2);
    return usual.reduce((sum, ms) => sum + ms, 0) / usual.length;
  }

  /** Whether a chain whose ledgers came as often as their close times say has shown none for a minute. */
  hasStoppedAt({ sequence }: LedgerStamp): boolean {
    if (sequence > (this.tip?.sequence ?? 0)) return false;
    const interval = this.intervalMs;
    const keptRealTime = interval !== undefined && Math.abs(this.chainIntervalMs - interval) < interval / 2;
    return keptRealTime && this.polledAt - this.seenAt > interval + STOPPED_MS;
  }

  nextPollAt(): number {
    const interval = this.intervalMs;
    const waited = this.polledAt - this.seenAt;
    if (!this.tip) return this.polledAt + STEP_MS.most;
    if (waited > (interval ?? 0) + STALL_MS) return this.polledAt + STALLED_STEP_MS;
    const step = interval === undefined ? STEP_MS.unknown : Math.max(STEP_MS.least, interval / (STEPS_AHEAD + 1));
    const overdue = waited - (interval ?? 0);
    const next = this.polledAt + Math.min(STEP_MS.most, Math.max(step, overdue));
    if (interval === undefined || !this.timed || !this.isSteady(interval)) return next;
    return Math.max(next, this.seenAt + interval - STEPS_AHEAD * Math.min(step, STEP_MS.most));
  }

  /** Notes a poll that was sent at `at`, with its answer unless it failed. */
  record(at: number, tip?: LedgerStamp): void {
    const onTime = at - this.nextPollAt() <= STEP_MS.most;
    const { tip: previous, firstPoll } = this;
    this.polledAt = at;
    this.firstPoll = false;
    if (!tip || (previous && tip.sequence <= previous.sequence)) return;
    if (previous) {
      const ledgers = tip.sequence - previous.sequence;
      this.chainIntervalMs = ((tip.closeTime - previous.closeTime) * 1000) / ledgers;
      this.firstPollHits = firstPoll ? this.firstPollHits + 1 : 0;
      // Ledgers that are already there when the polls begin mean that the interval has shrunk.
      if (onTime && this.timed && (ledgers > 1 || this.firstPollHits > 2)) this.samples = [];
      if (onTime && this.timed) this.samples = [...this.samples.slice(1 - SAMPLES), (at - this.seenAt) / ledgers];
    }
    this.timed = previous !== undefined && onTime;
    this.tip = tip;
    this.seenAt = at;
    this.firstPoll = true;
  }

  /** A local node may close ledgers on demand, and then no pause in the polls is safe. */
  private isSteady(interval: number): boolean {
    const near = (ms: number) => Math.abs(ms - interval) < interval / 3;
    return near(this.chainIntervalMs) || this.samples.filter(near).length >= Math.max(3, this.samples.length * 0.6);
  }
}
