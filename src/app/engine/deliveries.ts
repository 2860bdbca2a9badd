import { OutboxStore } from "../../store/outbox-store.js";
import { Dispatcher } from "../../watch/outbox/dispatcher.js";
import { newHolderId } from "../../watch/source/holder.js";
import type { EngineContext } from "./context.js";
import type { Inventory } from "./inventory.js";
import type { Routes } from "./routes.js";

/** Gives the daemon's dispatcher, which delivers from the store's outbox to the sinks that are open. */
export function createDispatcher(context: EngineContext, routes: Routes, _inventory: () => Inventory): Dispatcher {
  const { database, events } = context;
  const dispatcher = new Dispatcher({
    ...context,
    outbox: new OutboxStore(database),
    holder: newHolderId(),
    routes: () => routes.current,
    onDelivery: (...delivery) => events.emit("delivery", ...delivery),
  });
  events.on("queued", () => dispatcher.wake());
  return dispatcher;
}
