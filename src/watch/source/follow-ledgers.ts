import { type Clock, systemClock } from "../../base/clock.js";
import { SiderealError } from "../../base/errors.js";
import { type Logger, silentLogger } from "../../base/logger.js";
import { heldBy, type LedgerHistory, type LedgerSpan } from "../../chain/ledger/history.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import { Datastore } from "../../chain/rpc/datastore.js";
import { olderLedgers } from "../../chain/rpc/older-ledgers.js";
import { assertSameNetwork } from "../../chain/rpc/pool/same-network.js";
import { hasCode, isTimeout, RpcError } from "../../chain/rpc/rpc-error.js";
import { networkReset, TipWatcher } from "../../chain/rpc/tip/tip.js";
import { isFarBelow } from "../../chain/rpc/tip/tip-evidence.js";
import { WholeLedgers, type WholeReadOptions } from "../../chain/rpc/whole-ledgers.js";
import type { SourceNeeds } from "../../decode/subscription.js";
import type { SourceBatch } from "./batch.js";
import { planRead, readSpan } from "./read-span.js";
import { resolveStart } from "./start-ledger.js";
import { wholeBatches } from "./whole-batches.js";

export interface FollowOptions {
  readonly client: SorobanRpcClient;
  readonly tip?: TipWatcher;
  /** A function is asked again for each batch, and a batch that was fetched under other needs is fetched again. */
  readonly needs: SourceNeeds | (() => SourceNeeds);
  /** Default: the tip. */
  readonly from?: number;
  /** Inclusive. Without it the batches never end. */
  readonly to?: number;
  /** `from` follows a stored cursor: if the nodes have dropped it, that is a gap and not a mistake. */
  readonly resuming?: boolean;
  readonly archive?: LedgerHistory;
  /** Default: `halt` when `to` is given, and `continue` otherwise. */
  readonly onGap?: "continue" | "halt";
  /** Hears of each failure that will be retried, and gets undefined once it is over. */
  readonly onTrouble?: (error: SiderealError | undefined) => void;
  readonly clock?: Clock;
  readonly logger?: Logger;
  readonly signal?: AbortSignal;
}

const RETRY_MS = { first: 100, most: 5_000 };
/** A finite range gives up after this many failures without progress. Being rate-limited is not one. */
const MAX_FAILURES = 6;
/** How many ledgers are read whole before a method that timed out in every form is tried again. */
const WHOLE_LEDGERS = 64;

/** Reads closed ledgers in order, each once, through outages and rate limits. An abort throws. */
export function followLedgers(options: FollowOptions): AsyncGenerator<SourceBatch, void> {
  return new Follower(options).batches();
}

class Follower {
  private readonly clock: Clock;
  private readonly logger: Logger;
  private readonly tip: TipWatcher;
  private readonly whole: WholeLedgers;
  private readonly to: number;
  private next: number;
  private started: boolean;
  /** The newest ledger that a node is known to have. Undefined when that must be asked again. */
  private head: number | undefined;
  /** Shrinks while calls fail, as a node may time out on a wide scan. */
  private chunk = Number.POSITIVE_INFINITY;
  /** Up to this ledger, whole ledgers stand in for a method that times out. */
  private wholeThrough = 0;
  private failures = 0;
  private gapsInARow = 0;

  constructor(private readonly options: FollowOptions) {
    const { clock = systemClock, logger = silentLogger } = options;
    this.clock = clock;
    this.logger = logger;
    this.tip = options.tip ?? new TipWatcher(options.client, { clock, logger });
    this.whole = new WholeLedgers(options.client);
    this.to = options.to ?? Number.POSITIVE_INFINITY;
    this.next = options.from ?? 0;
    this.started = options.resuming ?? false;
  }

  async *batches(): AsyncGenerator<SourceBatch, void> {
    while (this.next <= this.to) {
      this.options.signal?.throwIfAborted();
      try {
        for await (const batch of this.step()) {
          this.next = batch.through + 1;
          this.gapsInARow = batch.gap ? this.gapsInARow + 1 : 0;
          this.recovered();
          yield batch;
        }
      } catch (error) {
        await this.backOff(error);
      }
    }
  }

  private async *step(): AsyncGenerator<SourceBatch, void> {
    const to = Math.min(await this.waitForLedger(), this.to);
    if (this.next > this.to) return;
    try {
      yield* this.next <= this.wholeThrough ? this.readWhole(Math.min(to, this.wholeThrough)) : this.readNeeded(to);
    } catch (error) {
      this.wholeThrough = 0;
      if (!hasCode(error, "ledger_missing")) throw error;
      yield* this.bridge(error);
    }
  }

  private async *readNeeded(to: number): AsyncGenerator<SourceBatch, void> {
    const needs = this.needs();
    const asked = JSON.stringify(needs);
    const plan = planRead(needs);
    const span = { from: this.next, to: Math.min(to, this.next + Math.min(plan.chunk, this.chunk) - 1) };
    const { signal, waitOut } = this.readOptions();
    try {
      for await (const batch of readSpan(this.options.client, span, plan, { clock: this.clock, signal, waitOut })) {
        if (JSON.stringify(this.needs()) !== asked) return;
        yield batch;
      }
      this.chunk *= 2;
    } catch (error) {
      if (hasCode(error, "rpc_unavailable")) this.chunk = Math.ceil((span.to - span.from + 1) / 2);
      if (!isTimeout(error)) throw error;
      // Even the cheapest form has timed out. A node serves a whole ledger without searching it or taking it apart.
      this.wholeThrough = this.next + WHOLE_LEDGERS - 1;
      this.logger.warn(
        { ledger: this.next, error: error.message },
        "Even the smallest request times out; reading whole ledgers",
      );
      yield* this.readWhole(Math.min(to, this.wholeThrough));
    }
  }

  private readWhole(to: number): AsyncGenerator<SourceBatch, void> {
    const span = { from: this.next, to };
    return wholeBatches(this.whole.read(span, this.readOptions()), span, this.options.signal);
  }

  private readOptions(): WholeReadOptions {
    return { signal: this.options.signal, waitOut: (error) => this.backOff(error) };
  }

  private needs(): SourceNeeds {
    const { needs } = this.options;
    return typeof needs === "function" ? needs() : needs;
  }

  /** The newest ledger on offer, once that is the next one or later. */
  private async waitForLedger(): Promise<number> {
    const { client, from, signal } = this.options;
    if (this.head === undefined) {
      const bounds = await client.bounds(signal);
      if (!this.started) this.next = await resolveStart(this.options, from, bounds);
      this.started = true;
      if (isFarBelow(bounds.latest.sequence, this.next - 1)) throw networkReset(bounds.latest.sequence, this.next - 1);
      this.head = bounds.latest.sequence;
    }
    if (this.head < this.next && this.next <= this.to) {
      this.recovered();
      this.head = (await this.tip.after(this.next - 1, signal)).sequence;
    }
    return this.head;
  }

  /** Gets past the ledgers that every node has dropped. */
  private async *bridge(cause: SiderealError): AsyncGenerator<SourceBatch, void> {
    const { client, archive, signal } = this.options;
    const range = cause instanceof RpcError ? cause.details.range : undefined;
    const oldest = range?.oldest ?? (await client.bounds(signal)).oldest.sequence;
    if (oldest <= this.next)
      throw new RpcError("rpc_inconsistent", `${cause.message}, yet history starts at ${oldest}`);
    if (archive) await assertSameNetwork(client, archive, signal);
    const archived = archive && heldBy(await archive.bounds(signal));
    const dropped = { from: this.next, to: Math.min(oldest - 1, this.to) };
    let last = oldest - 1;
    try {
      return yield* wholeBatches(olderLedgers(this.options, dropped, this.readOptions()), dropped, signal);
    } catch (error) {
      const isInArchive = archived && archived.from <= this.next && this.next <= archived.to;
      if (!hasCode(error, "ledger_missing") || isInArchive) throw error;
      if (archived && this.next < archived.from) last = Math.min(last, archived.from - 1);
      last = await Datastore.of(client).endOfHole({ from: this.next, to: last }, signal);
    }
    // The old edge moves with every ledger. When it has outrun two tries, get ahead of it.
    if (range && last === oldest - 1 && this.gapsInARow > 1)
      last = Math.min(last + 2 ** (this.gapsInARow - 2), range.latest - 1);
    yield this.gap({ from: this.next, to: Math.min(last, this.to) }, oldest);
  }

  private gap(gap: LedgerSpan, oldest: number): SourceBatch {
    const { onGap = this.options.to === undefined ? "continue" : "halt" } = this.options;
    const message = `Ledgers ${gap.from} to ${gap.to} cannot be read: the endpoints' history starts at ${oldest}`;
    if (onGap === "halt") {
      throw new SiderealError("history_gap", message, { hint: "Give an archive that holds them, or skip them." });
    }
    this.logger.warn({ ...gap }, `${message}. They are skipped`);
    return { from: gap.from, through: gap.to, slices: [], gap };
  }

  private recovered(): void {
    if (this.failures === 0) return;
    this.failures = 0;
    this.logger.info({ ledger: this.next }, "Ledgers can be read again");
    this.options.onTrouble?.(undefined);
  }

  private async backOff(error: unknown): Promise<void> {
    const { signal, to, onTrouble } = this.options;
    signal?.throwIfAborted();
    // These requests are the same for every ledger, so a node that refuses one may well accept it later.
    if (!(error instanceof SiderealError && (error.retryable || error.code === "rpc_refused"))) throw error;
    if (error.code !== "rpc_rate_limited") {
      // An endpoint that has never answered is more likely a wrong URL than an outage.
      if (!this.started || (to !== undefined && this.failures >= MAX_FAILURES)) throw error;
      this.head = undefined;
    }
    if (this.failures === 0)
      this.logger.warn({ ledger: this.next, error: error.message }, "Cannot read ledgers; retrying");
    onTrouble?.(error);
    const asked = error instanceof RpcError ? (error.details.retryAfterMs ?? 0) : 0;
    await this.clock.sleep(Math.max(asked, Math.min(RETRY_MS.most, RETRY_MS.first * 2 ** this.failures++)), signal);
  }
}
