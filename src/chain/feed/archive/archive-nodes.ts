import { getOrAdd } from "../../../base/get-or-add.js";
import { findEnd, lengthOfRun } from "../../find-end.js";
import { FIRST_LEDGER, type LedgerSpan } from "../../ledger/history.js";
import type { LedgerStamp, LedgerView } from "../../ledger/views.js";
import type { SorobanRpcClient } from "../../rpc/client.js";
import type { ReadOptions } from "../../rpc/pool/pool.js";
import { isTimeout, RpcError } from "../../rpc/rpc-error.js";
import { type LedgerHeader, WholeLedgers } from "../endpoints/whole-ledgers.js";

/**
 * How long endpoints that have never served an old ledger may fail to before they are taken to have none. A node that
 * has none says so at once, so one that is slow or busy gets longer.
 */
const PATIENCE_MS = { failing: 60_000, busy: 600_000 };
/** The pause before each repeat of a question whose answer was no. */
const REPEATS_MS = {
  /** Behind a balancer, only some nodes may be archive nodes. */
  outOfRange: [0, 0, 0, 0, 0],
  outOfRangeOnArchiveNode: Array.from({ length: 24 }, () => 0),
  /** A gateway that is being restarted answers like one that blocks the method. */
  blocked: [1_000, 2_000, 4_000],
};
/** Failures further apart than this are not one outage. */
const SAME_OUTAGE_MS = 300_000;
const REMEMBER_OLDEST_MS = 600_000;

const byClient = new WeakMap<SorobanRpcClient, ArchiveNodes>();

/**
 * The ledgers below the range that the endpoints advertise. An archive node serves them, with getLedgers alone, from a
 * Galexie store of its own. Nothing says whether a node is one, or how far back it goes, so the only way is to ask.
 */
export class ArchiveNodes {
  private readonly ledgers: WholeLedgers;
  private outage: { readonly since: number; readonly lastAt: number } | undefined;
  /** When endpoints that have never served an old ledger last refused one on every repeat. */
  private refusedAt = Number.NEGATIVE_INFINITY;
  /** Of the ledgers that no endpoint advertises. 0 until one has been found. */
  private lowestFound = 0;
  private start: { readonly oldest: LedgerStamp | undefined; readonly at: number } | undefined;

  private constructor(private readonly client: SorobanRpcClient) {
    this.ledgers = new WholeLedgers(client);
  }

  static of(client: SorobanRpcClient): ArchiveNodes {
    return getOrAdd(byClient, client, () => new ArchiveNodes(client));
  }

  /** Throws `ledger_missing` at the first ledger that no endpoint serves. */
  async *read({ from, to }: LedgerSpan, options: ReadOptions = {}): AsyncGenerator<LedgerView> {
    for (let next = from, repeats = 0; next <= to; ) {
      try {
        // A provider may limit getLedgers to nothing, and waiting that out would never end.
        const waitOut = this.isProved ? options.waitOut : undefined;
        for await (const ledger of this.ledgers.read({ from: next, to }, { ...options, waitOut })) {
          next++;
          repeats = 0;
          yield ledger;
        }
      } catch (error) {
        const refusal = await this.refusalOrPause(error, repeats++, options.signal);
        if (refusal) throw refusal;
      }
    }
  }

  /** Undefined if no endpoint serves the ledger. */
  async find(sequence: number, signal?: AbortSignal): Promise<LedgerHeader | undefined> {
    const answer = await this.ask(sequence, signal);
    return answer instanceof RpcError ? undefined : answer;
  }

  /** The oldest ledger that is served, if that is below `edge`. */
  async oldestBelow(edge: number, signal?: AbortSignal): Promise<LedgerStamp | undefined> {
    const now = this.client.pool.clock.now();
    if (!this.start || now - this.start.at > REMEMBER_OLDEST_MS) {
      this.start = { oldest: await this.searchOldest(edge, signal), at: now };
    }
    const { oldest } = this.start;
    return oldest && oldest.sequence < edge ? oldest : undefined;
  }

  /** The last ledger of the hole that starts the span, or of the span. */
  async endOfHole({ from, to }: LedgerSpan, signal?: AbortSignal): Promise<number> {
    const refusal = await this.ask(from, signal);
    // A refusal that is not a hole's says where the endpoints' ledgers begin, or that they give none.
    if (refusal instanceof RpcError && !refusal.details.hole) {
      return Math.max(from, Math.min(to, (refusal.details.range?.oldest ?? Infinity) - 1));
    }
    return from + (await lengthOfRun(to - from, async (steps) => !(await this.find(from + steps, signal))));
  }

  /** The ledger's header, or the `ledger_missing` that says why there is none. */
  private async ask(sequence: number, signal?: AbortSignal): Promise<LedgerHeader | RpcError> {
    for (let repeats = 0; ; repeats++) {
      try {
        const header = await this.ledgers.header(sequence, signal);
        if (this.isBelowEveryRange(sequence)) this.lowestFound = Math.min(this.lowestFound || sequence, sequence);
        return header;
      } catch (error) {
        const refusal = await this.refusalOrPause(error, repeats, signal);
        if (refusal) return refusal;
      }
    }
  }

  private async searchOldest(edge: number, signal?: AbortSignal): Promise<LedgerStamp | undefined> {
    const isServed = async (sequence: number) => (await this.find(sequence, signal)) !== undefined;
    const likely = new Set([this.start?.oldest?.sequence ?? FIRST_LEDGER, FIRST_LEDGER, edge - 1]);
    for (const sequence of likely) {
      if (sequence < FIRST_LEDGER || sequence >= edge || !(await isServed(sequence))) continue;
      const oldest = await this.find(await findEnd(sequence, FIRST_LEDGER, isServed), signal);
      return oldest && { sequence: oldest.sequence, closeTime: oldest.closeTime };
    }
    return undefined;
  }

  private isBelowEveryRange(sequence: number): boolean {
    return this.client.pool.members.every(({ oldestLedger = Infinity }) => sequence < oldestLedger);
  }

  private get isProved(): boolean {
    return this.client.pool.members.some(({ servesOlder }) => servesOlder);
  }

  /**
   * Gives the `ledger_missing` that a failure amounts to, or pauses and gives undefined if the question is to be asked
   * again. Other trouble is thrown. A missing ledger becomes a gap, so one answer is never enough for that. But many
   * providers block getLedgers, each in its own way, and that must not hold a reader up for ever.
   */
  private async refusalOrPause(error: unknown, repeats: number, signal?: AbortSignal): Promise<RpcError | void> {
    if (!(error instanceof RpcError)) throw error;
    const outOfRange = error.code === "ledger_missing";
    const { hole, range } = error.details;
    // A node whose range takes in all that has been found is the archive node itself.
    const isFinal = hole || (range && range.oldest <= this.lowestFound);
    if (isFinal && outOfRange) return error;
    const { pool } = this.client;
    const blocked = error.details.declined || error.code === "rpc_refused" || error.code === "rpc_quota_spent";
    if (!outOfRange && (isFinal || this.isProved)) throw error;
    if (!outOfRange && !blocked) return this.afterPatience(error);

    const refusal = outOfRange ? error : new RpcError("ledger_missing", error.message);
    if (!this.isProved && pool.clock.now() - this.refusedAt < SAME_OUTAGE_MS) return refusal;
    const kind = !outOfRange ? "blocked" : this.isProved ? "outOfRangeOnArchiveNode" : "outOfRange";
    const pauseMs = REPEATS_MS[kind][repeats];
    if (pauseMs !== undefined) {
      pool.reconnect();
      return pauseMs > 0 ? pool.clock.sleep(pauseMs, signal) : undefined;
    }
    // An endpoint that refuses everything, as when its quota has just run out, has said nothing about its ledgers.
    if (!outOfRange) await this.client.bounds(signal);
    this.refusedAt = pool.clock.now();
    return refusal;
  }

  /** Throws the error until the endpoints have failed for so long that they are taken to have no old ledgers. */
  private afterPatience(error: RpcError): RpcError {
    if (error.code !== "rpc_unavailable" && error.code !== "rpc_rate_limited") throw error;
    const now = this.client.pool.clock.now();
    const since = this.outage && now - this.outage.lastAt < SAME_OUTAGE_MS ? this.outage.since : now;
    this.outage = { since, lastAt: now };
    const isBusy = error.code === "rpc_rate_limited" || isTimeout(error);
    if (now - since < PATIENCE_MS[isBusy ? "busy" : "failing"]) throw error;
    return new RpcError("ledger_missing", error.message);
  }
}
