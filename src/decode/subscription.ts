import type { AddressFormat } from "../chain/xdr/value.js";
import type { Occurrence } from "./occurrence.js";
import type { Spec } from "./specs/spec.js";

export interface Selector {
  readonly events?: readonly string[];
  readonly functions?: readonly string[];
  readonly operations?: readonly string[];
  readonly addresses?: readonly string[];
}

/** What one monitor, scan or event trigger wants from the ledgers. */
export interface Subscription {
  readonly id: string;
  /** Absent: the three catalogs together. */
  readonly specs?: readonly Spec[];
  /** Specs imported from the chain, by contract id. Each is tried first, and only for its own contract. */
  readonly contractSpecs?: ReadonlyMap<string, Spec>;
  readonly select?: Selector;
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

export interface Match {
  readonly subscriptionId: string;
  readonly occurrence: Occurrence;
}

/** An event or a call that a supplied spec declares, and that does not have the layout declared. */
export interface Misfit {
  readonly subscriptionId: string;
  readonly contractId: string;
  /** Whether the selector lists the contract. If not, it may be anyone's look-alike. */
  readonly listed: boolean;
  /** The spec entry, and its parameters with their types. */
  readonly declared: string;
}

export type DecodeProblem =
  | {
      readonly kind: "undecodable";
      readonly id: string;
      readonly reason: string;
      readonly misfit?: Misfit;
      /** Set when fee events could not be derived: the subscriptions that might have matched them. */
      readonly feesUnseenBy?: readonly string[];
    }
  | { readonly kind: "where-error"; readonly id: string; readonly reason: string; readonly subscriptionId: string };

export interface Decoded {
  /** Calls, then operations, then events, each by position. */
  readonly matches: Match[];
  readonly problems: DecodeProblem[];
}
