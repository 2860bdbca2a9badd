import type { FinalFate, SignedAttempt } from "../../submit/submitter.js";
import type { Owner } from "../channels/channel-store.js";

export interface ChoreSending {
  /** The ledger as of which the need was read. If another of its kind has landed since, this one may be needless. */
  readonly readAt: number;
  /** Days since 1970, by ledger time. */
  readonly day: number;
  /** The hash of the sender's own last envelope, if this one replaces it. */
  readonly outbids: string | undefined;
  /** The contract that it is for, and the most that may be spent on that in a day. */
  readonly budget?: { readonly contractId: string; readonly stroops: number };
}

/**
 * A chore is a transaction that belongs to no window, such as an anchor or an extension. It is journalled, and holds its
 * source account, as a call does. An operator has one of each kind at a time.
 */
export interface ChoreJournal {
  /** The envelopes of the one that is in flight. Empty if there is none. */
  inFlight(owner: Owner): Promise<SignedAttempt[]>;
  /** The first of these accounts that nothing is being sent from. */
  freeAccount(network: string, accounts: readonly string[]): Promise<string | undefined>;
  /** Claims the envelope's account and records it, or adds a higher bid. Only true permits the send. */
  record(owner: Owner, attempt: SignedAttempt, sending: ChoreSending): Promise<boolean>;
  /** Frees the account. Does nothing if the journal has grown since `attempts` were read, or it was done before. */
  finish(owner: Owner, attempts: readonly SignedAttempt[], fate: FinalFate): Promise<void>;
}

export interface KeepAliveStore extends ChoreJournal {
  /** The stroops that have been paid, or may yet be paid, for a contract on one day. */
  spent(owner: Owner, contractId: string, day: number): Promise<number>;
  /** The stroops that the operator's transactions in flight may yet cost, calls included. */
  committed(owner: Owner): Promise<number>;
  /** The life that a contract is known to give itself, in ledgers. */
  ownLife(network: string, contractId: string): Promise<number | undefined>;
  saveOwnLife(network: string, contractId: string, ledgers: number): Promise<void>;
}
