import { InputError } from "../../base/errors.js";
import { heldBy } from "../../chain/ledger/history.js";
import type { LedgerBounds } from "../../chain/rpc/client.js";
import { Datastore } from "../../chain/rpc/datastore.js";
import type { LedgerSources } from "../../chain/rpc/older-ledgers.js";
import { confirmedBounds } from "../../chain/rpc/pool/confirmed-bounds.js";
import { assertSameNetwork } from "../../chain/rpc/pool/same-network.js";
import { isFarBelow } from "../../chain/rpc/tip/tip-evidence.js";

/** The first ledger of a source that has read nothing yet: the one asked for, or the tip. */
export async function resolveStart(
  { client, archive, signal }: LedgerSources & { signal?: AbortSignal },
  wanted: number | undefined,
  seen: LedgerBounds,
): Promise<number> {
  if (wanted === undefined) return seen.latest.sequence;
  const isTooNew = ({ sequence }: LedgerBounds["latest"]) => isFarBelow(sequence, wanted - 1);
  const { oldest, latest } = isTooNew(seen.latest)
    ? await confirmedBounds(client, { reach: wanted - 1 }, signal)
    : seen;
  const range = `the endpoints hold ledgers ${oldest.sequence} to ${latest.sequence}`;
  const refuse = (problem: string, hint: string) =>
    new InputError("start_out_of_range", `Cannot start at ledger ${wanted}: ${problem}`, { hint });
  if (!Number.isInteger(wanted) || wanted < 1 || isTooNew(latest)) {
    throw refuse(range, "Check that the ledger is one of this network.");
  }
  if (wanted >= oldest.sequence) return wanted;

  if (archive) await assertSameNetwork(client, archive, signal);
  const archived = archive && heldBy(await archive.bounds(signal)).from;
  if (archived !== undefined && wanted >= archived) return wanted;
  if (await Datastore.of(client).find(wanted, signal)) return wanted;
  if (archived === undefined) {
    throw refuse(range, "Start within that range, or give an archive that holds the older ledgers.");
  }
  throw refuse(`${range}, and the archive starts at ${archived}`, "Start at a ledger that one of them holds.");
}
