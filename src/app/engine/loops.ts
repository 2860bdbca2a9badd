import { messageOf } from "../../errors.js";
import { OutboxStore } from "../../store/outbox-store.js";
import type { EngineContext } from "./context.js";
import { createDispatcher } from "./deliveries.js";
import type { Inventory } from "./inventory.js";
import type { NetworkEngine } from "./network-engine.js";
import type { Routes } from "./routes.js";

const SYNC_MS = 1_000;
const CHORES_MS = 300_000;
const DAY_MS = 86_400_000;

type Loop = (signal: AbortSignal) => Promise<unknown>;

export interface DaemonParts {
  readonly context: EngineContext;
  readonly routes: Routes;
  readonly networks: Iterable<NetworkEngine>;
  readonly inventory: () => Inventory;
  /** Takes on what other replicas have stored. */
  readonly keepInStep: () => Promise<void>;
}

/** Runs every loop of the daemon under its supervisor. Resolves once the daemon's signal has ended them all. */
export async function runLoops({ context, routes, networks, inventory, keepInStep }: DaemonParts): Promise<void> {
  const dispatcher = createDispatcher(context, routes, inventory);
  const prune = () => new OutboxStore(context.database).prune(inventory().config.retentionDays * DAY_MS);
  const loops: [string, Loop][] = [
    ["delivery", (signal) => dispatcher.run(signal)],
    ["keeping in step with the store", every(context, SYNC_MS, keepInStep)],
    ["pruning", every(context, CHORES_MS, prune)],
    ...[...networks].flatMap(loopsOf),
  ];
  await Promise.all(loops.map(([name, loop]) => context.supervisor.keep(name, loop)));
}

function loopsOf(engine: NetworkEngine): [string, Loop][] {
  const { context, watching, keeping, protocol } = engine;
  const loops: Record<string, Loop> = {
    "the source": (signal) => watching.source.run(signal),
    "the channel supply": (signal) => keeping.channels?.run(signal) ?? untilStopped(signal),
    "the runner": (signal) => keeping.runner.run(signal),
    "the backstop": (signal) => keeping.backstop.run(signal),
    "the verifier": (signal) => keeping.verifier.run(signal),
    "the fee watch": (signal) => keeping.feeWatch.run(signal),
    "the protocol watch": (signal) => protocol.run(signal),
    "applying the config": every(context, SYNC_MS, () => engine.settle().catch(() => "shown as its problem")),
    "checking accounts": every(context, CHORES_MS, () => keeping.checkAccounts()),
  };
  return Object.entries(loops).map(([name, loop]) => [`${context.network}: ${name}`, loop]);
}

function untilStopped(signal: AbortSignal): Promise<unknown> {
  return new Promise((resolve) => signal.addEventListener("abort", resolve, { once: true }));
}

function every({ clock, logger }: EngineContext, ms: number, chore: () => Promise<unknown>): Loop {
  return async (signal) => {
    while (!signal.aborted) {
      await chore().catch((error: unknown) => {
        if (!signal.aborted) logger.warn({ error: messageOf(error) }, "A chore failed and will be tried again");
      });
      await clock.sleep(ms, signal);
    }
  };
}
