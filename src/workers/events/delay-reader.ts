import type { SharedHistory } from "../../chain/feed/shared-history.js";
import type { LedgerHistory } from "../../chain/ledger/history.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import { defers } from "../definition/revision.js";
import { type Alerts, PAST } from "../firing/alerts.js";
import { followWindows } from "../windows/follow-windows.js";
import type { BookChange, WindowBook } from "../windows/window-book.js";
import { bookSteps, type EventFeed, type Listener } from "./book-steps.js";
import { RpcEvents } from "./rpc-events.js";

interface ReaderContext {
  readonly client: SorobanRpcClient;
  readonly archive?: LedgerHistory;
  readonly history: SharedHistory;
  readonly alerts: Alerts;
}

/** What the operator must hear of a change, since an event may have gone unseen. */
function warningOf(change: BookChange): string | undefined {
  if (change.kind === "unmatched") return `${change.reason}. It cancels nothing`;
  if (change.kind !== "gap" || !change.hidesEvents) return undefined;
  const count = change.waiting.length;
  const doubt = count > 0 ? ` ${count} pending windows may have been cancelled, and need \`claims resolve\`.` : "";
  return `The events from ledger ${change.span.from} cannot be read, and open no window.${doubt} ${change.reason}`;
}

/**
 * Brings the runner's books up to the tip. The events of a trigger with a delay or a cancellation are read here, in step
 * with the calls, and not by the network's source. So a book that is at the tip has seen every cancellation.
 */
export class DelayReader {
  private readonly events: RpcEvents;
  private tip = 0;
  /** By worker, what has been listened for at this tip. At the next, those workers share one request. */
  private readonly listeners = new Map<string, Listener>();

  constructor(private readonly context: ReaderContext) {
    this.events = new RpcEvents(context.client, context.archive);
  }

  async *steps(book: WindowBook, tip: LedgerStamp, signal?: AbortSignal): AsyncGenerator<BookChange[]> {
    const { history, alerts } = this.context;
    const options = { history, to: tip.sequence, signal };
    const workerId = book.timetable.revisions.find(defers)?.workerId;
    if (workerId === undefined) return yield* followWindows(book, options);

    const events: EventFeed = (listener, span) => {
      this.moveTo(tip.sequence);
      this.listeners.set(workerId, listener);
      return this.events.find(listener, span, signal);
    };
    const day = Math.floor(tip.closeTime / 86_400);
    for await (const changes of bookSteps(book, { ...options, events, findsEventsOf: defers })) {
      for (const change of changes) {
        const warning = warningOf(change);
        if (warning) await alerts.send("condition", { workerId }, warning, `${workerId}:${change.kind}:${day}`, PAST);
      }
      yield changes;
    }
  }

  private moveTo(tip: number): void {
    if (tip <= this.tip) return;
    this.tip = tip;
    this.events.share([...this.listeners.values()]);
    this.listeners.clear();
  }
}
