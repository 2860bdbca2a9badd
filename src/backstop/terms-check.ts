// Whether the terms that a backstop holds are the ones that their operator stands by. It is pure.
import { changesFor, replay, type WorkerTerms } from "../verify/anchors/log.js";
import type { StoredLog } from "../verify/anchors/log-store.js";
import { accountAnchorOf } from "../verify/anchors/trace.js";

export interface Objection {
  readonly reason: string;
  /** A newer manifest would end it. */
  readonly isOutdated: boolean;
}

/** The workers whose revisions are not those that the operator's account has anchored last. */
export function unmatched(log: StoredLog, workers: readonly WorkerTerms[]): Set<string> {
  if (!log.trace.isNewest) return new Set(workers.map(({ workerId }) => workerId));
  return new Set(changesFor(log, workers).flatMap((change) => (change.type === "restart" ? [] : [change.worker])));
}

/** By worker, why a backstop must not make its call. */
export function objectionsTo(log: StoredLog, workers: readonly WorkerTerms[]): Map<string, Objection> {
  const { anchors, newer, reachesFirst } = log.trace;
  const newest = accountAnchorOf(log.trace);
  // Terms that came without a log are believed until the operator's first change since it began to anchor.
  if (!newest || (anchors.length === 0 && newer.length === 1 && reachesFirst)) return new Map();
  const outdated = unmatched(log, workers);
  const logged = replay(log);
  const objections = new Map<string, Objection>();
  for (const { workerId } of workers) {
    if (outdated.has(workerId)) {
      const reason = `its terms are not shown to be those that the operator anchored in ledger ${newest.ledger}`;
      objections.set(workerId, { reason, isOutdated: true });
    } else if (logged.get(workerId)?.isStopped) {
      const reason = "the operator has anchored that its breaker is open, so no call should be made";
      objections.set(workerId, { reason, isOutdated: false });
    }
  }
  return objections;
}
