import { within } from "../../../base/within.js";
import type { LedgerStamp } from "../../../chain/ledger/views.js";
import { sourceStore } from "../../../store/watch/source-store.js";
import type { NetworkContext } from "../context.js";

/** The holder looks at the store every second. One that takes this long is stuck, and not dozing. */
const PATIENCE_MS = 5_000;
const LOOK_EVERY_MS = 50;

interface Rousing
  extends Pick<NetworkContext, "network" | "database" | "clock">,
    Partial<Pick<NetworkContext, "signal">> {
  readonly askForTip: (signal: AbortSignal) => Promise<LedgerStamp>;
  /** Set by a holder that dozes, which the store shows only from its next renewal. */
  readonly isDozing?: boolean;
}

/** Keeps a network's source awake, in whichever process holds it, and resolves once it has read what it dozed through. */
export async function rouseSource({ network, database, clock, signal, askForTip, isDozing }: Rousing): Promise<void> {
  const store = sourceStore(database);
  const record = await store.get(network);
  if (!record?.lease || record.paused) return;
  await store.rouse(network);
  if (!record.isDozing && !isDozing) return;

  const giveUpAt = clock.now() + PATIENCE_MS;
  const asking = new AbortController();
  const tip = await within(
    PATIENCE_MS,
    askForTip(asking.signal).catch(() => undefined),
    clock,
  );
  asking.abort();
  while (tip && clock.now() < giveUpAt && !signal?.aborted) {
    const { cursor = 0 } = (await store.get(network)) ?? {};
    if (cursor >= tip.sequence) return;
    await clock.sleep(LOOK_EVERY_MS);
  }
}
