import type { ActivityVerdict, LedgerRange } from "./verdict.js";

/** Where activity verdicts are kept, by subject and window, so that writing one again changes nothing. */
export interface VerdictSink {
  upsert(verdict: ActivityVerdict): Promise<void>;
  /** Used instead of `upsert`, a window at a time, where a sink has it. */
  upsertMany?(verdicts: readonly ActivityVerdict[]): Promise<void>;
  get(subject: string, startLedger: number, endLedger: number): Promise<ActivityVerdict | null>;
  all(): Promise<ActivityVerdict[]>;
}

export interface BackfillCheckpoint {
  /** A hash of the network, the range, the subjects and the window size. A run with another key starts afresh. */
  readonly key: string;
  readonly range: LedgerRange;
  /** Every window through this ledger is in the sink. */
  readonly lastProcessedLedger: number;
  /** That ledger's hash, so that the chain is checked across a restart. */
  readonly hash?: string;
}

export interface CheckpointStore {
  /** A store that keeps only one checkpoint may ignore the key. */
  load(key: string): Promise<BackfillCheckpoint | null>;
  /** Must be atomic. */
  save(checkpoint: BackfillCheckpoint): Promise<void>;
  clear(): Promise<void>;
}

export function coverageOf({ partial, window }: ActivityVerdict): LedgerRange {
  return partial ?? window;
}

export function contains(outer: LedgerRange, inner: LedgerRange): boolean {
  return outer.startLedger <= inner.startLedger && outer.endLedger >= inner.endLedger;
}

function compareRanges(a: LedgerRange, b: LedgerRange): number {
  return a.startLedger - b.startLedger || a.endLedger - b.endLedger;
}

/**
 * Of one window's verdicts, oldest first, those to keep, by subject. A verdict is replaced by one that read all of
 * its ledgers, so a partial one never displaces a whole one, and two parts of a window are both kept.
 */
export function withoutReplaced(verdicts: readonly ActivityVerdict[]): ActivityVerdict[] {
  const bySubject = new Map<string, ActivityVerdict[]>();
  for (const verdict of verdicts) {
    const coverage = coverageOf(verdict);
    const others = bySubject.get(verdict.subject)?.filter((other) => !contains(coverage, coverageOf(other))) ?? [];
    if (!others.some((other) => contains(coverageOf(other), coverage))) others.push(verdict);
    bySubject.set(verdict.subject, others);
  }
  return [...bySubject.keys()]
    .sort()
    .flatMap((subject) => bySubject.get(subject)?.sort((a, b) => compareRanges(coverageOf(a), coverageOf(b))) ?? []);
}

export function windowName({ startLedger, endLedger }: LedgerRange): string {
  return [startLedger, endLedger].map((ledger) => String(ledger).padStart(10, "0")).join("-");
}

/** A sink that reads and writes a window at a time. */
export abstract class WindowSink implements VerdictSink {
  /** The window's verdicts, by subject. A sink may use `subjects` to read less. */
  abstract inWindow(window: LedgerRange, subjects?: readonly string[]): Promise<ActivityVerdict[]>;
  protected abstract write(window: LedgerRange, verdicts: readonly ActivityVerdict[]): Promise<void>;
  protected abstract windows(): Promise<LedgerRange[]>;

  upsert(verdict: ActivityVerdict): Promise<void> {
    return this.write(verdict.window, [verdict]);
  }

  async upsertMany(verdicts: readonly ActivityVerdict[]): Promise<void> {
    let start = 0;
    for (const [index, { window }] of verdicts.entries()) {
      const next = verdicts[index + 1];
      if (next && compareRanges(window, next.window) === 0) continue;
      await this.write(window, verdicts.slice(start, index + 1));
      start = index + 1;
    }
  }

  /** Of several partial verdicts, the one that starts first. */
  async get(subject: string, startLedger: number, endLedger: number): Promise<ActivityVerdict | null> {
    const verdicts = await this.inWindow({ startLedger, endLedger }, [subject]);
    return verdicts.find((verdict) => verdict.subject === subject) ?? null;
  }

  /** By window, then by subject. */
  async all(): Promise<ActivityVerdict[]> {
    const lists: ActivityVerdict[][] = [];
    for (const window of (await this.windows()).sort(compareRanges)) lists.push(await this.inWindow(window));
    return lists.flat();
  }
}
