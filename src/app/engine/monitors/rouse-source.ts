import { pause } from "../../../base/clock.js";
import { within } from "../../../base/within.js";
import { sourceStore } from "../../../store/watch/source-store.js";
import type { Source } from "../components.js";
import type { NetworkContext } from "../context.js";

/** A holder on another replica looks at the store every second. One that takes this long is stuck, and not dozing. */
const PATIENCE_MS = 5_000;
const LOOK_EVERY_MS = 50;

/** Keeps a network's source awake, on whichever replica holds it, and resolves once it has read what it dozed through. */
export async function rouseSource(context: NetworkContext, source: Source): Promise<void> {
  const { network, database, tip, clock, signal } = context;
  const store = sourceStore(database);
  const record = await store.get(network);
  if (!record?.lease || record.paused) return;
  await store.rouse(network);
  await source.refresh();
  if (!record.isDozing && !tip.isDozing) return;

  const giveUpAt = clock.now() + PATIENCE_MS;
  const asking = tip.current(signal).catch(() => undefined);
  const { sequence = 0 } = (await within(PATIENCE_MS, asking, clock)) ?? {};
  while (clock.now() < giveUpAt && !signal.aborted) {
    const { cursor = 0 } = await source.refresh();
    if (cursor >= sequence) return;
    await pause(clock, LOOK_EVERY_MS, signal);
  }
}
