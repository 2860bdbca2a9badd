import { getOrAdd } from "../../../base/get-or-add.js";
import type { Database } from "../../../store/database/database.js";
import { SqlVerdictStore } from "../../../store/verify/verdict-store.js";
import { SqlBreakerStore } from "../../../store/workers/breaker-store.js";
import { SqlWorkerStore } from "../../../store/workers/worker-store.js";
import type { Assessment } from "../../../verify/anchors/basis.js";
import type { ScoreConfig } from "../../../verify/scores/score.js";
import { type Scorecard, ScorecardTally } from "../../../verify/scores/scorecard.js";
import { StoredEvidence } from "../../manifest/stored-evidence.js";
import { pagesOf } from "../config-store.js";

/** What only the installation that ran or watched a worker knows. */
export interface LocalRecord {
  readonly card: Scorecard;
  readonly assessment: Assessment;
  /** How many contributors the score has, listed or not. */
  readonly contributors: number;
  readonly breakerTrips: number;
  readonly reenables: number;
}

async function countReenables(store: SqlBreakerStore, workerId: string, fromUnix: number, toUnix: number) {
  let count = 0;
  for await (const events of pagesOf((query) => store.history(workerId, query))) {
    for (const event of events) {
      if (event.kind === "reenable" && fromUnix <= event.reenabledAtUnix && event.reenabledAtUnix <= toUnix) count++;
    }
  }
  return count;
}

/** Scores each operator on a network from a daemon's store. There are none if it has verified nothing there. */
export async function storedRecords(
  database: Database,
  network: string,
  config: ScoreConfig,
  choice: { workerIds?: readonly string[]; asOfMs?: number; listed?: number },
): Promise<LocalRecord[]> {
  const verdicts = new SqlVerdictStore(database);
  const breakers = new SqlBreakerStore(database);
  const verifiedUntil = await verdicts.verifiedUntil(network);
  if (verifiedUntil === undefined) return [];
  const asOfMs = choice.asOfMs ?? verifiedUntil;
  const fromUnix = (asOfMs - config.windowMs) / 1000;
  // A breaker can stand open, and be closed again, after the last window that was verified.
  const toUnix = choice.asOfMs === undefined ? Number.MAX_SAFE_INTEGER : asOfMs / 1000;

  const registered = await new SqlWorkerStore(database).workers(network);
  const workers = registered.filter(({ workerId }) => choice.workerIds?.includes(workerId) ?? true);
  const operators = new Map<string, { ids: Set<string>; tally: ScorecardTally }>();
  const start = (operator: string) => ({
    ids: new Set<string>(),
    tally: new ScorecardTally(operator, config, asOfMs, choice.listed),
  });
  for (const { workerId, revisions } of workers) {
    for (const { operator } of revisions) getOrAdd(operators, operator, start).ids.add(workerId);
  }
  const evidence = await StoredEvidence.load(database, network, asOfMs - config.windowMs, asOfMs);
  for await (const page of verdicts.newestFirst(network, asOfMs - config.windowMs, asOfMs)) {
    for (const verdict of page) {
      const own = operators.get(verdict.operator);
      if (own?.ids.has(verdict.workerId) && evidence.admits(verdict)) own.tally.add(verdict);
    }
  }
  const records: LocalRecord[] = [];
  for (const [operator, { ids, tally }] of operators) {
    let [breakerTrips, reenables] = [0, 0];
    for (const workerId of ids) {
      if (!(await breakers.get(workerId))) continue;
      breakerTrips += await breakers.countTrips({ workerId, operator, fromUnix, toUnix });
      reenables += await countReenables(breakers, workerId, fromUnix, toUnix);
    }
    const assessment = evidence.assess(operator, ids, { isAll: false });
    records.push({ card: tally.card(), assessment, contributors: tally.contributors, breakerTrips, reenables });
  }
  return records;
}
