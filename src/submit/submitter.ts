import type { HasCall } from "./call-definition.js";
import type { SubmitOutcome } from "./call-result.js";

/** A signed transaction as the journal keeps it: enough for any process to send it again or to learn its fate. */
export interface SignedAttempt {
  /** `restore` only brings archived entries back, and is not the call. The last two belong to no window. */
  purpose: "call" | "restore" | "anchor" | "keep-alive";
  sourceAccount: string;
  sequence: string;
  hash: string;
  innerHash: string;
  envelopeXdr: string;
  /** The signed envelope's fee, in stroops. */
  fee: number;
  signedAtLedger: number;
  /** Exclusive, as in the transaction's bounds. */
  maxLedger: number;
}

/** What became of the envelopes that were signed at one sequence number. */
export type Fate =
  | {
      kind: "landed";
      successful: boolean;
      /** Of the envelope that landed, which may be someone else's fee bump. */
      hash: string;
      ledger: number;
      fee: number;
      /** What it cost the operator after refunds. */
      feeCharged: number;
      /** Why it failed, such as `invokeHostFunctionTrapped`. */
      resultCode?: string;
      /** Such as `Error(Contract, #3)`, from a node that keeps diagnostic events. */
      hostError?: string;
    }
  /** It expired, or with `sequenceTaken`, another transaction used its sequence. */
  | { kind: "cannot-land"; sequenceTaken?: boolean }
  | { kind: "pending" }
  /** Its sequence is used up, and no history reaches back far enough to say by what. */
  | { kind: "unknown" };

export type Landed = Extract<Fate, { kind: "landed" }>;
export type FinalFate = Exclude<Fate, { kind: "pending" }>;

export interface SubmitOptions {
  /** The arguments as base64 ScVals, in place of `args`. */
  encodedArgs?: readonly string[];
  /** The operator's account or one of its channels. The caller keeps it to one transaction at a time. */
  sourceAccount?: string;
  /**
   * Stores each envelope before it is sent. On false or an error it is not sent. A caller that keeps a journal also
   * does the retrying: the call is then signed at one sequence only, after a restore if it needs one.
   */
  journal?: (attempt: SignedAttempt) => Promise<boolean>;
  /** A simulation or an account read from before this ledger is a lagging node's, and is not used. */
  minLedger?: number;
  /** Lowers the fee cap for this call, to what is left of a budget. */
  maxFeeStroops?: number;
  /**
   * How often this call has failed with `invokeHostFunctionResourceLimitExceeded`. Each time widens its margin of
   * instructions. The submitter counts those that it sees itself, so this is for a count that outlives the process.
   */
  shortfalls?: number;
  signal?: AbortSignal;
}

/** What the runner and the backstop need of a TxSubmitter. */
export interface Submitter {
  readonly operator: string;
  submit<TArgs>(worker: HasCall<TArgs>, args?: TArgs, options?: SubmitOptions): Promise<SubmitOutcome>;
  /** One look at the fate of envelopes that share a source and a sequence, and so exclude one another. Throws if no node answers. */
  resolve(attempts: readonly SignedAttempt[], signal?: AbortSignal): Promise<Fate>;
  /** Sends a journalled envelope again. That is always safe, and proves nothing. */
  resend(attempt: SignedAttempt, signal?: AbortSignal): Promise<void>;
}
