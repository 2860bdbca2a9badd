import type { FinalFate, SignedAttempt } from "../../submit/submitter.js";
import type { Owner } from "../../workers/channels/channel-store.js";
import type { Log, WorkerTerms } from "./log.js";
import type { Trace } from "./trace.js";

export interface StoredLog extends Log {
  /** A daemon on this store writes it. Otherwise it is a copy of what another operator has published. */
  readonly isOwn: boolean;
  readonly trace: Trace;
  /** Set while the account's anchor is foreign, and the store may lack edits that took effect up to this ledger. */
  readonly unaccountedThrough?: number | undefined;
  /** Counts the saves. A log that has never been saved has 0. */
  readonly version: number;
}

/** The operators' logs. One whose owner a store does not know is given as empty. */
export interface LogStore {
  get(owner: Owner, passphrase: string): Promise<StoredLog>;
  /** Differs after every save of the log, and after every change that it should record. */
  stamp(owner: Owner): Promise<string>;
  /** The stored workers that a log should speak for. */
  workersOf(owner: Owner, log: StoredLog): Promise<WorkerTerms[]>;
  /** Gives the log with its new version, or undefined if another process has saved it since it was read. */
  save(owner: Owner, log: StoredLog): Promise<StoredLog | undefined>;
}

export interface Sending {
  /** The ledger as of which the account's anchor was read. If another has landed since, this one may be outdated. */
  readonly readAt: number;
  /** Days since 1970, by ledger time. */
  readonly day: number;
  /** The hash of the sender's own last envelope, if this one replaces it. */
  readonly outbids: string | undefined;
}

/** An anchor's transaction is journalled, and holds its source account, as a call's does. An operator has one at a time. */
export interface AnchorJournal {
  /** The envelopes of the anchor that is in flight. Empty if there is none. */
  inFlight(owner: Owner): Promise<SignedAttempt[]>;
  /** The first of these accounts that nothing is being sent from. */
  freeAccount(network: string, accounts: readonly string[]): Promise<string | undefined>;
  /** Claims the envelope's account and records it, or adds a higher bid. Only true permits the send. */
  record(owner: Owner, attempt: SignedAttempt, sending: Sending): Promise<boolean>;
  /** Frees the account. Does nothing if the journal has grown since `attempts` were read, or it was done before. */
  finish(owner: Owner, attempts: readonly SignedAttempt[], fate: FinalFate): Promise<void>;
}

/** Whether the account's anchor is one that the operator's own log cannot continue from. */
export function hasForeignAnchor({ trace, entries }: StoredLog): boolean {
  const foreign = trace.newer.at(-1);
  const restart = entries.findLast((entry) => entry.type === "restart");
  return foreign !== undefined && foreign.hash !== restart?.replaces;
}
