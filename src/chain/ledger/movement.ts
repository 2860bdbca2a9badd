import type { LedgerStamp } from "./views.js";

/** Stroops of `native` or `CODE:ISSUER`. */
export interface Quantity {
  readonly asset: string;
  readonly amount: bigint;
}

/** What a transaction did to a balance or a trustline, whatever it was read from. Accounts are in G form. */
export type Movement = Quantity &
  (
    | {
        readonly type: "payment";
        readonly from: string;
        readonly to: string;
        /** What left the sender, where a path payment turned it into something else. */
        readonly spent?: Quantity;
      }
    | { readonly type: "mint" | "burn" | "clawback" | "fee"; readonly holder: string }
    | { readonly type: "set_authorized"; readonly holder: string; readonly authorized: boolean }
  );

export interface LedgerMovements extends LedgerStamp {
  readonly transactions: readonly { readonly hash: string; readonly movements: readonly Movement[] }[];
}

export function isIssuer(address: string, asset: string): boolean {
  return asset.endsWith(address);
}
