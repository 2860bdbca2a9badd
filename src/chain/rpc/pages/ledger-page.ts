import type { LedgerStamp } from "../../ledger/views.js";
import type { SorobanRpcClient } from "../client.js";
import { hasCode, isTimeout } from "../rpc-error.js";

/** What a node sent of one ledger. */
export interface LedgerItems<T> extends LedgerStamp {
  readonly items: T[];
}

/** Whole ledgers only. Everything up to `through` has now been given; ledgers with no items are left out. */
export interface LedgerPage<T> {
  readonly through: number;
  readonly ledgers: LedgerItems<T>[];
}

/** Holds items back until their ledger is known to be complete. */
export class PageAssembler<T> {
  private readonly ledgers: LedgerItems<T>[] = [];

  add(item: T, sequence: number, closeTime: () => number): void {
    const last = this.ledgers.at(-1);
    if (last?.sequence === sequence) last.items.push(item);
    else this.ledgers.push({ sequence, closeTime: closeTime(), items: [item] });
  }

  /** How many items are held back. */
  get size(): number {
    return this.ledgers.reduce((sum, { items }) => sum + items.length, 0);
  }

  clear(): void {
    this.ledgers.length = 0;
  }

  take(through: number): LedgerPage<T> {
    const complete = this.ledgers.findLastIndex(({ sequence }) => sequence <= through) + 1;
    return { through, ledgers: this.ledgers.splice(0, complete) };
  }
}

/**
 * Reads a page of up to `needed` items at the largest size that has worked: operators may lower a node's limits,
 * answers have ours, and a large page may time out.
 */
export async function withPageSize<T>(
  client: SorobanRpcClient,
  method: "getTransactions" | "getLedgers",
  read: (limit: number) => Promise<T>,
  needed = Number.POSITIVE_INFINITY,
): Promise<T> {
  const size = client.pool.allowances[method];
  for (;;) {
    const limit = Math.min(size.value, needed);
    try {
      const page = await read(limit);
      size.succeeded(limit);
      return page;
    } catch (error) {
      if (limit === 1 && isTimeout(error)) size.didNotHelp();
      if (limit === 1 || !(isTimeout(error) || hasCode(error, "rpc_too_large"))) throw error;
      size.shrink(limit, { refused: !isTimeout(error) });
    }
  }
}
