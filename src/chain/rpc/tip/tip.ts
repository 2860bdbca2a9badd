import { type Clock, systemClock } from "../../../base/clock.js";
import { messageOf, SiderealError } from "../../../base/errors.js";
import { type Logger, silentLogger } from "../../../base/logger.js";
import { untilAborted } from "../../../base/until-aborted.js";
import type { LedgerStamp } from "../../ledger/views.js";
import type { SorobanRpcClient } from "../client.js";
import { RpcError } from "../rpc-error.js";
import { Doze, NOW, type Wake } from "./doze.js";
import { PollSchedule } from "./poll-schedule.js";
import { isFarBelow } from "./tip-evidence.js";

/** While the tip is polled rarely, the waiters are asked this often whether they can still do without. */
const DOZE_STEP_MS = 250;
/** A suspended host's timers stand still, and its date does not. A step of the date by this much ends a pause. */
const DATE_STEP_MS = 5_000;

interface Waiter {
  readonly sequence: number;
  readonly wake: () => Wake;
  resolve(tip: LedgerStamp): void;
  reject(error: unknown): void;
}

/** Retryable, since a node that is syncing from scratch looks the same and mends by itself. */
export function networkReset(tip: number, ledger: number): SiderealError {
  const message = `The tip is ledger ${tip}, far below ledger ${ledger}, which was already read: the network seems to have been reset`;
  return new SiderealError("network_reset", message, {
    hint: "If it was, restart with a new store. Otherwise the node is still syncing.",
    retryable: true,
  });
}

function tipStopped(tip: number): RpcError {
  return new RpcError("rpc_stale", `The endpoints answer, but have shown no ledger after ${tip} for over a minute`, {
    hint: "Unless the network has halted, a node is stuck or a gateway repeats an old answer.",
  });
}

/** Follows a network's tip for everyone who waits on it. It polls only while someone does, and rarely while none is in a hurry. */
export class TipWatcher {
  /** The highest ledger seen. It never goes back, and it grows old while nobody waits. */
  latest: LedgerStamp | undefined;
  /** Why the last poll failed, until one succeeds. */
  error: SiderealError | undefined;

  /** Whether it is leaving ledgers unseen because nobody needs them. `latest` is then up to 30 s older. */
  isDozing = false;

  private readonly clock: Clock;
  private readonly logger: Logger;
  private readonly schedule = new PollSchedule();
  private readonly doze = new Doze();
  private readonly waiters = new Set<Waiter>();
  private polling: AbortController | undefined;

  constructor(
    private readonly client: Pick<SorobanRpcClient, "latest" | "latestAfterPause">,
    options: { clock?: Clock; logger?: Logger } = {},
  ) {
    this.clock = options.clock ?? systemClock;
    this.logger = options.logger ?? silentLogger;
  }

  /**
   * The tip, once it is beyond `sequence`. Waits through outages, and throws only what no retry can mend. Until shortly
   * before what `wake` gives, the answer may be half a minute late. It is called often, and may change its mind.
   */
  async after(sequence: number, signal?: AbortSignal, wake: () => Wake = () => NOW): Promise<LedgerStamp> {
    signal?.throwIfAborted();
    if (this.latest && this.latest.sequence > sequence) return this.latest;
    let waiter: Waiter | undefined;
    const passed = new Promise<LedgerStamp>((resolve, reject) => {
      waiter = { sequence, wake, resolve, reject };
      this.waiters.add(waiter);
    });
    if (!this.polling) void this.poll();
    try {
      return await untilAborted(passed, signal);
    } finally {
      // Only a waiter that gave up is still listed. Otherwise the poll ends by itself, and its standby checks can finish.
      if (waiter && this.waiters.delete(waiter) && this.waiters.size === 0) {
        this.polling?.abort();
        this.polling = undefined;
      }
    }
  }

  /** Asks for the tip now. Throws if no endpoint answers. */
  async current(signal?: AbortSignal): Promise<LedgerStamp> {
    return this.accept(await this.client.latest(signal));
  }

  private accept(tip: LedgerStamp): LedgerStamp {
    if (this.latest && isFarBelow(tip.sequence, this.latest.sequence))
      throw networkReset(tip.sequence, this.latest.sequence);
    if (this.error) this.logger.info({ ledger: tip.sequence }, "The tip can be read again");
    this.error = undefined;
    if (!this.latest || tip.sequence > this.latest.sequence) this.latest = tip;
    for (const waiter of this.waiters) {
      if (this.latest.sequence <= waiter.sequence) continue;
      this.waiters.delete(waiter);
      waiter.resolve(this.latest);
    }
    return this.latest;
  }

  private async poll(): Promise<void> {
    const polling = new AbortController();
    this.polling = polling;
    try {
      while (this.waiters.size > 0) await this.pollOnce(polling.signal);
    } catch (error) {
      if (polling.signal.aborted) return;
      for (const waiter of this.waiters) waiter.reject(error);
      this.waiters.clear();
    } finally {
      if (this.polling === polling) this.polling = undefined;
    }
  }

  private async pollOnce(signal: AbortSignal): Promise<void> {
    const waitMs = this.schedule.nextPollAt() - this.clock.now();
    if (waitMs > 0) await this.clock.sleep(waitMs, signal);
    const isIdle = await this.dozeWhileIdle(signal);
    signal.throwIfAborted();
    const sentAt = this.clock.now();
    try {
      const tip = await (this.isDozing ? this.client.latestAfterPause(signal) : this.client.latest(signal));
      if (this.schedule.hasStoppedAt(tip) && !isFarBelow(tip.sequence, this.latest?.sequence ?? 0))
        throw tipStopped(tip.sequence);
      this.isDozing = isIdle;
      this.accept(tip);
      this.schedule.record(sentAt, tip);
      this.doze.record(sentAt, tip);
    } catch (error) {
      if (!(error instanceof SiderealError && error.retryable)) throw error;
      this.schedule.record(this.clock.now());
      this.doze.record(this.clock.now());
      this.isDozing = false;
      if (!this.error) this.logger.warn({ error: messageOf(error) }, "Cannot read the tip");
      this.error = error;
    }
  }

  /** Resolves when a poll is due. True if nobody needs it, and it is only to keep an eye on the network. */
  private async dozeWhileIdle(signal: AbortSignal): Promise<boolean> {
    const { clock, doze, waiters } = this;
    for (let dateAheadMs: number | undefined; ; ) {
      const until = doze.until(Array.from(waiters, ({ wake }) => wake()));
      if (until === undefined) return false;
      dateAheadMs ??= clock.date() - clock.now();
      if (clock.date() - clock.now() > dateAheadMs + DATE_STEP_MS) return false;
      this.isDozing = true;
      if (clock.now() >= until) return true;
      await clock.sleep(Math.min(until - clock.now(), DOZE_STEP_MS), signal);
    }
  }
}
