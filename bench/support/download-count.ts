/** What a node has served of its ledgers' transactions. */
export class DownloadCount {
  /** All that was served, repeats included. */
  bytes = 0;
  repeatedBytes = 0;
  /** By ledger, how often each transaction was served. */
  private readonly times = new Map<number, Uint16Array>();

  add(ledger: { sequence: number; transactions: number }, index: number, bytes: number): void {
    const times = this.times.get(ledger.sequence) ?? new Uint16Array(ledger.transactions);
    this.times.set(ledger.sequence, times);
    this.bytes += bytes;
    if (++times[index]! > 1) this.repeatedBytes += bytes;
  }

  /** How many ledgers were served whole at least so many times. */
  ledgersServed(times: number): number {
    return [...this.times.values()].filter((each) => each.every((count) => count >= times)).length;
  }
}
