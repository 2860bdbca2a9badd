import type { LedgerStamp } from "../ledger/views.js";
import type { SorobanRpcClient } from "./client.js";
import { hasCode } from "./rpc-error.js";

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

  take(through: number): LedgerPage<T> {
    const complete = this.ledgers.findLastIndex(({ sequence }) => sequence <= through) + 1;
    return { through, ledgers: this.ledgers.splice(0, complete) };
  }
}

const PAGE_LIMITS = { getEvents: 2_000, getTransactions: 200, getLedgers: 200 };
const PAGES_BEFORE_GROWING = 100;

const sizes = new WeakMap<SorobanRpcClient, Map<string, { limit: number; pages: number }>>();

/** Reads a page at the largest size that has worked: operators may lower a node's limits, and answers have ours. */
export async function withPageSize<T>(
  client: SorobanRpcClient,
  method: keyof typeof PAGE_LIMITS,
  read: (limit: number) => Promise<T>,
): Promise<T> {
  const ofClient = sizes.get(client) ?? new Map<string, { limit: number; pages: number }>();
  const size = ofClient.get(method) ?? { limit: PAGE_LIMITS[method], pages: 0 };
  sizes.set(client, ofClient.set(method, size));
  for (;;) {
    const { limit } = size;
    try {
      const page = await read(limit);
      if (++size.pages % PAGES_BEFORE_GROWING === 0) size.limit = Math.min(limit * 2, PAGE_LIMITS[method]);
      return page;
    } catch (error) {
      if (!hasCode(error, "rpc_too_large") || limit === 1) throw error;
      size.limit = limit >> 1;
    }
  }
}
