import { messageOf } from "../../base/errors.js";
import { type Logger, silentLogger } from "../../base/logger.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import type { Notify } from "../../notify/notice.js";
import type { PriceGuards, WorkerDefinition } from "../definition/definition.js";
import type { BreakerStore, StoredBreaker, StoredTrip } from "./breaker-store.js";
import { readOracle } from "./oracle.js";
import { checkPriceGuard, type Diverging, type Stale } from "./price-guard.js";

export type GuardResult<Kind = StoredTrip["reason"] | "unreachable" | "breaker-open"> =
  { ok: true } | { ok: false; kind: Kind; reason: string };

export interface WorkerGuardOptions {
  client: SorobanRpcClient;
  store: BreakerStore;
  notify?: Notify;
  /** Hears of each counted trip. */
  onTrip?: (trip: StoredTrip) => void;
  logger?: Logger;
}

type Guarded = Pick<WorkerDefinition, "id" | "operator" | "guards">;

function describe(verdict: Stale | Diverging): string {
  if (verdict.reason === "stale") {
    const { source, ageSeconds, bound } = verdict;
    if (ageSeconds < 0) return `The price from ${source} is dated ${-ageSeconds} s in the future`;
    return `The price from ${source} is ${ageSeconds} s old, and the bound is ${bound.maxAgeSeconds} s`;
  }
  if (verdict.problem === "same-source") return "Both prices come from one oracle";
  if (verdict.problem === "not-positive") return "An oracle gives a price of zero or less";
  return `The prices are ${verdict.divergenceBps} bps apart, and the bound is ${verdict.bound.maxDivergenceBps}`;
}

/**
 * Reads both oracles and judges their prices by ledger time. It stores nothing, so it suits a dry run.
 *
 * @example
 * const result = await checkOracles(client, worker.guards, await client.latest(), { source: worker.operator });
 */
export async function checkOracles(
  client: SorobanRpcClient,
  guards: PriceGuards,
  tip: LedgerStamp,
  { source, signal }: { source: string; signal?: AbortSignal },
): Promise<GuardResult<StoredTrip["reason"] | "unreachable">> {
  const options = { source, minLedger: tip.sequence, signal };
  const [primary, secondary] = await Promise.all([
    readOracle(client, guards.primary, options),
    readOracle(client, guards.secondary, options),
  ]);
  if (primary.kind !== "price") return { ok: false, kind: primary.kind, reason: primary.message };
  if (secondary.kind !== "price") return { ok: false, kind: secondary.kind, reason: secondary.message };

  // A price from a ledger that closed after `tip` would seem to come from the future.
  const readAt = Math.max(primary.ledger, secondary.ledger);
  const now = readAt > tip.sequence ? await client.latest(signal).catch(() => tip) : tip;
  if (now.sequence < readAt) {
    return { ok: false, kind: "unreachable", reason: `No node would give the close time of ledger ${readAt}` };
  }
  const verdict = checkPriceGuard(primary.reading, secondary.reading, guards, now.closeTime);
  return verdict.ok ? verdict : { ok: false, kind: verdict.reason, reason: describe(verdict) };
}

/** How the reason begins for a try that an open breaker has stopped. */
export const BREAKER_OPEN = "The breaker has been open";

/**
 * Decides, before each try of a window, whether a worker's guards let it fire, and keeps its breaker in the store.
 *
 * @example
 * const guard = new WorkerGuard({ client, store });
 * if ((await guard.check(worker, await client.latest())).ok) await submitter.submit(worker);
 */
export class WorkerGuard {
  private readonly logger: Logger;
  /** The opening of each worker's breaker that this process has announced. */
  private readonly announced = new Map<string, string>();

  constructor(private readonly options: WorkerGuardOptions) {
    this.logger = options.logger ?? silentLogger;
  }

  /** Trouble with a node fails the check without counting as a trip. Trouble with the store throws. */
  async check(
    worker: Guarded,
    tip: LedgerStamp,
    { windowId, signal }: { windowId?: string; signal?: AbortSignal } = {},
  ): Promise<GuardResult> {
    const { client, store, onTrip } = this.options;
    const { id: workerId, operator, guards } = worker;
    // Only a person closes a breaker: backstops go by it too, and removing the guards would not tell them.
    const breaker = await store.get(workerId);
    if (breaker && breaker.openedAtLedger !== null) {
      // The process that opened it may have died before it could say so.
      await this.announce(breaker);
      const reason = `${BREAKER_OPEN} since ledger ${breaker.openedAtLedger}. ${breaker.lastTrip.message}`;
      return { ok: false, kind: "breaker-open", reason };
    }
    if (!guards) return { ok: true };

    const result = await checkOracles(client, guards, tip, { source: operator, signal });
    if (result.ok && breaker?.consecutiveTrips) await store.recordSuccess(workerId, tip.sequence);
    if (result.ok || result.kind === "unreachable") return result;

    const when = { ledger: tip.sequence, occurredAtUnix: tip.closeTime, windowId: windowId ?? null };
    const trip = { workerId, operator, ...when, reason: result.kind, message: result.reason };
    const counted = await store.recordTrip(trip, guards.breaker?.maxConsecutiveTrips ?? Infinity);
    if (counted) {
      this.logger.warn({ workerId, windowId, consecutiveTrips: counted.consecutiveTrips }, result.reason);
      if (counted.openedAtLedger !== null) await this.announce(counted);
      onTrip?.(trip);
    }
    return result;
  }

  private async announce({ workerId, openedAtLedger, consecutiveTrips, lastTrip }: StoredBreaker): Promise<void> {
    const id = `breaker:${workerId}:${openedAtLedger}`;
    if (this.announced.get(workerId) === id) return;
    const message = `Worker ${workerId} is stopped until someone re-enables its breaker. ${lastTrip.message}`;
    const data = { ledger: openedAtLedger, consecutiveTrips };
    try {
      await this.options.notify?.({ id, type: "worker.breaker_opened", workerId, message, data });
      this.announced.set(workerId, id);
    } catch (error) {
      this.logger.error({ workerId, error: messageOf(error) }, "Cannot announce an open breaker");
    }
  }
}
