import type { HistoryBounds, LedgerHistory, LedgerSpan } from "../../ledger/history.js";
import type { LedgerStamp, LedgerView } from "../../ledger/views.js";
import type { SorobanRpcClient } from "../../rpc/client.js";
import type { ReadOptions } from "../../rpc/pool/pool.js";
import { hasCode } from "../../rpc/rpc-error.js";
import { ArchiveNodes } from "./archive-nodes.js";
import { assertSameNetwork } from "./same-network.js";

/** How many ledgers come from archive nodes before the archive is tried again. */
const DETOUR_LEDGERS = 64;

export interface LedgerSources {
  readonly client: SorobanRpcClient;
  /** Holds ledgers that the endpoints have dropped. */
  readonly archive?: LedgerHistory;
}

/**
 * The ledgers that the endpoints say they have dropped: from the archive, which costs no quota, and where that lacks
 * them from an archive node. The archive is used only once it has been shown to hold the endpoints' chain.
 */
export class OlderLedgers {
  readonly nodes: ArchiveNodes;
  private archiveStart: LedgerStamp | undefined;

  constructor(readonly sources: LedgerSources) {
    this.nodes = ArchiveNodes.of(sources.client);
  }

  /** Throws `ledger_missing` at the first ledger that neither has. */
  async *read({ from, to }: LedgerSpan, options: ReadOptions): AsyncGenerator<LedgerView> {
    const archive = await this.checkedArchive(options.signal);
    if (!archive) return yield* this.nodes.read({ from, to }, options);

    let next = from;
    async function* untilMissing(ledgers: AsyncIterable<LedgerView>) {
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
      yield* untilMissing(this.nodes.read({ from: next, to: Math.min(to, next + DETOUR_LEDGERS - 1) }, options));
      if (next === lacking) throw notArchived;
    }
  }

  /** @param dropped The endpoints' refusal, which is thrown if there is no archive to give a reason of its own. */
  async stamp(sequence: number, dropped: Error, signal?: AbortSignal): Promise<LedgerStamp> {
    const archive = await this.checkedArchive(signal);
    try {
      if (!archive) throw dropped;
      return await archive.stamp(sequence, signal);
    } catch (error) {
      const header = hasCode(error, "ledger_missing") && (await this.nodes.find(sequence, signal));
      if (header) return header;
      throw error;
    }
  }

  /** The oldest ledger on offer. It looks no further once it has one that closed before `backTo`. */
  async oldest(advertised: LedgerStamp, backTo: number, signal?: AbortSignal): Promise<LedgerStamp> {
    // Recent times must stay searchable while the archive is away.
    if (advertised.closeTime < backTo) return advertised;
    if (!this.archiveStart) {
      const bounds = await this.sources.archive?.bounds(signal);
      await this.checkedArchive(signal);
      this.archiveStart = bounds?.oldest;
    }
    const archived = this.archiveStart;
    const known = archived && archived.sequence < advertised.sequence ? archived : advertised;
    if (known.closeTime < backTo) return known;
    return (await this.nodes.oldestBelow(known.sequence, signal)) ?? known;
  }

  /** Undefined without an archive. */
  async archiveBounds(signal?: AbortSignal): Promise<HistoryBounds | undefined> {
    return (await this.checkedArchive(signal))?.bounds(signal);
  }

  private async checkedArchive(signal?: AbortSignal): Promise<LedgerHistory | undefined> {
    const { client, archive } = this.sources;
    if (archive) await assertSameNetwork(client, archive, signal);
    return archive;
  }
}
