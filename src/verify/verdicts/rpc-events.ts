import { SiderealError } from "../../base/errors.js";
import type { LedgerHistory, LedgerSpan } from "../../chain/ledger/history.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import { createDecoder } from "../../decode/decoder.js";
import type { SourceNeeds } from "../../decode/subscription.js";
import { isUnknownFees } from "../../decode/unknown-fees.js";
import type { SourceBatch } from "../../watch/source/batch.js";
import { followLedgers } from "../../watch/source/follow-ledgers.js";
import type { Revision } from "../../workers/definition/revision.js";
import { eventSubscription } from "../../workers/triggers/event.js";
import type { FoundEvents } from "./book-steps.js";
import { once } from "./pinned-history.js";

type Decoder = Awaited<ReturnType<typeof createDecoder>>;

/** A longer span is a worker catching up by itself, and is streamed. */
const LONGEST_SHARED_SPAN = 64;

/** Finds event triggers' events with getEvents. Workers that are level with one another share one request. */
export class RpcEvents {
  private readonly decoders = new Map<string, Promise<Decoder>>();
  private readonly reads = new Map<string, Promise<SourceBatch[]>>();
  private shared = new Map<string, Revision>();

  constructor(
    private readonly client: SorobanRpcClient,
    private readonly archive?: LedgerHistory,
  ) {}

  /** Starts a round, in which these revisions' events are fetched together. */
  share(revisions: readonly Revision[]): void {
    this.shared = new Map(revisions.map((revision) => [revision.hash, revision]));
    this.reads.clear();
    for (const hash of this.decoders.keys()) if (!this.shared.has(hash)) this.decoders.delete(hash);
  }

  async *find(revision: Revision, span: LedgerSpan, signal?: AbortSignal): AsyncGenerator<FoundEvents> {
    const decoder = await this.decoderOf(revision, signal);
    const together = this.shared.has(revision.hash) && span.to - span.from < LONGEST_SHARED_SPAN;
    const batches = together
      ? await once(this.reads, `${span.from}-${span.to}`, () => this.readShared(span, signal))
      : this.read(decoder.needs, span, signal);
    for await (const { slices, through, gap } of batches) {
      if (gap) throw new SiderealError("ledger_missing", `The events before ledger ${through + 1} are gone`);
      for (const slice of slices) {
        const { matches, problems } = decoder.decode(slice);
        // A window that went unseen would spoil the verdicts of the next ones.
        const unseen = problems.find(isUnknownFees);
        if (unseen) throw new SiderealError("fees_unknown", unseen.reason, { retryable: true });
        const events = matches.map(({ occurrence }) => occurrence);
        if (events.length > 0) yield { ledger: slice.sequence, events };
      }
      yield { ledger: through, events: [] };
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
    const compiled = await Promise.allSettled([...this.shared.values()].map((one) => this.decoderOf(one, signal)));
    const all = compiled.flatMap((result) => (result.status === "fulfilled" ? [result.value.needs] : []));
    const needs = {
      transactions: false,
      events: all.flatMap(({ events }) => events),
      classicEvents: all.some(({ classicEvents }) => classicEvents),
    };
    const batches: SourceBatch[] = [];
    for await (const batch of this.read(needs, span, signal)) batches.push(batch);
    return batches;
  }

  private decoderOf({ hash, trigger }: Revision, signal?: AbortSignal): Promise<Decoder> {
    return once(this.decoders, hash, async () => {
      const subscriptions = trigger.kind === "event" ? [await eventSubscription(hash, trigger)] : [];
      return createDecoder(subscriptions, { networkPassphrase: await this.client.networkPassphrase(signal) });
    });
  }
}
