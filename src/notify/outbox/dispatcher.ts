import { setMaxListeners } from "node:events";
import { setImmediate as afterPendingIo } from "node:timers/promises";
import pLimit from "p-limit";
import { breathe } from "../../base/breathe.js";
import { type Clock, pause } from "../../base/clock.js";
import { messageOf } from "../../base/errors.js";
import { getOrAdd } from "../../base/get-or-add.js";
import type { Logger } from "../../base/logger.js";
import type { Alert, DeliveryError } from "../sinks/sink.js";
import { afterFailure, type Failed, type Undelivered } from "./failure.js";
import { type Lane, type LaneReport, type Outbox, strandedAdvice } from "./outbox.js";
import type { Route, RouteTable } from "./route.js";
import { alertOf, Sender } from "./sender.js";
import type { SinkHealth } from "./sink-health.js";

const BATCH = 100;
/** A lane's progress is stored at least this often, which bounds the repeats after a crash. */
const RUN_MS = 1_000;
const LANES_PER_SINK = 64;
const LANES_PER_COMMIT = 64;
const POLL_MS = 250;

interface DispatcherOptions {
  outbox: Outbox;
  health: SinkHealth;
  holder: string;
  leaseMs: number;
  routes: () => RouteTable;
  clock: Clock;
  logger: Logger;
  onDelivery?: (sink: string, outcome: "delivered" | "retry" | "dead", count: number) => void;
}

interface LaneRun {
  readonly delivered: readonly number[];
  readonly stoppedAt?: { readonly deliveries: Undelivered; readonly error: DeliveryError };
}

/** Delivers from the outbox: each lane in order and at least once, and no lane waiting on another. */
export class Dispatcher {
  /** Each run resolves to whether it tried a delivery. */
  private readonly active = new Map<Lane, Promise<boolean>>();
  /**
   * Lanes are taken and given back one at a time, so that `active` agrees with the store. A lane that was given back
   * during a take would be leased again while it still counted as active, and stand idle until that lease ran out.
   */
  private readonly leasing = pLimit(1);
  /** Runs that have ended, and whose lanes are yet to be given back. */
  private readonly ended: { lane: Lane; report: LaneReport }[] = [];
  private readonly nextSendAt = new Map<string, number>();
  private readonly senders = new WeakMap<Route, Sender>();
  private nudge = new AbortController();
  private routesSeen: RouteTable | undefined;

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
      await pause(clock, POLL_MS, this.nudge.signal);
      await breathe();
    }
    await Promise.all(this.active.values());
  }

  /** Delivers until nothing is due. */
  async drain(signal: AbortSignal = new AbortController().signal): Promise<void> {
    // Every send under way listens for it.
    setMaxListeners(0, signal);
    for (let tried = true; tried; ) {
      await this.startDueLanes(signal);
      tried = (await Promise.all(this.active.values())).includes(true);
    }
  }

  private async startDueLanes(signal: AbortSignal): Promise<void> {
    const { outbox, logger } = this.options;
    const routes = this.options.routes();
    if (routes !== this.routesSeen) {
      for (const left of await outbox.stranded([...routes.keys()])) logger.warn(left, strandedAdvice(left));
      this.routesSeen = routes;
    }
    await this.leasing(async () => {
      const busy = [...this.active.keys()];
      for (const lane of await this.takeLanes(routes, busy)) {
        const route = routes.get(lane.sink);
        // A lease that ran out while this process was frozen comes back to it with the run still going.
        if (!route || busy.some((other) => other.stream === lane.stream && other.sink === lane.sink)) continue;
        this.active.set(lane, this.serve(lane, route, signal));
      }
    });
  }

  private async takeLanes(routes: RouteTable, busy: readonly Lane[]): Promise<Lane[]> {
    const { outbox, health, holder, leaseMs } = this.options;
    const holds = await health.holds(routes);
    const open: string[] = [];
    const lanes: Lane[] = [];
    for (const sink of routes.keys()) {
      const hold = holds.get(sink);
      const runs = busy.filter((lane) => lane.sink === sink).length;
      if (hold === undefined && runs < LANES_PER_SINK) open.push(sink);
      if (hold === "due" && runs === 0) lanes.push(...(await outbox.take(holder, leaseMs, [sink], 1)));
    }
    if (open.length > 0) lanes.push(...(await outbox.take(holder, leaseMs, open, LANES_PER_SINK)));
    return lanes;
  }

  private async serve(lane: Lane, route: Route, signal: AbortSignal): Promise<boolean> {
    try {
      const tried = await this.record(lane, route, await this.deliver(lane, route, signal));
      // A lane that had nothing to try is due again at once, and must wait for the poll.
      if (tried) this.wake();
      return tried;
    } catch (error) {
      this.abandon(lane, error);
      return false;
    }
  }

  private abandon(lane: Lane, error: unknown): void {
    this.options.logger.warn({ ...lane, error: messageOf(error) }, "cannot record deliveries; they may repeat");
    this.active.delete(lane);
  }

  private async deliver(lane: Lane, route: Route, signal: AbortSignal): Promise<LaneRun> {
    const { outbox, health, clock, onDelivery } = this.options;
    const { paceMs } = route.sink;
    const delivered: number[] = [];
    if (paceMs && !(await this.awaitSlot(lane.sink, route, paceMs, signal))) return { delivered };
    // Read after the wait, so that what came in meanwhile joins the digest.
    const pending = await outbox.pending(lane, BATCH);
    if (pending.length === 0) await health.recount(lane);
    const alerts = pending.map(({ message }) => alertOf(message));
    const receipts = health.receipts(lane.sink);
    const sender = getOrAdd(this.senders, route, () => new Sender(route));
    const endsAt = clock.now() + RUN_MS;
    for (let head = pending[0]; head && !signal.aborted; head = pending[0]) {
      try {
        const waiting = alerts.slice(delivered.length) as [Alert, ...Alert[]];
        const count = await sender.send(waiting, signal, receipts);
        delivered.push(...pending.splice(0, count).map(({ id }) => id));
        onDelivery?.(lane.sink, "delivered", count);
      } catch (error) {
        const stoppedAt = { deliveries: [head, ...pending.slice(1)] as const, error: error as DeliveryError };
        // A send that was cut short by a stop or by new settings costs no attempt.
        return signal.aborted || !this.isCurrent(lane.sink, route) ? { delivered } : { delivered, stoppedAt };
      }
      if (paceMs || clock.now() >= endsAt) break;
      await breathe();
    }
    return { delivered };
  }

  private isCurrent(sink: string, route: Route): boolean {
    return this.options.routes().get(sink) === route;
  }

  /** The rate limit is the sink's, so all of its lanes queue for it. False if the sink was held or changed meanwhile. */
  private async awaitSlot(sink: string, route: Route, paceMs: number, signal: AbortSignal): Promise<boolean> {
    const { clock, health } = this.options;
    const wait = Math.max(0, (this.nextSendAt.get(sink) ?? 0) - clock.now());
    this.nextSendAt.set(sink, clock.now() + wait + paceMs);
    if (wait === 0) return true;
    await pause(clock, wait, signal);
    const holds = await health.holds(new Map([[sink, route]]));
    return holds.get(sink) !== "waiting" && this.isCurrent(sink, route);
  }

  /** Gives the lane back, and says whether the run tried a delivery. */
  private async record(lane: Lane, route: Route, { delivered, stoppedAt }: LaneRun): Promise<boolean> {
    const { health } = this.options;
    const failed = stoppedAt && this.failure(lane, route, stoppedAt.deliveries, stoppedAt.error);
    try {
      // A hold must be in place before the lane is free, or another replica would take it.
      if (delivered.length > 0) await health.delivered(lane);
      // Alerts that a sink gives up on have their own notice, and say nothing of its health.
      if (stoppedAt && !stoppedAt.error.deadLetters) await health.failed(lane, route, stoppedAt.error);
    } finally {
      await this.giveBack(lane, { delivered, failed });
    }
    return delivered.length > 0 || failed !== undefined;
  }

  /** Runs that end together share a commit. Their rows share pages, which a commit for each would write again. */
  private async giveBack(lane: Lane, report: LaneReport): Promise<void> {
    this.ended.push({ lane, report });
    await afterPendingIo();
    await this.leasing(() => this.storeEnded());
  }

  private async storeEnded(): Promise<void> {
    const { outbox, holder } = this.options;
    const ended = this.ended.splice(0, LANES_PER_COMMIT);
    if (ended.length === 0) return;
    try {
      await outbox.inOneCommit(async (writer) => {
        for (const { lane, report } of ended) {
          await writer.finish(holder, lane, report);
          await breathe();
        }
      });
      for (const { lane } of ended) this.active.delete(lane);
    } catch (error) {
      for (const { lane } of ended) this.abandon(lane, error);
    }
  }

  private failure(lane: Lane, route: Route, deliveries: Undelivered, error: DeliveryError): Failed {
    const { clock, logger, onDelivery } = this.options;
    const failed = afterFailure(route, deliveries, error);
    const { retryInMs } = failed;
    const details = { ...lane, ...failed };
    onDelivery?.(lane.sink, retryInMs === undefined ? "dead" : "retry", 1 + (failed.others?.length ?? 0));
    if (retryInMs === undefined) logger.error(details, "delivery is now a dead letter");
    else if (error.hold)
      logger.warn({ ...lane, error: error.message }, "the sink's set-up is at fault; its alerts wait");
    else if (error.retryAfterMs === undefined) logger.warn(details, "delivery failed");
    else this.nextSendAt.set(lane.sink, Math.max(this.nextSendAt.get(lane.sink) ?? 0, clock.now() + retryInMs));
    return failed;
  }
}
