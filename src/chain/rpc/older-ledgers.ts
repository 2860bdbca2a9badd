import type { SiderealError } from "../../base/errors.js";
import type { LedgerHistory, LedgerSpan } from "../ledger/history.js";
import type { LedgerView } from "../ledger/views.js";
import type { SorobanRpcClient } from "./client.js";
import { Datastore } from "./datastore.js";
import { assertSameNetwork } from "./pool/same-network.js";
import { hasCode } from "./rpc-error.js";
import type { WholeReadOptions } from "./whole-ledgers.js";

/** How many ledgers come from the endpoints before the archive is tried again. */
const DETOUR_LEDGERS = 64;

export interface LedgerSources {
  readonly client: SorobanRpcClient;
  readonly archive?: LedgerHistory;
}

/**
 * Ledgers that the endpoints say they have dropped: from the archive, which costs no quota, and where that lacks them
 * from an archive node. Throws `ledger_missing` at the first that neither has.
 */
export async function* olderLedgers(
  { client, archive }: LedgerSources,
  { from, to }: LedgerSpan,
  options: WholeReadOptions,
): AsyncGenerator<LedgerView> {
  const datastore = Datastore.of(client);
  if (!archive) return yield* datastore.read({ from, to }, options);
  await assertSameNetwork(client, archive, options.signal);

  let next = from;
  async function* untilMissing(
    ledgers: AsyncIterable<LedgerView>,
  ): AsyncGenerator<LedgerView, SiderealError | undefined> {
    try {
      for await (const ledger of ledgers) {
        next = ledger.sequence + 1;
        yield ledger;
      }
      return undefined;
    } catch (error) {
      if (hasCode(error, "ledger_missing")) return error;
      throw error;
    }
  }
  while (next <= to) {
    const notArchived = yield* untilMissing(archive.ledgers({ from: next, to }, options.signal));
    if (!notArchived) return;
    const lacking = next;
    yield* untilMissing(datastore.read({ from: next, to: Math.min(to, next + DETOUR_LEDGERS - 1) }, options));
    if (next === lacking) throw notArchived;
  }
}
