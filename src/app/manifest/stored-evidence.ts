import type { LedgerSpan } from "../../chain/ledger/history.js";
import type { Database } from "../../store/database/database.js";
import { SqlLogStore } from "../../store/verify/log-store.js";
import { SqlVerdictStore } from "../../store/verify/verdict-store.js";
import { sourceStore } from "../../store/watch/source-store.js";
import { SqlWorkerStore } from "../../store/workers/worker-store.js";
import { type Assessment, Evidence } from "../../verify/anchors/basis.js";
import { byOperator, type Log, type WorkerTerms, withWorkers } from "../../verify/anchors/log.js";
import { NO_TRACE, type Trace } from "../../verify/anchors/trace.js";
import type { WindowVerdict } from "../../verify/verdicts/window-verdict.js";

interface OperatorEvidence {
  readonly evidence: Evidence;
  /** Workers that are fired from this store are judged here even once they have left the config. */
  readonly ownedIds: readonly string[];
  /** The first ledger that any of its workers was judged from. */
  readonly judgedFrom: number;
}

/** 0 unless the history began too late for one of the workers. `starts` has where it began for those. */
function firstJudged(workers: readonly WorkerTerms[], starts: ReadonlyMap<string, number | undefined>): number {
  if (workers.every(({ workerId }) => starts.get(workerId) === undefined)) return 0;
  const startOf = ({ workerId, revisions }: WorkerTerms) =>
    starts.get(workerId) ?? revisions[0]?.activeFrom ?? Infinity;
  return workers.reduce((first, worker) => Math.min(first, startOf(worker)), Infinity);
}

/** What a daemon's store knows of the anchors behind the scores of one network and one stretch of time. */
export class StoredEvidence {
  private constructor(
    private readonly operators: ReadonlyMap<string, OperatorEvidence>,
    private readonly span: LedgerSpan,
  ) {}

  static async load(database: Database, network: string, fromMs: number, toMs: number): Promise<StoredEvidence> {
    const verdicts = new SqlVerdictStore(database);
    const checkpoints = (await verdicts.checkpoints(network)).map(({ checkpoint }) => checkpoint);
    const starts = new Map(checkpoints.map(({ workerId, assumedFrom }) => [workerId, assumedFrom]));
    const workers = await new SqlWorkerStore(database).workers(network);
    const groups = byOperator(workers);
    const logs = new Map<string, { log: Log; trace: Trace }>();
    for (const [operator, records] of groups) {
      const log = await new SqlLogStore(database).get({ network, operator }, "");
      logs.set(operator, { log: withWorkers(log, records), trace: log.trace });
    }
    const operators = new Map<string, OperatorEvidence>();
    for (const [operator, evidence] of Evidence.ofOperators(logs, workers, (id) => starts.get(id) ?? 0)) {
      const records = groups.get(operator) ?? [];
      const ownedIds = records.filter(({ owned }) => owned).map(({ workerId }) => workerId);
      operators.set(operator, { evidence, ownedIds, judgedFrom: firstJudged(records, starts) });
    }
    const cursor = (await sourceStore(database).get(network))?.cursor ?? 0;
    const through = checkpoints.reduce((last, { book }) => Math.max(last, book.through.sequence), cursor);
    const { before = 0, after = through + 1 } = await verdicts.ledgersAround(network, fromMs, toMs);
    return new StoredEvidence(operators, { from: before + 1, to: after - 1 });
  }

  /** Takes note of a window, and says whether it may be scored. */
  admits(verdict: WindowVerdict): boolean {
    return this.operators.get(verdict.operator)?.evidence.admits(verdict) ?? true;
  }

  /** With `isAll`, the workers that are fired from this store count as judged too. */
  assess(operator: string, workerIds: Iterable<string>, { isAll = true } = {}): Assessment {
    const { evidence, ownedIds = [], judgedFrom = 0 } = this.operators.get(operator) ?? {};
    const span = { ...this.span, from: Math.max(this.span.from, judgedFrom) };
    const ids = new Set([...workerIds, ...(isAll ? ownedIds : [])]);
    return (evidence ?? new Evidence({ passphrase: "", operator, entries: [] }, NO_TRACE)).ofScore(span, ids);
  }
}
