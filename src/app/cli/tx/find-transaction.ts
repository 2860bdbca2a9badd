import { SiderealError } from "../../../base/errors.js";
import type { ExportReader } from "../../../chain/exports/export-reader.js";
import { Envelope } from "../../../chain/ledger/envelope.js";
import type { LedgerSpan } from "../../../chain/ledger/history.js";
import { transactionsSlice } from "../../../chain/ledger/transactions-slice.js";
import type { LedgerSlice, TransactionView } from "../../../chain/ledger/views.js";
import { knownNetwork } from "../../../chain/networks.js";
import { MAY_BE_NEWER } from "../../../chain/protocol.js";
import type { SorobanRpcClient } from "../../../chain/rpc/client.js";
import type { Answer, RpcTransaction } from "../../../chain/rpc/methods.js";
import { RpcError } from "../../../chain/rpc/rpc-error.js";
import { formatInstant } from "../../../chain/time-text.js";
import { networkId } from "../../../chain/xdr/address.js";
import { XdrError } from "../../../chain/xdr/walk.js";
import { historyOf, type OpenedSource } from "../../../watch/scan/scan-source.js";
import { ledgersOf, type TimeRange } from "../../../watch/scan/time-range.js";
import { openProgress } from "../output/progress.js";
import { counted, say } from "../output/say.js";

/** About a day of ledgers. */
const LONG_SEARCH = 17_280;

const NODE_HINT =
  "A node keeps only about a week of transactions. For an older one give an export, or an archive node with --from or --since.";
const EXPORT_HINT = "It may be in another range of ledgers.";
const GENERAL_HINT = "It may also be pending, have been refused when it was sent, or be on another network.";

export interface FoundTransaction {
  readonly transaction: TransactionView;
  /** What the source gave of its ledger, which may hold other transactions too. */
  readonly slice: LedgerSlice;
  readonly networkPassphrase: string;
}

type Found = Omit<FoundTransaction, "networkPassphrase">;
type NotFound = Extract<Answer<"getTransaction">, { status: "NOT_FOUND" }>;

const hasHash = (transaction: TransactionView, hash: string) =>
  transaction.hash === hash || transaction.innerHash === hash;

/** Asked for the inner hash of a fee bump, a node echoes that one. Occurrences have the outer, so it is worked out. */
function fromItem(item: RpcTransaction, hash: string, networkPassphrase: string): Found {
  const read = (txHash: string) => {
    const stamp = { sequence: item.ledger, closeTime: item.createdAt };
    const slice = transactionsSlice(stamp, [{ ...item, txHash }], networkPassphrase);
    return { slice, transaction: slice.transactions[0] as TransactionView };
  };
  try {
    const { envelope } = read(hash).transaction;
    const found = read(envelope instanceof Envelope ? envelope.hashOn(networkId(networkPassphrase)) : hash);
    if (hasHash(found.transaction, hash)) return found;
  } catch (cause) {
    if (!(cause instanceof XdrError)) throw cause;
    const known = `Transaction ${hash} is in ledger ${item.ledger} with the status ${item.status}`;
    const message = `${known}, but cannot be read: ${cause.message}`;
    throw new SiderealError("ledger_undecodable", message, { hint: MAY_BE_NEWER, cause });
  }
  throw new RpcError("rpc_inconsistent", `Asked for transaction ${hash}, the node sent another`);
}

/** Endpoints keep different ranges and may lag, so each is asked until one has it. */
async function askNodes(client: SorobanRpcClient, hash: string): Promise<RpcTransaction | NotFound[]> {
  const { pool } = client;
  const asked = new Set<unknown>();
  const first = await client.getTransaction(hash, { vet: async (member) => void asked.add(member) });
  if (first.status !== "NOT_FOUND") return first;
  const misses = [first];
  for (const member of pool.members.filter((other) => !asked.has(other))) {
    try {
      const answer = await pool.callMember(member, { method: "getTransaction", params: { hash } });
      if (answer.status !== "NOT_FOUND") return answer;
      misses.push(answer);
    } catch (error) {
      if (!(error instanceof RpcError)) throw error;
      say(`warning: ${error.message}`);
    }
  }
  return misses;
}

/** One search, which remembers where it has looked. */
class Search {
  readonly places: string[] = [];

  constructor(
    private readonly hash: string,
    private readonly range: TimeRange,
  ) {}

  async inNodes({ client, reader, networkPassphrase }: OpenedSource): Promise<Found | undefined> {
    if (!client) return undefined;
    const answer = await askNodes(client, this.hash).catch((error: unknown) => {
      if (!reader || !(error instanceof RpcError)) throw error;
      say(`warning: ${error.message}`);
    });
    if (!Array.isArray(answer)) return answer ? fromItem(answer, this.hash, networkPassphrase) : undefined;
    const { oldestLedger, oldestLedgerCloseTime } = answer.reduce((a, b) => (b.oldestLedger < a.oldestLedger ? b : a));
    const latest = Math.max(...answer.map(({ latestLedger }) => latestLedger));
    const since = formatInstant(oldestLedgerCloseTime * 1000);
    this.places.push(`the node's ledgers ${oldestLedger} to ${latest}, which start at ${since}`);
    return reader ? undefined : this.inArchiveNode(client, oldestLedger);
  }

  async inExport(reader: ExportReader): Promise<Found | undefined> {
    const spans = await reader.spans(await ledgersOf(reader, this.range));
    return this.inLedgers(spans, reader.source.name, (span) => reader.ledgers(span, undefined, { transient: true }));
  }

  /** An archive node serves whole ledgers below the range in which it can look a hash up. */
  private async inArchiveNode(client: SorobanRpcClient, oldestIndexed: number): Promise<Found | undefined> {
    if ((this.range.from ?? this.range.since) === undefined) return undefined;
    const history = await historyOf(client);
    try {
      const { from = oldestIndexed, to = oldestIndexed } = await ledgersOf(history, this.range);
      const span = { from, to: Math.min(to, oldestIndexed - 1) };
      if (span.from > span.to) return undefined;
      return await this.inLedgers([span], "the node's archive", (each) => history.ledgers(each));
    } catch (error) {
      if (!(error instanceof SiderealError && error.code === "ledger_missing")) throw error;
      say(`warning: ${error.message}`);
      return undefined;
    }
  }

  private async inLedgers(
    spans: readonly LedgerSpan[],
    name: string,
    read: (span: LedgerSpan) => AsyncIterable<LedgerSlice>,
  ): Promise<Found | undefined> {
    const total = spans.reduce((sum, { from, to }) => sum + to - from + 1, 0);
    const ledgers = counted(total, "ledger");
    if (total > LONG_SEARCH)
      say(`Searching ${ledgers} in turn. Narrow it with --from and --to, or --since and --until.`);
    const progress = openProgress({ total });
    let done = 0;
    try {
      for (const span of spans) {
        for await (const slice of read(span)) {
          const transaction = slice.transactions.find((each) => hasHash(each, this.hash));
          if (transaction) return { slice, transaction };
          progress.update(++done);
        }
      }
    } finally {
      progress.clear();
    }
    this.places.push(`the ${ledgers} of ${name} from ${spans[0]?.from} to ${spans.at(-1)?.to}`);
    return undefined;
  }
}

/** By its own hash or, in a fee bump, its inner one. A node is asked first, since it need not search. Throws `not_found`. */
export async function findTransaction(hash: string, source: OpenedSource, range: TimeRange): Promise<FoundTransaction> {
  const { reader, networkPassphrase } = source;
  const search = new Search(hash, range);
  const found = (await search.inNodes(source)) ?? (reader && (await search.inExport(reader)));
  if (found) return { ...found, networkPassphrase };
  const network = knownNetwork(networkPassphrase) ?? JSON.stringify(networkPassphrase);
  const message = `Transaction ${hash} was not found on ${network}. It is not in ${search.places.join(", nor in ")}`;
  throw new SiderealError("not_found", message, { hint: `${reader ? EXPORT_HINT : NODE_HINT}\n${GENERAL_HINT}` });
}
