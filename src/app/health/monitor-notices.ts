// What the daemon tells an operator about monitors that go wrong. A notice's id keeps it from being sent twice.
import { misfitKey } from "../../decode/delivery.js";
import type { DecodeProblem, Match, Misfit } from "../../decode/subscription.js";
import { isUnknownFees } from "../../decode/unknown-fees.js";
import type { Notice } from "../../notify/notice.js";
import { hashOf } from "../../workers/definition/revision.js";

const DAY_MS = 86_400_000;
/** Anyone can deploy contracts that fit a spec, so they are forgotten when there are this many. */
const MAX_REMEMBERED = 50_000;

const today = () => Math.floor(Date.now() / DAY_MS);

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
export function whereErrorNotices(problems: readonly DecodeProblem[]): Notice[] {
  const notices = new Map<string, Notice>();
  for (const problem of problems) {
    if (problem.kind !== "where-error" || notices.has(problem.subscriptionId)) continue;
    const { subscriptionId: monitor, id: occurrenceId, reason } = problem;
    const message = `The filter of ${monitor} failed on ${occurrenceId}: ${reason}`;
    notices.set(monitor, {
      id: `${monitor}:${today()}`,
      type: "monitor.where_error",
      message,
      data: { monitor, occurrenceId },
    });
  }
  return [...notices.values()];
}

/** One a day for the network, while a monitor or a worker's trigger may be missing fee events. */
export function unknownFeesNotices(network: string, problems: readonly DecodeProblem[]): Notice[] {
  const unseen = problems.find(isUnknownFees);
  if (!unseen) return [];
  const message = `${network}: ${unseen.reason}`;
  const data = { network, selectedBy: [...unseen.feesUnseenBy] };
  return [{ id: `source.fees_unknown:${network}:${today()}`, type: "source.fees_unknown", message, data }];
}

/**
 * Tells of contracts that do not follow a supplied spec: once for each that a monitor lists, and once for all others.
 * A look-alike could use up that one notice, so an unlisted contract that the monitor has matched before, and so was
 * probably upgraded, gets another. Those are limited to one a day.
 */
export class MisfitNotices {
  /** The contracts that each monitor has read by a spec. */
  private readonly matched = new Map<string, Set<string>>();
  private remembered = 0;

  of(problems: readonly DecodeProblem[]): Notice[] {
    const notices = new Map<string, Notice>();
    for (const problem of problems) {
      if (problem.kind !== "undecodable" || !problem.misfit) continue;
      const key = this.keyOf(problem.misfit);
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
    if (schema === null || kind === "operation" || this.matched.get(subscriptionId)?.has(address)) return;
    if (++this.remembered > MAX_REMEMBERED) {
      this.matched.clear();
      this.remembered = 1;
    }
    this.matched.set(subscriptionId, (this.matched.get(subscriptionId) ?? new Set<string>()).add(address));
  }

  private keyOf(misfit: Misfit): string {
    const usedToFit = !misfit.listed && this.matched.get(misfit.subscriptionId)?.has(misfit.contractId);
    return usedToFit ? `${misfitKey(misfit)} ${today()}` : misfitKey(misfit);
  }
}
