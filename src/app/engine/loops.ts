import { messageOf } from "../../base/errors.js";
import { ClockSteps } from "../../store/database/clock-steps.js";
import { OutboxStore } from "../../store/notify/outbox-store.js";
import { SinkHealthStore } from "../../store/notify/sink-health-store.js";
import { OutageWatch } from "../health/outage-watch.js";
import { type EngineContext, LEASES_PER_CLAIM } from "./context.js";
import { createDispatcher, reviewSinks } from "./deliveries.js";
import type { Inventory } from "./inventory.js";
import type { NetworkEngine } from "./network-engine.js";
import type { OpenSinks } from "./open-sinks.js";

const SYNC_MS = 1_000;
const CHORES_MS = 300_000;
const DAY_MS = 86_400_000;

type Loop = (signal: AbortSignal) => Promise<unknown>;

export interface DaemonParts {
  readonly context: EngineContext;
  readonly routes: OpenSinks;
  readonly networks: Iterable<NetworkEngine>;
  readonly inventory: () => Inventory;
  /** Takes on what other replicas have stored. */
  readonly keepInStep: () => Promise<void>;
}

/** Runs every loop of the daemon under its supervisor. Resolves once the daemon's signal has ended them all. */
export async function runLoops({ context, routes, networks, inventory, keepInStep }: DaemonParts): Promise<void> {
  const dispatcher = createDispatcher(context, routes);
  const prune = () =>
    new OutboxStore(context.database).prune(inventory().config.retentionDays * DAY_MS, context.signal);
  const loops: [string, Loop][] = [
    ["delivery", (signal) => dispatcher.run(signal)],
    ["reviewing sinks", every(context, SYNC_MS, () => reviewSinks(context, inventory()))],
    ["keeping in step with the store", every(context, SYNC_MS, keepInStep)],
    ["watching the store's clock", watchStoreClock(context)],
    ["pruning", every(context, CHORES_MS, prune)],
    ["pruning receipts", every(context, CHORES_MS, () => new SinkHealthStore(context.database).pruneReceipts())],
    ...[...networks].flatMap(loopsOf),
  ];
  await Promise.all(loops.map(([name, loop]) => context.supervisor.keep(name, loop)));
}

function loopsOf(engine: NetworkEngine): [string, Loop][] {
  const { context, watching, keeping, protocol } = engine;
  const outages = new OutageWatch(context, (transaction, notices) => engine.record(transaction, notices));
  const loops: Record<string, Loop> = {
    "the source": (signal) => watching.source.run(signal),
    "the channel supply": (signal) => keeping.channels?.run(signal) ?? untilStopped(signal),
    "the runner": (signal) => keeping.runner.run(signal),
    "the verifier": (signal) => keeping.verifier.run(signal),
    "the fee watch": (signal) => keeping.feeWatch.run(signal),
    "the protocol watch": (signal) => protocol.run(signal),
    "the outage watch": every(context, SYNC_MS, () => outages.look(watching.source.status())),
    "applying the config": every(context, SYNC_MS, () => engine.followStore()),
    "checking accounts": every(context, CHORES_MS, () => keeping.checkAccounts()),
  };
  return Object.entries(loops).map(([name, loop]) => [`${context.network}: ${name}`, loop]);
}

function watchStoreClock(context: EngineContext): Loop {
  const { database, clock, logger, leaseMs } = context;
  const steps = new ClockSteps(database, clock, { leaseMs, claimMs: leaseMs * LEASES_PER_CLAIM });
  return every(context, SYNC_MS, async () => {
    const stepMs = await steps.look();
    if (stepMs) logger.warn({ stepMs }, "The store's clock was set back, so its leases and retries were shortened");
  });
}

function untilStopped(signal: AbortSignal): Promise<unknown> {
  return new Promise((resolve) => signal.addEventListener("abort", resolve, { once: true }));
}

/** A chore that keeps failing for one reason, as while the store is away, is logged once. */
function every({ clock, logger }: EngineContext, ms: number, chore: () => Promise<unknown>): Loop {
  return async (signal) => {
    for (let lastError: string | undefined; !signal.aborted; await clock.sleep(ms, signal)) {
      try {
        await chore();
        lastError = undefined;
      } catch (cause) {
        const error = messageOf(cause);
        if (error !== lastError && !signal.aborted) logger.warn({ error }, "A chore failed and will be tried again");
        lastError = error;
      }
    }
  };
}
