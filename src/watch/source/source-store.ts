import type { Page, PageQuery } from "../../base/page.js";
import type { LedgerRange } from "../../chain/close-times.js";
import type { SourceBatch } from "../../chain/feed/batch.js";

/** The right to move one network's cursor. Each new holder gets a higher fence, which voids the leases before. */
export interface SourceLease {
  readonly network: string;
  readonly holder: string;
  readonly fence: number;
}

export interface SourceProblem {
  /** `halted` will not mend by waiting. */
  readonly severity: "degraded" | "halted";
  readonly code: string;
  readonly message: string;
}

/** What the holder tells the other replicas. */
export interface SourceReport {
  readonly tip?: number;
  readonly problem?: SourceProblem;
  /** Whether it leaves ledgers unread for a while, because nothing needs them. */
  readonly isDozing?: boolean;
  /** Two ledgers whose close times tell this chain from the next one under its passphrase. Mainnet has none. */
  readonly landmarks?: LedgerRange;
}

export interface SourceRecord extends SourceReport {
  readonly network: string;
  readonly passphrase: string;
  /** The last ledger that is done. */
  readonly cursor: number;
  readonly paused: boolean;
  /** Counts pauses, resumes and skips, so that the holder notices them however quickly they follow one another. */
  readonly commands: number;
  /** Absent when no lease is running. */
  readonly lease?: SourceLease;
  readonly gaps: number;
  /** Counts the times that a replica has asked the holder not to doze. */
  readonly rousings: number;
}

export interface GapRecord {
  readonly network: string;
  readonly from: number;
  readonly to: number;
  /** `history`: the nodes had dropped these ledgers. `skip`: an operator passed over them. */
  readonly reason: "history" | "skip";
  /** Unix milliseconds. */
  readonly at: number;
}

export interface SourceStore {
  get(network: string): Promise<SourceRecord | undefined>;
  /** Does nothing if another replica got there first. */
  create(
    network: string,
    start: { passphrase: string; cursor: number; tip: number; landmarks?: LedgerRange },
  ): Promise<void>;
  /** Takes the lease if it is free, over, or held by `replacing`. */
  acquire(network: string, holder: string, leaseMs: number, replacing?: string): Promise<SourceLease | undefined>;
  /** False once another replica has taken over. */
  renew(lease: SourceLease, leaseMs: number, report: SourceReport): Promise<boolean>;
  release(lease: SourceLease, landmarks?: LedgerRange): Promise<void>;
  /** Keeps whoever holds the source from dozing for a while. */
  rouse(network: string): Promise<void>;
  /**
   * Moves the cursor to `through` and stores the gap, if any. Throws `source_fenced` if the lease has passed on, the
   * source is paused or the batch does not start right after the cursor.
   */
  advance(lease: SourceLease, batch: Pick<SourceBatch, "from" | "through" | "gap">): Promise<void>;
  setPaused(network: string, paused: boolean): Promise<void>;
  /** Makes `to` the next ledger to be read, and stores the gap. Throws `source_not_paused` or `invalid_skip`. */
  skip(network: string, to: number): Promise<GapRecord>;
  gaps(query: PageQuery & { readonly network?: string }): Promise<Page<GapRecord>>;
}
