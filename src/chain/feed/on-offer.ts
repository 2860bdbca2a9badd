// Checks the ledgers that someone asks for against those that the endpoints, the archive and archive nodes hold.

import { InputError } from "../../base/errors.js";
import { heldBy, type LedgerSpan, spanWithin } from "../ledger/history.js";
import type { LedgerBounds, SorobanRpcClient } from "../rpc/client.js";
import { isFarBelow } from "../rpc/tip/tip-evidence.js";
import { type LedgerSources, OlderLedgers } from "./archive/older-ledgers.js";

/** The pause before each further question. */
const PAUSES_MS = [0, 0, 0, 0, 50, 100, 200, 400, 800];
const ASKS_FOR_THE_TIP = 5;

/**
 * The endpoints' range, for a caller that will not look again. Behind a balancer one answer may come from a node that
 * lags, so a tip below `reach` is believed only after several more, and with `toTip` the highest of five is taken.
 */
async function confirmedBounds(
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

/** The first ledger of a source that has read nothing yet: the one asked for, or the tip. */
export async function resolveStart(
  { signal, ...sources }: LedgerSources & { signal?: AbortSignal },
  wanted: number | undefined,
  seen: LedgerBounds,
): Promise<number> {
  if (wanted === undefined) return seen.latest.sequence;
  const isTooNew = ({ sequence }: LedgerBounds["latest"]) => isFarBelow(sequence, wanted - 1);
  const { oldest, latest } = isTooNew(seen.latest)
    ? await confirmedBounds(sources.client, { reach: wanted - 1 }, signal)
    : seen;
  const range = `the endpoints hold ledgers ${oldest.sequence} to ${latest.sequence}`;
  const refuse = (problem: string, hint: string) =>
    new InputError("start_out_of_range", `Cannot start at ledger ${wanted}: ${problem}`, { hint });
  if (!Number.isInteger(wanted) || wanted < 1 || isTooNew(latest)) {
    throw refuse(range, "Check that the ledger is one of this network.");
  }
  if (wanted >= oldest.sequence) return wanted;

  const older = new OlderLedgers(sources);
  const bounds = await older.archiveBounds(signal);
  const archived = bounds && heldBy(bounds).from;
  if (archived !== undefined && wanted >= archived) return wanted;
  if (await older.nodes.find(wanted, signal)) return wanted;
  if (archived === undefined) {
    throw refuse(range, "Start within that range, or give an archive that holds the older ledgers.");
  }
  throw refuse(`${range}, and the archive starts at ${archived}`, "Start at a ledger that one of them holds.");
}

/**
 * Fills in the ends of a range from what the endpoints and the archive advertise, and refuses an end that is not on
 * offer. An archive node may hold all of history, so its older ledgers are read only when `from` asks for them.
 */
export async function spanOnOffer(
  sources: LedgerSources,
  wanted: Partial<LedgerSpan>,
  signal?: AbortSignal,
): Promise<LedgerSpan> {
  const reach = wanted.to ?? wanted.from;
  const nodes = await confirmedBounds(sources.client, { reach, toTip: wanted.to === undefined }, signal);
  const older = new OlderLedgers(sources);
  const archived = await older.archiveBounds(signal);
  let oldest = Math.min(nodes.oldest.sequence, archived?.oldest.sequence ?? Infinity);
  const { from = oldest } = wanted;
  if (from < oldest && (await older.nodes.find(from, signal))) oldest = from;
  return spanWithin({ from: oldest, to: nodes.latest.sequence }, wanted, "the history on offer");
}
