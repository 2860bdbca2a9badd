import type { Clock } from "../../clock.js";
import { messageOf } from "../../errors.js";
import type { Logger } from "../../logger.js";
import { DeliveryError, type Sink } from "../sinks/sink.js";
import { type Delivery, type Lane, type LaneReport, type Outbox, strandedAdvice } from "./outbox.js";

const BATCH = 100;
/** A lane's progress is stored at least this often, which bounds the repeats after a crash. */
const TURN_MS = 1_000;
const LANES_PER_SINK = 64;
const POLL_MS = 250;
const MAX_BACKOFF_MS = 600_000;
const MAX_RETRY_AFTER_MS = 3_600_000;
/** A receiver that rejects one message for its content gets few tries, since the lane waits behind it. */
const REJECTED_ATTEMPTS = 3;

export interface Route {
  readonly sink: Sink;
  readonly maxAttempts: number;
  readonly retryMs: number;
}

export interface DispatcherOptions {
  outbox: Outbox;
  holder: string;
  leaseMs: number;
  routes: () => ReadonlyMap<string, Route>;
  clock: Clock;
  logger: Logger;
  onDelivery?: (sink: string, outcome: "delivered" | "retry" | "dead", count: number) => void;
}

/** Delivers from the outbox: each lane in order and at least once, and no lane waiting on another. */
export class Dispatcher {
  private readonly active = new Map<Lane, Promise<void>>();
  private readonly nextSendAt = new Map<string, number>();
  private nudge = new AbortController();
  private routesSeen: ReadonlyMap<string, Route> | undefined;

  constructor(private readonly options: DispatcherOptions) {}

  /** Says that there is something new, so that it need not wait for the next poll. */
  wake(): void {
    this.nudge.abort();
  }

  async run(signal: AbortSignal): Promise<void> {
    const { outbox, holder, leaseMs, clock, logger } = this.options;
    let renewedAt = clock.now();
    let failing = false;
    signal.addEventListener("abort", () => this.wake(), { once: true });
    while (!signal.aborted) {
      this.nudge = new AbortController();
      try {
        if (clock.now() - renewedAt > leaseMs / 3) {
          await outbox.renew(holder, leaseMs, [...this.active.keys()]);
          renewedAt = clock.now();
        }
        await this.startDueLanes(signal);
        failing = false;
      } catch (error) {
        if (!failing) logger.warn({ error: messageOf(error) }, "cannot read the outbox; deliveries wait");
        failing = true;
      }
      await clock.sleep(POLL_MS, this.nudge.signal).catch(() => {});
    }
    await Promise.all(this.active.values());
  }

  /** Delivers until nothing is due. */
  async drain(signal: AbortSignal = new AbortController().signal): Promise<void> {
    while ((await this.startDueLanes(signal)) > 0) await Promise.all(this.active.values());
  }

  private async startDueLanes(signal: AbortSignal): Promise<number> {
    const { outbox, holder, leaseMs, logger } = this.options;
    const routes = this.options.routes();
    if (routes !== this.routesSeen) {
      for (const left of await outbox.stranded([...routes.keys()])) logger.warn(left, strandedAdvice(left));
      this.routesSeen = routes;
    }
    const busy = [...this.active.keys()];
    const open = [...routes.keys()].filter((sink) => busy.filter((lane) => lane.sink === sink).length < LANES_PER_SINK);
    const lanes = open.length > 0 ? await outbox.take(holder, leaseMs, open, LANES_PER_SINK) : [];
    for (const lane of lanes) {
      const route = routes.get(lane.sink);
      // A lease that ran out while this process was frozen comes back to it with the turn still going.
      if (!route || busy.some((other) => other.stream === lane.stream && other.sink === lane.sink)) continue;
      const turn = this.turn(lane, route, signal)
        .then((report) => outbox.finish(holder, lane, report))
        .catch((error) =>
          logger.warn({ ...lane, error: messageOf(error) }, "cannot record deliveries; they may repeat"),
        )
        .finally(() => {
          this.active.delete(lane);
          this.wake();
        });
      this.active.set(lane, turn);
    }
    return lanes.length;
  }

  private async turn(lane: Lane, route: Route, signal: AbortSignal): Promise<LaneReport> {
    const { outbox, clock, onDelivery } = this.options;
    const { paceMs } = route.sink;
    const delivered: number[] = [];
    if (paceMs) await this.awaitSlot(lane.sink, paceMs, signal);
    // Read after the wait, so that what came in meanwhile joins the digest.
    const queue = await outbox.pending(lane, BATCH);
    const endsAt = clock.now() + TURN_MS;
    for (let head = queue[0]; head && !signal.aborted; head = queue[0]) {
      try {
        const count = await route.sink.send([head.message, ...queue.slice(1).map((next) => next.message)], signal);
        delivered.push(...queue.splice(0, count).map((delivery) => delivery.id));
        onDelivery?.(lane.sink, "delivered", count);
      } catch (error) {
        return signal.aborted ? { delivered } : { delivered, failed: this.failure(lane, route, head, error) };
      }
      if (paceMs || clock.now() >= endsAt) break;
    }
    return { delivered };
  }

  /** The rate limit is the sink's, so all of its lanes queue for it. */
  private async awaitSlot(sink: string, paceMs: number, signal: AbortSignal): Promise<void> {
    const { clock } = this.options;
    const wait = Math.max(0, (this.nextSendAt.get(sink) ?? 0) - clock.now());
    this.nextSendAt.set(sink, clock.now() + wait + paceMs);
    if (wait > 0) await clock.sleep(wait, signal).catch(() => {});
  }

  private failure(lane: Lane, route: Route, head: Delivery, cause: unknown): NonNullable<LaneReport["failed"]> {
    const { clock, logger, onDelivery } = this.options;
    const error = cause instanceof DeliveryError ? cause : new DeliveryError(messageOf(cause));
    const failed = { id: head.id, attempts: head.attempts + 1, error: error.message };
    const dead = failed.attempts >= Math.min(route.maxAttempts, error.retryable ? Infinity : REJECTED_ATTEMPTS);
    if (error.retryAfterMs !== undefined) {
      const retryInMs = Math.min(Math.max(error.retryAfterMs, route.retryMs), MAX_RETRY_AFTER_MS);
      this.nextSendAt.set(lane.sink, Math.max(this.nextSendAt.get(lane.sink) ?? 0, clock.now() + retryInMs));
      onDelivery?.(lane.sink, "retry", 1);
      return { ...failed, attempts: head.attempts, retryInMs };
    }
    onDelivery?.(lane.sink, dead ? "dead" : "retry", 1);
    logger[dead ? "error" : "warn"]({ ...lane, ...failed }, dead ? "delivery is now a dead letter" : "delivery failed");
    return dead ? failed : { ...failed, retryInMs: Math.min(route.retryMs * 2 ** head.attempts, MAX_BACKOFF_MS) };
  }
}
