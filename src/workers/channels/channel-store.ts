/** An account that a daemon has made into a channel, or is making. */
export interface StoredChannel {
  readonly account: string;
  readonly operator: string;
  /** A `pending` account's transaction may be in flight, and the operator's account is leased for it. */
  readonly state: "pending" | "made";
  /** The last ledger that can create a pending account, or one in which a made account existed. */
  readonly ledger: number;
}

export interface Owner {
  readonly network: string;
  readonly operator: string;
}

/** The accounts that one transaction is to create. */
export interface Batch {
  readonly accounts: readonly string[];
  readonly lastLedger: number;
}

export type Reservation =
  /** `minLedger` is the last in which the operator's account sent a call. */
  | { readonly kind: "won"; readonly minLedger: number }
  /** A call is being sent from the operator's account, or another replica has changed the channels. */
  | { readonly kind: "lost" };

export interface ChannelStore {
  /** Every operator's on the network. */
  list(network: string): Promise<StoredChannel[]>;
  /**
   * Leases the operator's account and stores the batch as pending, both or neither. `known` is how many channels the
   * caller saw for this owner, so that two replicas cannot both make up the same shortfall.
   */
  reserve(owner: Owner, batch: Batch, known: number): Promise<Reservation>;
  /** Keeps those of a pending batch that were `made` by `ledger`, and frees the account. Does nothing a second time. */
  conclude(owner: Owner, batch: Batch, made: readonly string[], ledger: number): Promise<void>;
  /** Stores channels that were found on the chain in this ledger. */
  adopt(owner: Owner, accounts: readonly string[], ledger: number): Promise<void>;
  /** Drops made channels that did not exist in this ledger, unless they are known from a later one. */
  forget(network: string, accounts: readonly string[], ledger: number): Promise<void>;
}
