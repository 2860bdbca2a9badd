import type { Memo, TxStatus } from "../../chain/ledger/views.js";
import type { Args, Value } from "../../chain/xdr/value.js";

/** Why a transaction or a call failed. */
export interface TxError {
  /**
   * `contract` for a contract's own error, a part of the host such as `auth` or `storage`, the type of the operation
   * that failed, such as `payment`, or `operation` or `transaction` for the codes that all of those share.
   */
  readonly type: string;
  /** Its number within that type. */
  readonly code: number;
  /** Null for a contract's own error if no spec names it. */
  readonly name: string | null;
  /** The contract that raised it, or in which the host did. */
  readonly contract: string | null;
}

/** The record that every kind reports. */
export interface OccurrenceOf<Kind extends string = string> {
  readonly id: string;
  readonly kind: Kind;
  readonly name: string;
  /** The spec entry that typed it; null if raw. */
  readonly schema: string | null;
  readonly address: string;
  readonly args: Args;
  /** What a successful call returned. */
  readonly result?: Value;
  /** Of a nested call: the contract that made it, or the account if the call is part of that account's deployment. */
  readonly caller?: string;
  /** Of a nested call: 1 if the operation's own call made it, 2 if such a call did, and so on. */
  readonly depth?: number;
  /** @internal Why `args` is empty, in a match for a subscription with `includeUnreadable`. */
  readonly unreadable?: string;
  /** The ledger's sequence, and its close time in Unix seconds. */
  readonly block: { readonly number: number; readonly timestamp: number };
  /** Fee events have no status. Calls and operations have the other members too, and `error` if they failed. */
  readonly tx: {
    readonly hash: string;
    readonly status?: TxStatus;
    readonly source?: string;
    readonly feeSource?: string;
    readonly memo?: Memo;
    readonly error?: TxError;
  };
}

export interface MatchOf<Kind extends string = string> {
  readonly subscriptionId: string;
  readonly occurrence: OccurrenceOf<Kind>;
}
