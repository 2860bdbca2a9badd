import type { LedgerHistory } from "../../chain/ledger/history.js";
import type { LedgerBounds, SorobanRpcClient } from "../../chain/rpc/client.js";
import { assertSameNetwork } from "../../chain/rpc/rpc-history.js";
import { isFarBelow } from "../../chain/rpc/tip.js";
import { InputError } from "../../errors.js";

/** The first ledger of a source that has read nothing yet: the one asked for, or the tip. */
export async function resolveStart(
  { client, archive, signal }: { client: SorobanRpcClient; archive?: LedgerHistory; signal?: AbortSignal },
  wanted: number | undefined,
  { oldest, latest }: LedgerBounds,
): Promise<number> {
  if (wanted === undefined) return latest.sequence;
  const range = `the endpoints hold ledgers ${oldest.sequence} to ${latest.sequence}`;
  const refuse = (problem: string, hint: string) =>
    new InputError("start_out_of_range", `Cannot start at ledger ${wanted}: ${problem}`, { hint });
  if (!Number.isInteger(wanted) || wanted < 1 || isFarBelow(latest.sequence, wanted - 1)) {
    throw refuse(range, "Check that the ledger is one of this network.");
  }
  if (wanted >= oldest.sequence) return wanted;
  if (!archive) throw refuse(range, "Start within that range, or give an archive that holds the older ledgers.");
  await assertSameNetwork(client, archive, signal);
  const archived = (await archive.bounds(signal)).oldest.sequence;
  if (wanted >= archived) return wanted;
  throw refuse(`${range}, and the archive starts at ${archived}`, "Start at a ledger that one of them holds.");
}
