/** What is remembered of a key, from the opening of its window until it has armed again. Plain JSON. */
export interface KeyRecord {
  readonly key: string;
  /** Of its last window, as are the next three. */
  readonly windowId: string;
  readonly conditionLedger: number;
  readonly revision: string;
  readonly queue: string;
  /** The ledger of its call, or else the one in which its window was found to have ended. */
  readonly endedLedger?: number;
  /** How many of its windows in a row have made way for other items. */
  readonly madeWay: number;
}

/** What has become of a key's window. */
export interface Outcome {
  /** `ended` is every end but a lapse: a call, a person's decision or the contract's last word. */
  readonly kind: "open" | "lapsed" | "made-way" | "ended";
  readonly settledLedger?: number;
}

export interface StoredKey {
  readonly record: KeyRecord;
  /** Given until the record has an `endedLedger`. */
  readonly outcome?: Outcome;
}

/** What one reading of a list changes. It is stored with the windows that it opens, all or none. */
export interface KeyChanges {
  readonly put: KeyRecord[];
  /** Keys that have armed again. */
  readonly drop: string[];
  /** Windows whose items have left the list, and windows that make way. One whose call has been signed stays. */
  readonly left: string[];
  readonly makeWay: string[];
}
