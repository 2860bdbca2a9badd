import { type LedgerSpan, readFrom } from "../../ledger/history.js";
import { readLedger } from "../../ledger/read-ledger.js";
import type { LedgerStamp, LedgerView } from "../../ledger/views.js";
import type { SorobanRpcClient } from "../../rpc/client.js";
import type { Answer } from "../../rpc/methods.js";
import { withPageSize } from "../../rpc/pages/ledger-page.js";
import type { ReadOptions } from "../../rpc/pool/pool.js";
import { RpcError } from "../../rpc/rpc-error.js";

/** The size at which a page of whole ledgers is aimed, in characters of base64. */
const PAGE_SIZE = 8_000_000;
/** A ledger below this size costs no more to fetch than one of its events. */
const SMALL_LEDGER = 16_000;

/** What a node says of a ledger, whether or not the ledger can be walked. */
export interface LedgerHeader extends LedgerStamp {
  readonly hash: string;
  readonly previousHash: string;
}

type Page = Answer<"getLedgers">["ledgers"];

/** Reads with getLedgers, in pages of a few megabytes. */
export class WholeLedgers {
  /** The largest ledger of the last page. Until one has been seen, mainnet's usual size. */
  private ledgerSize = 1_500_000;

  constructor(private readonly client: SorobanRpcClient) {}

  get areSmall(): boolean {
    return this.ledgerSize <= SMALL_LEDGER;
  }

  async *read({ from, to }: LedgerSpan, options: ReadOptions = {}): AsyncGenerator<LedgerView> {
    const passphrase = await this.client.networkPassphrase(options.signal);
    let previousHash: string | undefined;
    for (let next = from; next <= to; ) {
      const count = Math.min(to - next + 1, Math.ceil(PAGE_SIZE / this.ledgerSize));
      for (const { metadataXdr } of await this.page(next, count, options)) {
        const bytes = Buffer.from(metadataXdr, "base64");
        // Bytes that break before the header cannot say which ledger they are.
        const ledger = readFrom(`getLedgers, ledger ${next}`, () => readLedger(bytes, passphrase));
        if (ledger.sequence !== next || (previousHash ?? ledger.previousHash) !== ledger.previousHash) {
          throw new RpcError(
            "rpc_inconsistent",
            `What getLedgers gave as ledger ${next} does not follow the one before`,
          );
        }
        previousHash = ledger.hash;
        next++;
        yield ledger;
      }
    }
  }

  async header(sequence: number, signal?: AbortSignal): Promise<LedgerHeader> {
    const [ledger] = await this.page(sequence, 1, { signal });
    if (!ledger) throw new RpcError("rpc_inconsistent", `getLedgers left out ledger ${sequence}`);
    // A LedgerHeaderHistoryEntry starts with its hash, the protocol and the previous hash.
    const previousHash = Buffer.from(ledger.headerXdr, "base64").toString("hex", 36, 68);
    return { sequence, closeTime: ledger.ledgerCloseTime, hash: ledger.hash, previousHash };
  }

  private async page(startLedger: number, count: number, options: ReadOptions): Promise<Page> {
    const check = ({ ledgers }: Answer<"getLedgers">) =>
      ledgers.length > 0 && ledgers.every(({ sequence }, index) => sequence === startLedger + index)
        ? undefined
        : `the page does not hold the ledgers from ${startLedger} on, in order`;
    const ask = (limit: number) =>
      this.client.getLedgers(
        { startLedger, pagination: { limit } },
        { ...options, minLedger: startLedger, check, hasCheaperForm: limit > 1 },
      );
    try {
      const { ledgers } = await withPageSize(this.client, "getLedgers", ask, count);
      this.ledgerSize = Math.max(1, ...ledgers.map(({ metadataXdr }) => metadataXdr.length));
      return ledgers.slice(0, count);
    } catch (error) {
      // A hole anywhere in a page fails all of it.
      if (count === 1 || !(error instanceof RpcError && error.details.hole)) throw error;
      return this.page(startLedger, count >> 1, options);
    }
  }
}
