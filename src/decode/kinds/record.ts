import type { Memo, TxStatus } from "../../chain/ledger/views.js";
import type { Args } from "../../chain/xdr/value.js";

/** The record that every kind reports. */
export interface OccurrenceOf<Kind extends string = string> {
  readonly id: string;
  readonly kind: Kind;
  readonly name: string;
  /** The spec entry that typed it; null if raw. */
  readonly schema: string | null;
  readonly address: string;
  readonly args: Args;
  /** @internal Why `args` is empty, in a match for a subscription with `includeUnreadable`. */
  readonly unreadable?: string;
  /** The ledger's sequence, and its close time in Unix seconds. */
  readonly block: { readonly number: number; readonly timestamp: number };
  /** Fee events have no status. Calls and operations have every member. */
  readonly tx: {
    readonly hash: string;
    readonly status?: TxStatus;
    readonly source?: string;
    readonly feeSource?: string;
    readonly memo?: Memo;
  };
}

export interface MatchOf<Kind extends string = string> {
  readonly subscriptionId: string;
  readonly occurrence: OccurrenceOf<Kind>;
}
