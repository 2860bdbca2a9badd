// What the daemon tells an operator about monitors that go wrong. A notice's id keeps it from being sent twice.
import { LRUCache } from "lru-cache";
import { ledgerOfCursor } from "../../chain/ledger/ids.js";
import { type DecodeProblem, isUnknownFees, type Misfit, misfitKey } from "../../decode/problems.js";
import type { Match } from "../../decode/subscription.js";
import type { Notice } from "../../notify/notice.js";
import { hashOf } from "../../workers/definition/revision.js";

/** Anyone can deploy contracts that fit a spec, so only this many are remembered. */
const MAX_REMEMBERED = 50_000;

export function cannotMatchNotice(monitor: string, reason: string): Notice {
  const message = `The monitor ${monitor} cannot match as it is written. ${reason}`;
  return { id: hashOf(message), type: "monitor.cannot_match", message, data: { monitor } };
}

/** Without a monitor, it is about all that name the contract. */
export function oldSpecNotice(data: { monitor?: string; contractId: string; ledger: number }, reason: string): Notice {
  const { monitor, contractId, ledger } = data;
  const reading = monitor === undefined ? "is still read" : `the monitor ${monitor} still reads it`;
  return {
    id: `${monitor ?? ""}:${contractId}:${ledger}`,
    type: "monitor.spec_outdated",
    message: `${contractId} has had new code since ledger ${ledger}, and ${reading} with its old spec: ${reason}`,
    data,
  };
}

/** One a day for each filter that fails, however often it does. */
export function whereErrorNotices(problems: readonly DecodeProblem[], day: number): Notice[] {
  const notices = new Map<string, Notice>();
  for (const problem of problems) {
    if (problem.kind !== "where-error" || notices.has(problem.subscriptionId)) continue;
    const { subscriptionId: monitor, id: occurrenceId, reason } = problem;
    const message = `The filter of ${monitor} failed in ledger ${ledgerOfCursor(occurrenceId)}, so ${occurrenceId} was left out: ${reason}`;
    notices.set(monitor, {
      id: `${monitor}:${day}`,
      type: "monitor.where_error",
      message,
      data: { monitor, occurrenceId },
    });
  }
  return [...notices.values()];
}

/** One a day for the network, while a monitor or a worker's trigger may be missing fee events. */
export function unknownFeesNotices(network: string, problems: readonly DecodeProblem[], day: number): Notice[] {
  const unseen = problems.find(isUnknownFees);
  if (!unseen) return [];
  const message = `${network}: ${unseen.reason}`;
  const data = { network, selectedBy: [...unseen.feesUnseenBy] };
  return [{ id: `source.fees_unknown:${network}:${day}`, type: "source.fees_unknown", message, data }];
}

/**
 * Says that monitors may be missing nested calls or errors: once for a network whose node records no diagnostic events,
 * and once a day for transactions whose events are incomplete, since anyone can send those.
 */
export function unseenCallsNotices(network: string, problems: readonly DecodeProblem[], day: number): Notice[] {
  return (["not-recorded", "incomplete"] as const).flatMap((cause) => {
    const unseen = problems.flatMap((problem) =>
      problem.kind === "undecodable" && problem.unseenCalls?.cause === cause
        ? { ...problem, ...problem.unseenCalls }
        : [],
    );
    const [first] = unseen;
    if (!first) return [];
    const id = `source.calls_unseen:${network}${cause === "incomplete" ? `:${day}` : ""}`;
    const data = { network, cause, selectedBy: [...new Set(unseen.flatMap(({ selectedBy }) => selectedBy))] };
    return { id, type: "source.calls_unseen", message: `${network}: ${first.reason}`, data };
  });
}

/**
 * Tells of contracts that do not follow a supplied spec: once for each that a monitor lists, and once for all others.
 * A look-alike could use up that one notice, so an unlisted contract that the monitor has matched before, and so was
 * probably upgraded, gets another. Those are limited to one a day.
 */
export class MisfitNotices {
  /** Each pair of a monitor and a contract that it has read by a spec. */
  private readonly matched = new LRUCache<string, true>({ max: MAX_REMEMBERED });

  of(problems: readonly DecodeProblem[], day: number): Notice[] {
    const notices = new Map<string, Notice>();
    for (const problem of problems) {
      if (problem.kind !== "undecodable" || !problem.misfit) continue;
      const key = this.keyOf(problem.misfit, day);
      if (notices.has(key)) continue;
      const { subscriptionId: monitor, contractId } = problem.misfit;
      const message = `${monitor}: ${problem.reason}`;
      const data = { monitor, contractId, occurrenceId: problem.id };
      notices.set(key, { id: hashOf(key), type: "monitor.spec_outdated", message, data });
    }
    return [...notices.values()];
  }

  /** Takes each match of a monitor that has a spec of its own. */
  remember({ subscriptionId, occurrence: { kind, schema, address } }: Match): void {
    if (schema !== null && kind !== "operation") this.matched.set(`${subscriptionId} ${address}`, true);
  }

  private keyOf(misfit: Misfit, day: number): string {
    const usedToFit = !misfit.listed && this.matched.has(`${misfit.subscriptionId} ${misfit.contractId}`);
    return usedToFit ? `${misfitKey(misfit)} ${day}` : misfitKey(misfit);
  }
}
