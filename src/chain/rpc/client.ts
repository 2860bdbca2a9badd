import { type Clock, systemClock } from "../../base/clock.js";
import { InputError, type SiderealError } from "../../base/errors.js";
import { outboundFetch } from "../../base/http/outbound-fetch.js";
import type { HistoryBounds } from "../ledger/history.js";
import { ledgerOfCursor } from "../ledger/ids.js";
import type { LedgerStamp } from "../ledger/views.js";
import { type Answer, type EventParams, type PageParams, type SimulateParams, TIP_PROBE } from "./methods.js";
import { type CallOptions, Pool } from "./pool/pool.js";
import type { EndpointStatus, RpcCall } from "./pool/pool-member.js";
import { hasCode } from "./rpc-error.js";
import type { Endpoint } from "./transport/transport.js";

export type { CallOptions, Endpoint, EndpointStatus, RpcCall };

export type RpcClientOptions = ({ readonly url: string } | { readonly endpoints: readonly Endpoint[] }) & {
  /** Refuse endpoints that serve any other network. */
  readonly networkPassphrase?: string;
  /** How often one call tries each endpoint. Default 3. */
  readonly attempts?: number;
  /** Default 64 MiB. */
  readonly maxAnswerBytes?: number;
  readonly clock?: Clock;
  readonly fetch?: typeof fetch;
  readonly onCall?: (call: RpcCall) => void;
  /** With this, a call waits out rate limits for up to ten minutes instead of throwing, and tells of each wait. */
  readonly onRateLimit?: (error: SiderealError) => void;
};

export type LedgerBounds = Omit<HistoryBounds, "held">;

/** A node calls itself unhealthy once its last ledger is this old. */
const STANDSTILL_MS = 30_000;
const IDLE_STANDBY_CHECK_MS = 600_000;

/**
 * A stellar-rpc client over one endpoint or a pool. XDR stays in base64, and ledgers and times are numbers.
 * Errors name endpoints, never their URLs.
 *
 * @example
 * const client = new SorobanRpcClient({ url: "https://soroban-testnet.stellar.org" });
 * const { sequence, closeTime } = await client.latest();
 */
export class SorobanRpcClient {
  /** @internal */
  readonly pool: Pool;
  private lastTip: LedgerStamp | undefined;
  /** The last tip that getHealth named, and since when it has. */
  private healthTip = { sequence: 0, since: 0 };

  constructor(options: RpcClientOptions) {
    const { attempts = 3 } = options;
    if (!Number.isInteger(attempts) || attempts < 1) {
      throw new InputError("invalid_endpoint", "attempts must be a whole number, 1 or more");
    }
    this.pool = new Pool("endpoints" in options ? options.endpoints : [{ name: "rpc", url: options.url }], {
      networkPassphrase: options.networkPassphrase,
      attempts,
      maxAnswerBytes: options.maxAnswerBytes ?? 64 * 2 ** 20,
      clock: options.clock ?? systemClock,
      fetch: options.fetch ?? outboundFetch,
      onCall: options.onCall,
      onRateLimit: options.onRateLimit,
    });
  }

  getHealth(options?: CallOptions) {
    return this.pool.call({ method: "getHealth" }, options);
  }

  getNetwork(options?: CallOptions) {
    return this.pool.call({ method: "getNetwork" }, options);
  }

  getVersionInfo(options?: CallOptions) {
    return this.pool.call({ method: "getVersionInfo" }, options);
  }

  /** Newer nodes send the whole ledger with this. `latest` is the cheap way to the tip. */
  getLatestLedger(options?: CallOptions) {
    return this.pool.call({ method: "getLatestLedger" }, options);
  }

  getLedgers(params: PageParams, options?: CallOptions<Answer<"getLedgers">>) {
    const firstLedger = params.startLedger ?? Number(params.pagination?.cursor) + 1;
    return this.pool.call({ method: "getLedgers", params, firstLedger }, options);
  }

  getTransactions(params: PageParams, options?: CallOptions<Answer<"getTransactions">>) {
    return this.pool.call({ method: "getTransactions", params, firstLedger: firstLedgerOf(params) }, options);
  }

  getEvents(params: EventParams, options?: CallOptions<Answer<"getEvents">>) {
    return this.pool.call({ method: "getEvents", params, firstLedger: firstLedgerOf(params) }, options);
  }

  getTransaction(hash: string, options?: CallOptions) {
    return this.pool.call({ method: "getTransaction", params: { hash } }, options);
  }

  /** Up to 200 keys, read as of one ledger. Entries that do not exist are left out. */
  getLedgerEntries(keys: readonly string[], options?: CallOptions) {
    return this.pool.call({ method: "getLedgerEntries", params: { keys } }, options);
  }

  getFeeStats(options?: CallOptions) {
    return this.pool.call({ method: "getFeeStats" }, options);
  }

  /** A failed simulation is an answer with `error`, and is not thrown. */
  simulateTransaction(params: SimulateParams, options?: CallOptions) {
    return this.pool.call({ method: "simulateTransaction", params }, options);
  }

  /**
   * Tries again only while no node can have taken the envelope, so an answer is about its one delivery by this call.
   * If it throws, `mayBeInFlight(error)` says whether the envelope may have gone out.
   */
  sendTransaction(envelope: string, options?: CallOptions) {
    return this.pool.call({ method: "sendTransaction", params: { transaction: envelope } }, options);
  }

  /** Throws `wrong_network` if the endpoints disagree with one another or with `networkPassphrase`. */
  networkPassphrase(signal?: AbortSignal): Promise<string> {
    return this.pool.identify(signal);
  }

  /** The tip of a healthy node, usually in one small call. One that is more than a ledger on is asked for twice. */
  latest(signal?: AbortSignal): Promise<LedgerStamp> {
    return this.pool.tips.confirm(
      () => this.askForTip(signal),
      (tip) => tip,
    );
  }

  /** The same for a caller that asks rarely, and so expects a few new ledgers and is in no hurry to fail over. */
  latestAfterPause(signal?: AbortSignal): Promise<LedgerStamp> {
    return this.pool.tips.confirm(
      () => this.askForTip(signal, IDLE_STANDBY_CHECK_MS),
      (tip) => tip,
      { afterPause: true },
    );
  }

  /** The oldest and the newest ledger of all endpoints that answer, stalled ones included. */
  bounds(signal?: AbortSignal): Promise<LedgerBounds> {
    return this.pool.tips.confirm(
      () => this.askForBounds(signal),
      ({ latest }) => latest,
    );
  }

  endpoints(): EndpointStatus[] {
    return this.pool.members.map((member) => member.status());
  }

  private async askForTip(signal?: AbortSignal, standbyCheckMs?: number): Promise<LedgerStamp> {
    await this.pool.identify(signal);
    this.pool.checkStandbys(signal, standbyCheckMs);
    let health = await this.getHealth({ signal });
    const ahead = this.pool.members.filter((member) => !member.wrongNetwork && !member.error && !member.lagging);
    if (ahead.some(({ latestLedger = 0 }) => latestLedger > health.latestLedger)) {
      health = await this.getHealth({ signal });
    }
    if (this.standsStill(health.latestLedger)) return boundsOf(await this.pool.call(TIP_PROBE, { signal })).latest;
    if (health.latestLedgerCloseTime !== undefined) {
      return { sequence: health.latestLedger, closeTime: health.latestLedgerCloseTime };
    }
    if (this.lastTip?.sequence !== health.latestLedger) {
      this.lastTip = boundsOf(await this.pool.call(TIP_PROBE, { signal, minLedger: health.latestLedger })).latest;
    }
    return this.lastTip;
  }

  /** A gateway that caches getHealth would hide every new ledger, so after a while another method is believed. */
  private standsStill(sequence: number): boolean {
    const now = this.pool.clock.now();
    if (sequence !== this.healthTip.sequence) this.healthTip = { sequence, since: now };
    return now - this.healthTip.since >= STANDSTILL_MS;
  }

  private async askForBounds(signal?: AbortSignal): Promise<LedgerBounds> {
    const { pool } = this;
    await pool.identify(signal);
    const working = pool.members.filter((member) => !member.error);
    const answers = await Promise.allSettled(
      working.map(async (member) => {
        const health = await pool.callMember(member, { method: "getHealth" }, { signal }).catch((error: unknown) => {
          if (!hasCode(error, "rpc_stale")) throw error;
        });
        const { latestLedgerCloseTime, oldestLedgerCloseTime } = health ?? {};
        return health && latestLedgerCloseTime !== undefined && oldestLedgerCloseTime !== undefined
          ? boundsOf({ ...health, latestLedgerCloseTime, oldestLedgerCloseTime })
          : boundsOf(await pool.callMember(member, TIP_PROBE, { signal }));
      }),
    );
    const found = answers.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
    if (found.length === 0) return boundsOf(await pool.call(TIP_PROBE, { signal }));
    return found.reduce((a, b) => ({
      oldest: b.oldest.sequence < a.oldest.sequence ? b.oldest : a.oldest,
      latest: b.latest.sequence > a.latest.sequence ? b.latest : a.latest,
    }));
  }
}

function firstLedgerOf({ startLedger, pagination }: PageParams): number | undefined {
  return startLedger ?? ledgerOfCursor(pagination?.cursor ?? "");
}

function boundsOf(range: Omit<Extract<Answer<"getTransaction">, { status: "NOT_FOUND" }>, "status">): LedgerBounds {
  return {
    oldest: { sequence: range.oldestLedger, closeTime: range.oldestLedgerCloseTime },
    latest: { sequence: range.latestLedger, closeTime: range.latestLedgerCloseTime },
  };
}
