import { SiderealError } from "../../base/errors.js";
import type { SourceBatch } from "../../chain/feed/batch.js";
import { followLedgers } from "../../chain/feed/follow-ledgers.js";
import type { SourceNeeds } from "../../chain/feed/needs.js";
import { joinNeeds } from "../../chain/feed/needs.js";
import type { LedgerHistory, LedgerSpan } from "../../chain/ledger/history.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import type { Revision } from "../definition/revision.js";
import type { WindowFinder } from "../windows/event-windows.js";
import { finderFor } from "../windows/event-windows.js";
import type { Found, Listener } from "./book-steps.js";
import { once } from "./once.js";

/** A longer span is that of a worker that is far behind, and is streamed. */
const LONGEST_SHARED_SPAN = 64;

/** Finds event triggers' events with getEvents. Workers that are level with one another share one request. */
export class RpcEvents {
  private readonly finders = new Map<Revision, Promise<WindowFinder>>();
  private readonly reads = new Map<string, Promise<SourceBatch[]>>();
  private shared = new Map<Revision, Listener>();

  constructor(
    private readonly client: SorobanRpcClient,
    private readonly archive?: LedgerHistory,
  ) {}

  /** Starts a round, in which these revisions' events are fetched together. */
  share(listeners: readonly Listener[]): void {
    this.shared = new Map(listeners.map((listener) => [listener.revision, listener]));
    this.reads.clear();
    for (const revision of this.finders.keys()) if (!this.shared.has(revision)) this.finders.delete(revision);
  }

  async *find(listener: Listener, span: LedgerSpan, signal?: AbortSignal): AsyncGenerator<Found> {
    const finder = await this.finderOf(listener, signal);
    const together = this.shared.has(listener.revision) && span.to - span.from < LONGEST_SHARED_SPAN;
    const batches = together
      ? await once(this.reads, `${span.from}-${span.to}`, () => this.readShared(span, signal))
      : this.read(finder.needs, span, signal);
    for await (const { slices, through, gap } of batches) {
      if (gap) throw new SiderealError("ledger_missing", `The events before ledger ${through + 1} are gone`);
      for (const slice of slices) {
        const { findings, unseen } = finder.find(slice);
        // A window that went unseen would spoil the verdicts of the next ones.
        if (unseen) throw new SiderealError("fees_unknown", unseen, { retryable: true });
        if (findings.length > 0) yield { ledger: slice.sequence, findings };
      }
      yield { ledger: through, findings: [] };
    }
  }

  private read(needs: SourceNeeds, span: LedgerSpan, signal?: AbortSignal) {
    return followLedgers({
      client: this.client,
      archive: this.archive,
      needs,
      ...span,
      resuming: true,
      onGap: "continue",
      signal,
    });
  }

  private async readShared(span: LedgerSpan, signal?: AbortSignal): Promise<SourceBatch[]> {
    // A trigger that does not compile is its own worker's trouble.
    const compiled = await Promise.allSettled([...this.shared.values()].map((one) => this.finderOf(one, signal)));
    const all = compiled.flatMap((result) => (result.status === "fulfilled" ? [result.value.needs] : []));
    const batches: SourceBatch[] = [];
    for await (const batch of this.read(joinNeeds(all), span, signal)) batches.push(batch);
    return batches;
  }

  private finderOf({ timetable, revision }: Listener, signal?: AbortSignal): Promise<WindowFinder> {
    return once(this.finders, revision, async () =>
      finderFor(timetable, revision, await this.client.networkPassphrase(signal)),
    );
  }
}
