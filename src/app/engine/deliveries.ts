import { messageOf } from "../../errors.js";
import { OutboxStore } from "../../store/outbox-store.js";
import { SinkHealthStore } from "../../store/sink-health-store.js";
import { Dispatcher } from "../../watch/outbox/dispatcher.js";
import { newHolderId } from "../../watch/source/holder.js";
import type { EngineContext } from "./context.js";
import type { Inventory } from "./inventory.js";
import type { Routes } from "./routes.js";
import { announceSinks } from "./sink-notices.js";

const REVIEW_MS = 1_000;
const PRUNE_MS = 300_000;

/** Gives what delivers from the store's outbox to the sinks that are open, and tells of those that fail. */
export function createDispatcher(
  context: EngineContext,
  routes: Routes,
  inventory: () => Inventory,
): Pick<Dispatcher, "run"> {
  const { database, events, clock, logger } = context;
  const health = new SinkHealthStore(database);
  const dispatcher = new Dispatcher({
    ...context,
    outbox: new OutboxStore(database),
    health,
    holder: newHolderId(),
    routes: () => routes.current,
    onDelivery: (...delivery) => events.emit("delivery", ...delivery),
  });
  events.on("queued", () => dispatcher.wake());

  const announce = async () => {
    const notices = await announceSinks(database, inventory());
    for (const { type, message } of notices) logger.warn({ notice: type }, message);
    if (notices.length > 0) events.emit("queued");
  };
  const every = async (ms: number, signal: AbortSignal, chore: () => Promise<void>) => {
    let failing = false;
    while (!signal.aborted) {
      try {
        await chore();
        failing = false;
      } catch (error) {
        if (!failing) logger.warn({ error: messageOf(error) }, "cannot review the sinks; notices about them wait");
        failing = true;
      }
      await clock.sleep(ms, signal).catch(() => "stopping");
    }
  };
  return {
    async run(signal) {
      await Promise.all([
        dispatcher.run(signal),
        every(REVIEW_MS, signal, announce),
        every(PRUNE_MS, signal, () => health.pruneReceipts()),
      ]);
    },
  };
}
