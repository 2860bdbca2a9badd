import type { Page, PageQuery } from "../../base/page.js";
import type { RevisionRange } from "../../workers/definition/revision.js";
import type { Excuse, ExcuseStore } from "../../workers/windows/excuses.js";
import type { MissBurst } from "./miss-burst.js";
import type { WindowCheckpoint } from "./verification.js";
import type { WindowStatus, WindowVerdict } from "./window-verdict.js";

export interface StoredVerdict extends WindowVerdict {
  readonly network: string;
  /** Known to this installation only, and no part of the verdict or its fingerprint. */
  readonly excused?: Excuse;
}

export interface StoredCheckpoint {
  readonly checkpoint: WindowCheckpoint;
  /** The revisions that it was worked out from. */
  readonly basis: readonly RevisionRange[];
  /** Counts the saves, from 1. */
  readonly version: number;
  readonly burst?: MissBurst;
}

export interface VerdictFilter {
  readonly network?: string;
  readonly workerId?: string;
  readonly operator?: string;
  readonly status?: WindowStatus;
}

export interface SaveOptions {
  /** First deletes the worker's verdicts of the windows that opened or were queued from this ledger on. */
  readonly discardFrom?: number;
  /** The only unsettled windows that have come, gone or changed since the stored version. Default: any may have. */
  readonly touched?: ReadonlySet<string>;
}

export interface VerdictStore extends ExcuseStore {
  checkpoints(network: string): Promise<StoredCheckpoint[]>;
  checkpoint(workerId: string): Promise<StoredCheckpoint | undefined>;
  /**
   * Stores a piece's verdicts with its checkpoint, all or nothing. False, with nothing written, unless the stored
   * version is one less than the new: another replica got there first.
   */
  save(
    network: string,
    next: StoredCheckpoint,
    verdicts: readonly WindowVerdict[],
    options?: SaveOptions,
  ): Promise<boolean>;
  /** Stores a verdict that no checkpoint leads to. False if it was there already. */
  add(network: string, verdict: WindowVerdict): Promise<boolean>;

  /** A worker's windows that opened or were queued before a ledger and were settled in it or later. */
  straddling(workerId: string, ledger: number): Promise<StoredVerdict[]>;
  list(query: VerdictFilter & PageQuery): Promise<Page<StoredVerdict>>;
}
