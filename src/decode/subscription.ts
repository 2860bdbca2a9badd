import type { AddressFormat } from "../chain/xdr/value.js";
import type { MatchOf } from "./kinds/record.js";
import type { AddressSet } from "./matching/address-set.js";
import type { Occurrence } from "./occurrence.js";
import type { Selector } from "./selector.js";
import type { Spec } from "./specs/spec.js";

/** What one monitor, scan or event trigger wants from the ledgers. */
export interface Subscription {
  readonly id: string;
  /** Absent: the three catalogs together. */
  readonly specs?: readonly Spec[];
  /** Specs imported from the chain, by contract id. Each is tried first, and only for its own contract. */
  readonly contractSpecs?: ReadonlyMap<string, Spec>;
  /** @internal Where errors get their names. Default: `contractSpecs`. */
  readonly errorSpecs?: ReadonlyMap<string, Spec>;
  readonly select?: Selector;
  /** Addresses that count as the selector's do, beside any that it has. A change counts from the next ledger decoded. */
  readonly list?: AddressSet;
  /** CEL. It sees addresses as StrKey, whatever the format. */
  readonly where?: string;
  readonly includeFailed?: boolean;
  /** @internal Also match the selected events whose values cannot be read, whatever `where` might have said of them. */
  readonly includeUnreadable?: boolean;
  /**
   * @internal For a worker's trigger, whose hash fixes what it matches for every verifier: a name is a first topic, the
   * specs are all that is read, and `where` compares values as they are.
   */
  readonly exact?: boolean;
  readonly addressFormat?: AddressFormat;
}

export type Match = MatchOf<Occurrence["kind"]>;
