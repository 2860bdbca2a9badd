import { type LedgerHistory, unlessUnreadable } from "../../chain/ledger/history.js";
import { type AccountAnchor, type Anchor, anchorWriteIn, isSameAnchor } from "./anchor.js";
import { type Log, lengthsByHash, refusedLog } from "./log.js";

/** What the chain shows of a log's anchors. Plain JSON. */
export interface Trace {
  /** Those that the chain has shown, oldest first. */
  readonly anchors: readonly Anchor[];
  /** The account's later anchors, which are not of this log, oldest first. There may be more before them. */
  readonly newer: readonly Anchor[];
  /** Whether a node has shown that the last of `anchors` is still the account's. */
  readonly isNewest: boolean;
  /** The oldest anchor here is the one that made the account's entry. */
  readonly reachesFirst?: boolean;
  /** The newest anchor that could not be linked to the one before it. Others may lie between the two. */
  readonly unlinkedAt?: number;
  /** The anchor with which this log took the place of another. */
  readonly restartedAt?: number;
}

export const NO_TRACE: Trace = { anchors: [], newer: [], isNewest: false };

export interface TraceSources {
  readonly history: LedgerHistory;
  /** Left out where there is no node to ask. */
  readonly account?: AccountAnchor | undefined;
  /** An earlier trace of the same operator, whose ledgers are not read again. */
  readonly known?: Trace | undefined;
  /** How many of the anchors that are not the log's to read. Each takes a ledger's download. Default 1. */
  readonly mostNewer?: number;
  readonly signal?: AbortSignal | undefined;
}

function checkClaims(log: Log, claimed: readonly Anchor[], lengths: ReadonlyMap<string, number>): void {
  for (const [index, { hash, ledger }] of claimed.entries()) {
    if (!lengths.has(hash))
      throw refusedLog(log, `the anchor in ledger ${ledger} is not the hash of any of its entries`);
    if (ledger <= (claimed[index - 1]?.ledger ?? 0)) throw refusedLog(log, "its anchors are out of order");
  }
}

/** Reads anchors' ledgers, and asks for none below a history's start once it has been refused one there. */
function writeReader({ operator }: Log, { history, signal }: TraceSources) {
  let oldest: number | undefined;
  return async (ledger: number) => {
    if (ledger < (oldest ?? 0)) return undefined;
    const write = await anchorWriteIn(history, operator, ledger, signal).catch(unlessUnreadable);
    if (!write) oldest ??= (await history.bounds(signal)).oldest.sequence;
    return write;
  };
}

/**
 * Follows an account's anchors from the newest back, and compares them with a log and the anchors that it claims. Each
 * anchor's ledger shows the one before, so none can be left out, and one that the history has dropped is still shown
 * by the next. Throws `forged_manifest` if the chain contradicts the log.
 */
export async function traceAnchors(log: Log, claimed: readonly Anchor[], sources: TraceSources): Promise<Trace> {
  const { account, known = NO_TRACE, mostNewer = 1 } = sources;
  const lengths = lengthsByHash(log);
  checkClaims(log, claimed, lengths);
  const readWrite = writeReader(log, sources);
  const restarts = log.entries.flatMap((entry, index) => (entry.type === "restart" ? [{ ...entry, index }] : []));
  const knownAt = new Map(known.anchors.map(({ ledger }, index) => [ledger, index]));
  const unmet = claimed.filter(({ ledger }) => ledger <= (account?.asOf ?? Infinity));
  // Both are newest first until the end.
  const anchors: Anchor[] = [];
  const newer: Anchor[] = [];
  let ends: Pick<Trace, "reachesFirst" | "unlinkedAt" | "restartedAt"> = {};

  /** The next anchor back, as the account or the last ledger has shown it. */
  for (let shown = account?.anchor; ; ) {
    const anchor = shown ?? unmet.at(-1);
    if (!anchor) break;
    const claim = (unmet.at(-1)?.ledger ?? 0) >= anchor.ledger ? unmet.pop() : undefined;
    const absent = () => refusedLog(log, `its anchor in ledger ${claim?.ledger ?? anchor.ledger} is not on the chain`);
    if (claim && !isSameAnchor(claim, anchor)) throw absent();
    const later = anchors.at(-1);
    const length = lengths.get(anchor.hash);
    const laterLength = later ? (lengths.get(later.hash) ?? 0) : Infinity;
    const restart = restarts.findLast(({ index }) => index < laterLength);
    if (later && restart?.replaces === anchor.hash && (length ?? 0) <= restart.index) {
      ends = { ...ends, restartedAt: later.ledger };
      break;
    }
    if (later && (length ?? Infinity) > laterLength) {
      const problem = `the account anchored other terms in ledger ${anchor.ledger}, and this log has rewritten them`;
      throw refusedLog(log, problem);
    }
    if (later && !shown) ends = { unlinkedAt: later.ledger, ...ends };

    const place = knownAt.get(anchor.ledger) ?? -1;
    if (length !== undefined && isSameAnchor(known.anchors[place], anchor)) {
      for (const each of known.anchors.slice(0, place + 1).reverse()) anchors.push(each);
      const { reachesFirst, unlinkedAt, restartedAt } = known;
      ends = { unlinkedAt, ...ends, reachesFirst, restartedAt };
      break;
    }
    const write = length !== undefined || newer.length < mostNewer ? await readWrite(anchor.ledger) : undefined;
    if (write && claim && !isSameAnchor(write.after, anchor)) throw absent();
    if (write && claim?.transaction && claim.transaction !== write.after?.transaction) throw absent();
    // Its sponsor, too, can give an entry a new date, and that ledger shows no write.
    const written = write && isSameAnchor(write.after, anchor) ? write : undefined;
    if (written || shown) (length === undefined ? newer : anchors).push(written?.after ?? anchor);
    ends = { ...ends, reachesFirst: written !== undefined && !written.before };
    shown = written?.before;
  }
  const isNewest = anchors.length > 0 && isSameAnchor(anchors[0], account?.anchor);
  return { anchors: anchors.reverse(), newer: newer.reverse(), isNewest, ...ends };
}

/** The account's anchor when the trace was made, if a node was asked and it had one. */
export function accountAnchorOf({ anchors, newer, isNewest }: Trace): Anchor | undefined {
  return isNewest ? anchors.at(-1) : newer.at(-1);
}
