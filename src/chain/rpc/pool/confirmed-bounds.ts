import type { LedgerBounds, SorobanRpcClient } from "../client.js";

/** The pause before each further question. */
const PAUSES_MS = [0, 0, 0, 0, 50, 100, 200, 400, 800];
const ASKS_FOR_THE_TIP = 5;

/**
 * The endpoints' range, for a caller that will not look again. Behind a balancer one answer may come from a node that
 * lags, so a tip below `reach` is believed only after several more, and with `toTip` the highest of five is taken.
 */
export async function confirmedBounds(
  client: SorobanRpcClient,
  { reach = 0, toTip = false }: { reach?: number; toTip?: boolean },
  signal?: AbortSignal,
): Promise<LedgerBounds> {
  let best = await client.bounds(signal);
  for (const [index, pauseMs] of PAUSES_MS.entries()) {
    const askedEnough = !toTip || index + 1 >= ASKS_FOR_THE_TIP;
    if (askedEnough && best.latest.sequence >= reach) break;
    if (pauseMs > 0) await client.pool.clock.sleep(pauseMs, signal);
    client.pool.reconnect();
    const next = await client.bounds(signal);
    if (next.latest.sequence >= best.latest.sequence) best = next;
  }
  return best;
}
