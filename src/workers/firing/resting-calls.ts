import { LRUCache } from "lru-cache";
import { tracedCalls } from "../../chain/feed/traced-calls.js";
import { targetKey } from "../../chain/ledger/calls/call-finder.js";
import type { LedgerSpan } from "../../chain/ledger/history.js";
import type { ContractCall } from "../../chain/ledger/views.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import { isCallFor } from "../windows/settlement.js";
import type { OwedWindow } from "../windows/window.js";

/** What is known of one target's calls in a span. */
interface Look extends LedgerSpan {
  readonly calls: readonly ContractCall[];
  /** The end of the last part of the span about which nothing could be told. */
  readonly blindThrough: number;
}

const KEPT_TARGETS = 10_000;
const KEPT_CALLS = 1_000;

/**
 * Watches for calls of resting windows, for which no ledger is read. A contract that is refunded and called by hand
 * refuses before and after, so its refusals alone would not show the call, and the window would be fired again.
 */
export class RestingCalls {
  private readonly looks = new LRUCache<string, Promise<Look | undefined>>({ max: KEPT_TARGETS });

  constructor(private readonly client: SorobanRpcClient) {}

  /** Windows of one target share what is found. */
  async mayBeCalled(window: OwedWindow, span: LedgerSpan, signal?: AbortSignal): Promise<boolean> {
    if (span.from > span.to) return false;
    const key = targetKey(window);
    const looking = Promise.resolve(this.looks.get(key)).then((known) => this.extend(known, window, span, signal));
    this.looks.set(key, looking);
    const { calls, blindThrough } = await looking;
    return blindThrough >= span.from || calls.some((call) => call.ledger >= span.from && isCallFor(window, call));
  }

  private async extend(known: Look | undefined, window: OwedWindow, span: LedgerSpan, signal?: AbortSignal) {
    const isOfUse = known && span.from <= known.to + 1 && known.calls.length <= KEPT_CALLS;
    let look: Look = isOfUse ? known : { from: span.from, to: span.from - 1, calls: [], blindThrough: 0 };
    const missing = [
      { from: span.from, to: look.from - 1 },
      { from: look.to + 1, to: span.to },
    ];
    for (const part of missing.filter(({ from, to }) => from <= to)) {
      // Whatever keeps the events from being read, the ledgers are read in their place.
      const calls = await tracedCalls(this.client, window, part, signal).catch(() => undefined);
      look = {
        from: Math.min(look.from, part.from),
        to: Math.max(look.to, part.to),
        calls: [...look.calls, ...(calls ?? [])],
        blindThrough: Math.max(look.blindThrough, calls ? 0 : part.to),
      };
    }
    return look;
  }
}
