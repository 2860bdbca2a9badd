import { SiderealError } from "../../base/errors.js";
import type { LedgerSpan } from "../../chain/ledger/history.js";
import { Datastore } from "../../chain/rpc/datastore.js";
import type { LedgerSources } from "../../chain/rpc/older-ledgers.js";
import { confirmedBounds } from "../../chain/rpc/pool/confirmed-bounds.js";
import { assertSameNetwork } from "../../chain/rpc/pool/same-network.js";

/**
 * Fills in the ends of a range from what the endpoints and the archive advertise, and refuses an end that is not on
 * offer. An archive node may hold all of history, so its older ledgers are read only when `from` asks for them.
 */
export async function spanOnOffer(
  { client, archive }: LedgerSources,
  wanted: Partial<LedgerSpan>,
  signal?: AbortSignal,
): Promise<LedgerSpan> {
  const reach = wanted.to ?? wanted.from;
  const nodes = await confirmedBounds(client, { reach, toTip: wanted.to === undefined }, signal);
  const latest = nodes.latest.sequence;
  let oldest = nodes.oldest.sequence;
  if (archive) {
    await assertSameNetwork(client, archive, signal);
    oldest = Math.min(oldest, (await archive.bounds(signal)).oldest.sequence);
  }
  const { from = oldest, to = latest } = wanted;
  if (from < oldest && (await Datastore.of(client).find(from, signal))) oldest = from;
  const outside = [from, to].find((end) => end < oldest || end > latest);
  if (outside === undefined) return { from, to };
  const held = `the history on offer runs from ${oldest} to ${latest}`;
  throw new SiderealError("ledger_missing", `Ledger ${outside} is missing: ${held}`);
}
