import { SiderealError } from "../../base/errors.js";
import type { Logger } from "../../base/logger.js";
import { heldBy, type LedgerSpan } from "../ledger/history.js";
import type { LedgerSlice, LedgerView } from "../ledger/views.js";
import type { ReadOptions } from "../rpc/pool/pool.js";
import { hasCode, isTimeout, RpcError } from "../rpc/rpc-error.js";
import { type LedgerSources, OlderLedgers } from "./archive/older-ledgers.js";
import { type SourceBatch, wholeBatches } from "./batch.js";
import { readOrDerive } from "./endpoints/read-derived.js";
import { readItems } from "./endpoints/read-items.js";
import type { WholeLedgers } from "./endpoints/whole-ledgers.js";
import type { SourceNeeds } from "./needs.js";

export type GapPolicy = "continue" | "halt";

/** In ledgers. */
export interface ReadSizes {
  /** The most that one step reads with getTransactions, and else with getEvents. */
  readonly transactions: number;
  readonly events: number;
  /** How many are read whole before a method that timed out in every form is tried again. */
  readonly wholeAfterTimeout: number;
  readonly wholeInABatch?: number;
  /** How many are read with getTransactions after getLedgers has failed. Without it, all transactions are. */
  readonly itemsAfterFailure?: number;
}

interface SpanOptions extends LedgerSources, ReadOptions {
  readonly whole: WholeLedgers;
  readonly sizes: ReadSizes;
  /** Without a policy, the first ledger that nobody has throws `ledger_missing`. */
  readonly onGap?: GapPolicy;
  readonly logger?: Logger;
}

type Batches<Slice extends LedgerSlice = LedgerSlice> = AsyncGenerator<SourceBatch<Slice>, void>;

/**
 * Reads a span in steps, and chooses where each ledger comes from: the endpoints by the cheapest method, the endpoints
 * by another if that fails, and `OlderLedgers` once they have dropped it. A step that throws may be taken
 * again, and goes on from `next`.
 */
export class SpanReader {
  /** The first ledger that has not been given. */
  next: number;
  readonly to: number;
  private readonly call: ReadOptions;
  /** Shrinks while calls fail, as a node may time out on a wide scan. */
  private chunk = Number.POSITIVE_INFINITY;
  /** Up to this ledger, whole ledgers stand in for a method that times out. */
  private wholeThrough = 0;
  /** Up to this ledger, transactions are not read as whole ledgers. */
  private itemsThrough = 0;
  private gapsInARow = 0;

  constructor(
    span: LedgerSpan,
    private readonly options: SpanOptions,
  ) {
    this.next = span.from;
    this.to = span.to;
    this.call = { signal: options.signal, waitOut: options.waitOut };
  }

  /** Gives what is needed of some of the ledgers up to `tip`. A batch that was fetched under other needs is dropped. */
  step(needs: () => SourceNeeds, tip = this.to): Batches {
    const to = Math.min(tip, this.to);
    const isWhole = this.next <= this.wholeThrough;
    const batches = isWhole ? this.readWhole(Math.min(to, this.wholeThrough)) : this.readNeeded(needs, to);
    return this.orOlder(batches, rangeIn);
  }

  /** Gives some of the ledgers, whole. */
  wholeStep(): Batches<LedgerView> {
    // The range in a refusal of getLedgers takes in an archive node's old ledgers, which the archive gives for less.
    return this.orOlder(this.readWhole(this.to), () => undefined);
  }

  private advance<Batch extends SourceBatch>(batch: Batch): Batch {
    this.next = batch.through + 1;
    this.gapsInARow = batch.gap ? this.gapsInARow + 1 : 0;
    return batch;
  }

  private async *orOlder<Slice extends LedgerSlice>(batches: Batches<Slice>, rangeOf: typeof rangeIn) {
    try {
      for await (const batch of batches) yield this.advance(batch);
    } catch (error) {
      this.wholeThrough = 0;
      if (!hasCode(error, "ledger_missing")) throw error;
      for await (const batch of this.readDropped(error, rangeOf(error))) yield this.advance(batch);
    }
  }

  private async *readNeeded(needs: () => SourceNeeds, to: number): Batches {
    const { client, sizes, logger } = this.options;
    const needed = needs();
    const asked = JSON.stringify(needed);
    const read = needed.classicEvents || needed.traces ? readOrDerive : readItems;
    const isOfEvery = needed.transactions && !needed.traces;
    const most = isOfEvery ? sizes.transactions : needed.traces || needed.events.length > 0 ? sizes.events : Infinity;
    const span = { from: this.next, to: Math.min(to, this.next + Math.min(most, this.chunk) - 1) };
    if (isOfEvery && this.mayReadWhole) return yield* this.tryWhole(span.to, () => JSON.stringify(needs()) === asked);
    try {
      for await (const batch of read(client, span, needed, this.call)) {
        if (JSON.stringify(needs()) !== asked) return;
        yield batch;
      }
      this.chunk *= 2;
    } catch (error) {
      if (hasCode(error, "rpc_unavailable")) this.chunk = Math.ceil((span.to - span.from + 1) / 2);
      if (!isTimeout(error)) throw error;
      // Even the cheapest form has timed out. A node serves a whole ledger without searching it or taking it apart.
      this.wholeThrough = this.next + sizes.wholeAfterTimeout - 1;
      const fields = { ledger: this.next, error: error.message };
      logger?.warn(fields, "Even the smallest request times out; reading whole ledgers");
      yield* this.readWhole(Math.min(to, this.wholeThrough));
    }
  }

  private get mayReadWhole(): boolean {
    const { client, sizes } = this.options;
    const { members } = client.pool;
    if (sizes.itemsAfterFailure === undefined || this.next <= this.itemsThrough) return false;
    // An archive node would serve older ledgers too, which the archive gives for less.
    const isHeld = members.some(({ oldestLedger = Infinity }) => oldestLedger <= this.next);
    return isHeld && !members.some((member) => member.declinesLedgers);
  }

  /**
   * A whole ledger is smaller than its transactions, has its events too, and takes one request. Whatever goes wrong is
   * left to the next step's getTransactions, which can ask for less, and loses only the transaction that it cannot read.
   */
  private async *tryWhole(to: number, isStillWanted: () => boolean): Batches {
    const { signal, sizes, logger } = this.options;
    // A provider may limit getLedgers alone, so a rate limit is not waited out here.
    const waitOut = (error: SiderealError) => Promise.reject(error);
    try {
      for await (const batch of this.readWhole(to, { signal, waitOut })) {
        yield batch;
        if (!isStillWanted()) return;
      }
      this.chunk *= 2;
    } catch (error) {
      if (signal?.aborted || !(error instanceof SiderealError) || error.code === "rpc_behind") throw error;
      this.itemsThrough = this.next + (sizes.itemsAfterFailure ?? 0) - 1;
      logger?.debug({ ledger: this.next, error: error.message }, "Cannot read whole ledgers; reading transactions");
    }
  }

  private readWhole(to: number, call = this.call): Batches<LedgerView> {
    const { whole, signal, sizes } = this.options;
    const span = { from: this.next, to };
    return wholeBatches(whole.read(span, call), span, signal, sizes.wholeInABatch);
  }

  /** Gets past the ledgers that every endpoint has dropped. */
  private async *readDropped(cause: SiderealError, range: ReturnType<typeof rangeIn>): Batches<LedgerView> {
    const { client, signal, sizes, onGap, logger } = this.options;
    const older = new OlderLedgers(this.options);
    const oldest = range?.oldest ?? (await client.bounds(signal)).oldest.sequence;
    const dropped = { from: this.next, to: Math.min(this.to, Math.max(this.next, oldest - 1)) };
    const batches = wholeBatches(older.read(dropped, this.call), dropped, signal, sizes.wholeInABatch);
    if (!onGap) return yield* batches;

    if (oldest <= this.next)
      throw new RpcError("rpc_inconsistent", `${cause.message}, yet history starts at ${oldest}`);
    const bounds = await older.archiveBounds(signal);
    const archived = bounds && heldBy(bounds);
    try {
      return yield* batches;
    } catch (error) {
      // A hole inside the archive is damage that can be mended, so it never becomes a gap.
      const isInArchive = archived && archived.from <= this.next && this.next <= archived.to;
      if (!hasCode(error, "ledger_missing") || isInArchive) throw error;
    }
    const nextHeld = archived && this.next < archived.from ? Math.min(oldest, archived.from) : oldest;
    let last = await older.nodes.endOfHole({ from: this.next, to: nextHeld - 1 }, signal);
    // The old edge moves with every ledger. When it has outrun two tries, get ahead of it.
    if (range && last === oldest - 1 && this.gapsInARow > 1)
      last = Math.min(last + 2 ** (this.gapsInARow - 2), range.latest - 1);

    const gap = { from: this.next, to: Math.min(last, this.to) };
    const message = `Ledgers ${gap.from} to ${gap.to} cannot be read: the endpoints' history starts at ${oldest}`;
    if (onGap === "halt") {
      throw new SiderealError("history_gap", message, { hint: "Give an archive that holds them, or skip them." });
    }
    logger?.warn({ ...gap }, `${message}. They are skipped`);
    yield { from: gap.from, through: gap.to, slices: [], gap };
  }
}

/** The ledgers that the endpoints hold, if their refusal said. */
function rangeIn(refusal: SiderealError) {
  return refusal instanceof RpcError ? refusal.details.range : undefined;
}
