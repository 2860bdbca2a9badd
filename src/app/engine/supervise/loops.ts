import { once } from "node:events";
import { messageOf } from "../../../base/errors.js";
import { Dispatcher } from "../../../notify/outbox/dispatcher.js";
import { ClockSteps } from "../../../store/database/clock-steps.js";
import { OutboxStore } from "../../../store/notify/outbox-store.js";
import { SinkHealthStore } from "../../../store/notify/sink-health-store.js";
import { newHolderId } from "../../../watch/source/holder.js";
import { DAY_MS } from "../../health/notice-day.js";
import { OutageWatch } from "../../health/outage-watch.js";
import { announceSinks } from "../../health/sink-notices.js";
import { type EngineContext, LEASES_PER_CLAIM } from "../context.js";
import type { NetworkEngine } from "../network-engine.js";
import type { DesiredState } from "../resources/desired-state.js";
import type { OpenSinks } from "../sinks/open-sinks.js";
import type { ManifestFetcher } from "../workers/manifest-fetcher.js";

const SYNC_MS = 1_000;
const REVIEW_MS = 2_000;
const RECHECK_MS = 15_000;
const CHORES_MS = 300_000;

type Loop = (signal: AbortSignal, name: string) => Promise<unknown>;

interface DaemonParts {
  readonly context: EngineContext;
  readonly sinks: OpenSinks;
  readonly networks: Iterable<NetworkEngine>;
  readonly manifests: ManifestFetcher;
  readonly desired: () => DesiredState;
  /** Takes on what other replicas have stored. */
  readonly keepInStep: () => Promise<void>;
  readonly reviewConcerns: () => Promise<void>;
}

/** Runs every loop of the daemon under its supervisor. Resolves once the daemon's signal has ended them all. */
export async function runLoops(parts: DaemonParts): Promise<void> {
  const { context, sinks, networks, manifests, desired, keepInStep } = parts;
  const dispatcher = createDispatcher(context, sinks);
  const prune = () => new OutboxStore(context.database).prune(desired().config.retentionDays * DAY_MS, context.signal);
  const loops: [string, Loop][] = [
    ["delivery", (signal) => dispatcher.run(signal)],
    ["reviewing sinks", every(context, SYNC_MS, () => reviewSinks(context, desired()))],
    ["reviewing concerns", every(context, REVIEW_MS, parts.reviewConcerns)],
    ["keeping in step with the store", every(context, SYNC_MS, keepInStep, "configOutdated")],
    ["fetching manifests", every(context, SYNC_MS, () => manifests.fetchDue(), "manifestOutdated")],
    ["watching the store's clock", watchStoreClock(context)],
    ["following lists", every(context, SYNC_MS, () => context.lists.refreshAll())],
    ["compacting lists", every(context, CHORES_MS, () => context.lists.compact())],
    ["pruning", every(context, CHORES_MS, prune)],
    ["pruning receipts", every(context, CHORES_MS, () => new SinkHealthStore(context.database).pruneReceipts())],
    ...[...networks].flatMap(loopsOf),
  ];
  await Promise.all(loops.map(([name, loop]) => context.supervisor.keep(name, (signal) => loop(signal, name))));
}

function loopsOf({
  context,
  monitors,
  reads,
  replayer,
  workers,
  keeper,
  protocol,
  applier,
}: NetworkEngine): [string, Loop][] {
  const outages = new OutageWatch(context);
  const applyConfig = async () => {
    const again = await workers.hasOutdatedCopy();
    await applier.apply({ again }).catch(() => "shown as its problem");
  };
  const loops: Record<string, Loop> = {
    "the source": (signal) => monitors.source.run(signal),
    "the conditions' calls": every(context, SYNC_MS, () => reads.calls.readDue()),
    "the conditions' entries": every(context, SYNC_MS, () => reads.entries.readDue()),
    replays: every(context, SYNC_MS, () => replayer.work(), "replayRequested"),
    "the channel supply": (signal) => workers.channels?.run(signal) ?? once(signal, "abort"),
    "the anchors": (signal) => workers.anchors.keeper?.run(signal) ?? once(signal, "abort"),
    "other operators' anchors": every(context, SYNC_MS, () => workers.anchors.standDown.keepUp()),
    "the runner": (signal) => workers.runner.run(signal),
    // A runner looks at the store in each ledger that it sees, and an order may be stored by another process.
    "looking for orders": every(context, SYNC_MS, async () => context.tip.isDozing && workers.runner.wake()),
    // The source itself looks only when it renews its lease, which may be rare.
    "looking for new monitors": every(context, SYNC_MS, async () => context.tip.isDozing && monitors.source.refresh()),
    "the verifier": (signal) => workers.verifier.run(signal),
    keepAlive: (signal) => keeper.run(signal),
    "the fee watch": (signal) => workers.feeWatch.run(signal),
    "the protocol watch": (signal) => protocol.run(signal),
    "the outage watch": every(context, SYNC_MS, () => outages.look(monitors.source.status())),
    "applying the config": every(context, SYNC_MS, applyConfig, "configOutdated"),
    "checking accounts": every(context, CHORES_MS, () => workers.checkAccounts()),
    "checking accounts again": every(context, RECHECK_MS, () => workers.recheckAccounts()),
  };
  return Object.entries(loops).map(([name, loop]) => [`${context.network}: ${name}`, loop]);
}

/** Gives the daemon's dispatcher, which delivers from the store's outbox to the sinks that are open. */
function createDispatcher(context: EngineContext, sinks: OpenSinks): Dispatcher {
  const { database, events } = context;
  const dispatcher = new Dispatcher({
    ...context,
    outbox: new OutboxStore(database),
    health: new SinkHealthStore(database),
    holder: newHolderId(),
    routes: () => sinks.current,
    onDelivery: (...delivery) => events.emit("delivery", ...delivery),
  });
  events.on("queued", () => dispatcher.wake());
  return dispatcher;
}

/** Tells of the sinks whose trouble has begun or ended. */
async function reviewSinks({ database, events, logger }: EngineContext, desired: DesiredState): Promise<void> {
  const notices = await announceSinks(database, desired);
  for (const { type, message } of notices) logger.warn({ notice: type }, message);
  if (notices.length > 0) events.emit("queued");
}

function watchStoreClock(context: EngineContext): Loop {
  const { database, clock, logger, leaseMs } = context;
  const steps = new ClockSteps(database, clock, { leaseMs, claimMs: leaseMs * LEASES_PER_CLAIM });
  return every(context, SYNC_MS, async () => {
    const stepMs = await steps.look();
    if (stepMs) logger.warn({ stepMs }, "The store's clock was set back, so its leases and retries were shortened");
  });
}

/**
 * Runs a chore with pauses, which the event `wakeOn` cuts short. One that keeps failing for one reason, as while the
 * store is away, is logged once.
 */
function every(
  context: EngineContext,
  ms: number,
  chore: () => Promise<unknown>,
  wakeOn?: "configOutdated" | "manifestOutdated" | "replayRequested",
): Loop {
  const { clock, logger, events, signal, supervisor } = context;
  let pause: AbortController | undefined;
  const wake = () => pause?.abort();
  signal.addEventListener("abort", wake);
  if (wakeOn) events.on(wakeOn, wake);
  return async (_signal, name) => {
    while (!signal.aborted) {
      // It is made before the chore runs, so that an event meanwhile is not lost.
      pause = new AbortController();
      try {
        await chore();
        supervisor.failingChores.delete(name);
      } catch (cause) {
        const error = messageOf(cause);
        const isNews = error !== supervisor.failingChores.get(name) && !signal.aborted;
        if (isNews) logger.warn({ error }, "A chore failed and will be tried again");
        supervisor.failingChores.set(name, error);
      }
      await clock.sleep(ms, pause.signal).catch(() => "woken");
    }
  };
}
