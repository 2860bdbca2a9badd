import pLimit from "p-limit";
import type { LedgerHistory } from "../../chain/ledger/history.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import { type AccountAnchor, type Anchor, isSameAnchor, readAnchors } from "./anchor.js";
import { isRefusedLog, type LogEntry, lengthsByHash, newestHash, withWorkers } from "./log.js";
import type { LogStore, StoredLog } from "./log-store.js";
import { accountAnchorOf, type Trace, traceAnchors } from "./trace.js";

/** A log as its operator has published it. Nothing of it is believed until the chain shows it. */
export interface OfferedLog {
  readonly entries: readonly LogEntry[];
  readonly anchors: readonly Anchor[];
}

export interface FollowedLogsOptions {
  network: string;
  passphrase: string;
  client: SorobanRpcClient;
  history: LedgerHistory;
  store: LogStore;
  signal: AbortSignal;
}

const lastLedgerOf = ({ anchors }: Trace) => anchors.at(-1)?.ledger ?? 0;

/** Keeps, of other operators' logs, the part that their accounts have anchored. */
export class FollowedLogs {
  /** The logs that the config file has, by operator. */
  published: ReadonlyMap<string, OfferedLog> = new Map();
  /** By operator, what was last tried against which anchor, since a trace costs downloads. */
  private readonly tried = new Map<string, { key: string; refusal?: Error }>();
  private readonly inTurn = pLimit(1);

  constructor(private readonly options: FollowedLogsOptions) {}

  /** Reads the operators' accounts as of a ledger or later, and gives their logs as they then stand. */
  async look(operators: readonly string[], minLedger: number): Promise<StoredLog[]> {
    const { client, signal } = this.options;
    const accounts = await readAnchors(client, operators, { minLedger, signal });
    const logs: StoredLog[] = [];
    for (const [index, operator] of operators.entries()) {
      const account = accounts[index] as AccountAnchor;
      logs.push((await this.inTurn(() => this.update(operator, account, this.published.get(operator)))).log);
    }
    return logs;
  }

  /** As `look`, with a log that has just been fetched. Throws `forged_manifest` if the chain contradicts it. */
  async offer(operator: string, offered: OfferedLog, minLedger: number): Promise<StoredLog> {
    const { client, signal } = this.options;
    const [account] = (await readAnchors(client, [operator], { minLedger, signal })) as [AccountAnchor];
    const { log, refusal } = await this.inTurn(() => this.update(operator, account, offered));
    if (refusal) throw refusal;
    return log;
  }

  private async update(operator: string, account: AccountAnchor, given: OfferedLog | undefined) {
    const { network, passphrase, store } = this.options;
    const owner = { network, operator };
    for (;;) {
      const stored = await store.get(owner, passphrase);
      const isLevel = isSameAnchor(accountAnchorOf(stored.trace), account.anchor);
      // Another replica may have read the account later.
      const isOutrun = account.asOf < (accountAnchorOf(stored.trace)?.ledger ?? 0);
      if (stored.isOwn || isOutrun || (isLevel && stored.trace.newer.length === 0)) return { log: stored };
      // The log of an operator that has only these workers follows from their revisions, unless a breaker has opened.
      const offered = given ?? { ...withWorkers(stored, await store.workersOf(owner, stored)), anchors: [] };
      const key = JSON.stringify([account.anchor, newestHash({ ...stored, ...offered }), offered.anchors.at(-1)]);
      const last = this.tried.get(operator);
      if (isLevel && last?.key === key) return { log: stored, refusal: last.refusal };

      const { refusal, ...next } = await this.traced(stored, offered, account);
      const log = await store.save(owner, { ...stored, ...next });
      if (!log) continue;
      this.tried.set(operator, { key, refusal });
      return { log, refusal };
    }
  }

  private async traced(stored: StoredLog, offered: OfferedLog, account: AccountAnchor) {
    const { entries, trace: known } = stored;
    const newest = account.anchor ? [account.anchor] : [];
    const log = { ...stored, entries: offered.entries };
    // Of the anchors that it cannot account for, the oldest says since when the terms are in doubt.
    const since = (newer: readonly Anchor[]) => {
      const [first] = known.newer;
      return first && newer[0] && first.ledger < newer[0].ledger ? [first, ...newer] : newer;
    };
    const kept = { entries, trace: { ...known, newer: since(newest), isNewest: false, reachesFirst: false } };
    try {
      const lengths = lengthsByHash(log);
      const stillHeld = known.anchors.filter(({ hash }) => lengths.has(hash));
      const claimed = offered.anchors.length > 0 ? offered.anchors : stillHeld;
      const trace = await traceAnchors(log, claimed, { ...this.options, account, known });
      if (lastLedgerOf(trace) < lastLedgerOf(known)) return { ...kept, refusal: undefined };
      const isReplaced = stillHeld.length < known.anchors.length;
      const restartedAt = isReplaced ? trace.anchors[0]?.ledger : trace.restartedAt;
      const newer = lastLedgerOf(trace) > lastLedgerOf(known) ? trace.newer : since(trace.newer);
      const anchored = log.entries.slice(0, lengths.get(trace.anchors.at(-1)?.hash ?? "") ?? 0);
      return { entries: anchored, trace: { ...trace, newer, restartedAt }, refusal: undefined };
    } catch (refusal) {
      if (!isRefusedLog(refusal)) throw refusal;
      return { ...kept, refusal };
    }
  }
}
