import { backoff } from "../../base/backoff.js";
import { type Clock, systemClock } from "../../base/clock.js";
import { SiderealError } from "../../base/errors.js";
import type { Logger } from "../../base/logger.js";
import { RpcError } from "../rpc/rpc-error.js";
import type { Wake } from "../rpc/tip/doze.js";
import { networkReset, TipWatcher } from "../rpc/tip/tip.js";
import { isFarBelow } from "../rpc/tip/tip-evidence.js";
import type { LedgerSources } from "./archive/older-ledgers.js";
import type { SourceBatch } from "./batch.js";
import { WholeLedgers } from "./endpoints/whole-ledgers.js";
import type { SourceNeeds } from "./needs.js";
import { resolveStart } from "./on-offer.js";
import { type GapPolicy, type ReadSizes, SpanReader } from "./span-reader.js";

export interface FollowOptions extends LedgerSources {
  readonly tip?: TipWatcher;
  /** A function is asked again for each batch, and a batch that was fetched under other needs is fetched again. */
  readonly needs: SourceNeeds | (() => SourceNeeds);
  /** When ledgers are next needed as soon as they close. Default: now. */
  readonly wake?: () => Wake;
  /** Default: the tip. */
  readonly from?: number;
  /** Inclusive. Without it the batches never end. */
  readonly to?: number;
  /** `from` follows a stored cursor: if the nodes have dropped it, that is a gap and not a mistake. */
  readonly resuming?: boolean;
  /** Default: `halt` when `to` is given, and `continue` otherwise. */
  readonly onGap?: GapPolicy;
  /** Hears of each failure that will be retried, and gets undefined once it is over. */
  readonly onTrouble?: (error: SiderealError | undefined) => void;
  readonly clock?: Clock;
  readonly logger?: Logger;
  readonly signal?: AbortSignal;
}

const RETRY_MS = { first: 100, most: 5_000 };
/** A finite range gives up after this many failures without progress. Being rate-limited is not one. */
const MAX_FAILURES = 6;
/** A batch is stored in one transaction, so it must be neither huge nor tiny. */
const SIZES: ReadSizes = { transactions: 512, events: 10_000, wholeAfterTimeout: 64, itemsAfterFailure: 64 };

/** The feed's requests are the same for every ledger, so a node that refuses one may well accept it later. */
export function isRetried(error: SiderealError): boolean {
  return error.retryable || error.code === "rpc_refused";
}

/** Reads closed ledgers in order, each once, through outages and rate limits. An abort throws. */
export async function* followLedgers(options: FollowOptions): AsyncGenerator<SourceBatch, void> {
  const { client, needs, from, to, onTrouble, clock = systemClock, logger, signal } = options;
  const { tip = new TipWatcher(client, { clock, logger }), onGap = to === undefined ? "continue" : "halt" } = options;
  const reading = { ...options, whole: new WholeLedgers(client), sizes: SIZES, onGap, waitOut: backOff };
  const reader = new SpanReader({ from: from ?? 0, to: to ?? Infinity }, reading);
  const needsNow = typeof needs === "function" ? needs : () => needs;
  let started = options.resuming ?? false;
  /** The newest ledger that a node is known to have. Undefined when that must be asked again. */
  let head: number | undefined;
  let failures = 0;

  async function askForHead(): Promise<number> {
    const bounds = await client.bounds(signal);
    if (!started) reader.next = await resolveStart(options, from, bounds);
    started = true;
    const latest = bounds.latest.sequence;
    if (isFarBelow(latest, reader.next - 1)) throw networkReset(latest, reader.next - 1);
    return latest;
  }

  function recovered(): void {
    if (failures === 0) return;
    failures = 0;
    logger?.info({ ledger: reader.next }, "Ledgers can be read again");
    onTrouble?.(undefined);
  }

  async function backOff(error: unknown): Promise<void> {
    signal?.throwIfAborted();
    if (!(error instanceof SiderealError && isRetried(error))) throw error;
    if (error.code !== "rpc_rate_limited") {
      // An endpoint that has never answered is more likely a wrong URL than an outage.
      if (!started || (to !== undefined && failures >= MAX_FAILURES)) throw error;
      head = undefined;
    }
    if (failures === 0) logger?.warn({ ledger: reader.next, error: error.message }, "Cannot read ledgers; retrying");
    onTrouble?.(error);
    const asked = error instanceof RpcError ? (error.details.retryAfterMs ?? 0) : 0;
    await clock.sleep(Math.max(asked, backoff(RETRY_MS, ++failures)), signal);
  }

  while (reader.next <= reader.to) {
    signal?.throwIfAborted();
    try {
      head ??= await askForHead();
      if (reader.next > reader.to) return;
      if (head < reader.next) {
        recovered();
        head = (await tip.after(reader.next - 1, signal, options.wake)).sequence;
      }
      for await (const batch of reader.step(needsNow, head)) {
        recovered();
        yield batch;
      }
    } catch (error) {
      await backOff(error);
    }
  }
}
