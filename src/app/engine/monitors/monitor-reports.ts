import { breathe } from "../../../base/breathe.js";
import { getOrAdd } from "../../../base/get-or-add.js";
import { inPieces } from "../../../base/in-pieces.js";
import { type DecodeProblem, repeatKey } from "../../../decode/problems.js";
import type { Match } from "../../../decode/subscription.js";
import type { Notice } from "../../../notify/notice.js";
import {
  MisfitNotices,
  unknownFeesNotices,
  unseenCallsNotices,
  whereErrorNotices,
} from "../../health/monitor-notices.js";
import { today } from "../../health/notice-day.js";
import type { NetworkContext } from "../context.js";

interface MonitorStatus {
  /** Since this process started, while it held the source. */
  matches: number;
  whereErrors: number;
  lastError?: string;
}

const MATCHES_PER_EVENT = 1_000;
const LOGGED_PROBLEMS = 10;

/** Counts, logs and tells of what decoding a network's ledgers has found, whether they were new or replayed. */
export class MonitorReports {
  readonly misfits = new MisfitNotices();
  private readonly counts = new Map<string, MonitorStatus>();

  constructor(private readonly context: Pick<NetworkContext, "network" | "events" | "logger" | "clock">) {}

  statusOf(id: string): MonitorStatus {
    return getOrAdd(this.counts, id, () => ({ matches: 0, whereErrors: 0 }));
  }

  /** For a monitor that is gone, so that a new one of that id counts from nothing. */
  forget(id: string): void {
    this.counts.delete(id);
  }

  /** To be stored with the matches. */
  noticesOf(problems: readonly DecodeProblem[]): Notice[] {
    const { network, clock } = this.context;
    const day = today(clock);
    return [
      ...whereErrorNotices(problems, day),
      ...this.misfits.of(problems, day),
      ...unknownFeesNotices(network, problems, day),
      ...unseenCallsNotices(network, problems, day),
    ];
  }

  /** Call it after the commit. */
  async report(matches: Iterable<Match>, problems: readonly DecodeProblem[]): Promise<void> {
    const { network, events, logger } = this.context;
    for (const piece of inPieces(matches, MATCHES_PER_EVENT)) {
      for (const { subscriptionId } of piece) this.statusOf(subscriptionId).matches++;
      events.emit("matches", network, piece);
      await breathe();
    }
    for (const [index, problem] of problems.entries()) {
      // A misfit, or a source without diagnostic events, has its notice, and would be logged for every ledger.
      if (repeatKey(problem) !== undefined) continue;
      await breathe();
      events.emit("problem", network, problem);
      if (problem.kind === "where-error") {
        const status = this.statusOf(problem.subscriptionId);
        status.whereErrors++;
        status.lastError = `${problem.id}: ${problem.reason}`;
      } else if (index < LOGGED_PROBLEMS)
        logger.warn({ network, ...problem, of: problems.length }, "Stepped over something undecodable");
    }
  }
}
