import type { Chain } from "../ledger/chain.js";
import type { ClosedLedger } from "../ledger/history.js";
import type { Faults } from "./faults.js";

/** The chain as one node sees it while it answers one request. */
export class NodeView {
  readonly latest: ClosedLedger;
  readonly oldest: ClosedLedger;
  readonly retention: number;
  readonly passphrase: string;

  constructor(
    readonly chain: Chain,
    readonly faults: Faults,
    readonly url: string,
  ) {
    const { history } = chain;
    const tip = Math.min(history.latest - Math.max(0, faults.lag ?? 0), faults.stalledAt ?? Infinity);
    this.retention = Math.max(1, Math.min(history.retention, faults.retention ?? Infinity));
    this.latest = history.at(Math.max(history.oldest, tip));
    this.oldest = history.at(Math.max(history.oldest, this.latest.sequence - this.retention + 1));
    this.passphrase = faults.networkPassphrase ?? chain.passphrase;
  }

  holds(sequence: number): boolean {
    return sequence >= this.oldest.sequence && sequence <= this.latest.sequence;
  }

  ledger(sequence: number): ClosedLedger {
    const ledger = this.chain.history.at(sequence);
    return this.faults.classicEvents === false ? ledger.withoutClassicEvents : ledger;
  }

  /** The bytes of a ledger's or a transaction's meta, both of which begin with their version. */
  meta(sequence: number, bytes: Uint8Array): Uint8Array {
    return this.faults.undecodable?.includes(sequence)
      ? Buffer.concat([Uint8Array.of(0, 0, 0, 99), bytes.subarray(4)])
      : bytes;
  }

  /** The range fields. Their times are strings in some methods and numbers in others. */
  range<T>(time: (seconds: number) => T) {
    return {
      latestLedger: this.latest.sequence,
      latestLedgerCloseTime: time(this.latest.closeTime),
      oldestLedger: this.oldest.sequence,
      oldestLedgerCloseTime: time(this.oldest.closeTime),
    };
  }
}
