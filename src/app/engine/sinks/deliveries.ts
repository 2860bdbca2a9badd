import { Dispatcher } from "../../../notify/outbox/dispatcher.js";
import { OutboxStore } from "../../../store/notify/outbox-store.js";
import { SinkHealthStore } from "../../../store/notify/sink-health-store.js";
import { newHolderId } from "../../../watch/source/holder.js";
import { announceSinks } from "../../health/sink-notices.js";
import type { EngineContext } from "../context.js";
import type { DesiredState } from "../resources/desired-state.js";
import type { OpenSinks } from "./open-sinks.js";

/** Gives the daemon's dispatcher, which delivers from the store's outbox to the sinks that are open. */
export function createDispatcher(context: EngineContext, sinks: OpenSinks): Dispatcher {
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
export async function reviewSinks({ database, events, logger }: EngineContext, desired: DesiredState): Promise<void> {
  const notices = await announceSinks(database, desired);
  for (const { type, message } of notices) logger.warn({ notice: type }, message);
  if (notices.length > 0) events.emit("queued");
}
