import { breathe } from "../../../base/breathe.js";
import { within } from "../../../base/within.js";
import type { SourceBatch } from "../../../chain/feed/batch.js";
import type { LedgerStamp } from "../../../chain/ledger/views.js";
import type { Notice } from "../../../notify/notice.js";
import type { Database } from "../../../store/database/database.js";
import { sourceStore } from "../../../store/watch/source-store.js";
import type { MatchCounts } from "../../../watch/conditions/match-counts.js";
import { today } from "../../health/notice-day.js";
import type { NetworkContext } from "../context.js";
import type { MonitorPlan } from "../monitors/monitor-plan.js";
import { StoredBook } from "./stored-book.js";

/** Other monitors' alerts wait meanwhile. Without the time, the conditions are judged with the next batch. */
const STAMP_WAIT_MS = 1_000;
const USUAL_PACE_SECONDS = 6;

interface Judged {
  readonly notices: readonly Notice[];
  /** Call it in the transaction that moves the cursor. Says whether it queued an alert. */
  save(transaction: Database): Promise<boolean>;
  /** Call it once that has committed. Otherwise the next batch starts from what the store has. */
  committed(): void;
}

/** What is known as of one ledger. */
interface Standing {
  readonly book: StoredBook;
  readonly cursor: number;
  readonly gaps: number;
  readonly stamp?: LedgerStamp;
}

/** Judges `absentFor` and `rate` as the source goes. The cursor's transaction makes each alarm begin and end once. */
export class MatchConditions {
  private standing: Standing | undefined;

  constructor(private readonly context: NetworkContext) {}

  /** `batch` is what is being committed, and no more. */
  async judge(plan: MonitorPlan, batch: SourceBatch, counts: MatchCounts): Promise<Judged> {
    const { database, hasSink } = this.context;
    const before = this.standing?.cursor === batch.from - 1 ? this.standing : await this.load(batch.from - 1);
    this.standing = undefined;
    const { book, gaps } = before;
    const isIdle = book.states.size === 0 && plan.conditions.counted.size === 0;
    const stamps = isIdle || batch.gap ? [] : await this.stampsOf(batch);
    const [first, last] = [stamps[0], stamps.at(-1)];
    const committed = () => {
      if (!batch.gap) this.standing = { book, gaps, cursor: batch.through, stamp: last };
    };
    if (!first || !last) return { notices: [], save: async () => false, committed };

    const interrupted = new Set(await book.reconcileWith(database, plan.monitors, gaps, first));
    const known = new Map(
      stamps.map((at, index) => [at.sequence, { at, justBefore: timeBefore(at, stamps[index - 1] ?? before.stamp) }]),
    );
    const notices: Notice[] = [];
    for (const [id, { rule }] of plan.conditions.counted) {
      const state = book.states.get(id);
      if (!state) continue;
      if (interrupted.has(state)) rule.doubt(state);
      for (const [ledger, inLedger] of counts.byMonitor.get(id) ?? []) {
        const { at, justBefore } = known.get(ledger) ?? { at: last, justBefore: last.closeTime };
        // First the ledgers that had no match, which may span a silence that came and went while the daemon was stopped.
        rule.pass(state, justBefore, at);
        const leftOut = rule.count(state, inLedger, at);
        if (leftOut) notices.push(overflowNotice(id, leftOut, today(this.context.clock)));
      }
      rule.pass(state, last.closeTime, last);
      await breathe();
    }
    return { notices, save: (transaction) => book.save(transaction, plan.monitors, hasSink, last), committed };
  }

  private async load(cursor: number): Promise<Standing> {
    const { database, network } = this.context;
    const gaps = (await sourceStore(database).get(network))?.gaps ?? 0;
    return { book: await StoredBook.load(database, network, "matches"), cursor, gaps };
  }

  /** Those of the batch's slices, and of its last ledger, which may have had nothing of interest. */
  private async stampsOf({ slices, through }: SourceBatch): Promise<LedgerStamp[]> {
    const { tip, history, signal, clock } = this.context;
    const stamps = slices.map(({ sequence, closeTime }) => ({ sequence, closeTime }));
    if (stamps.at(-1)?.sequence === through) return stamps;
    const asking = tip.latest?.sequence === through ? Promise.resolve(tip.latest) : history.stamp(through, signal);
    const last = await within(
      STAMP_WAIT_MS,
      asking.catch(() => undefined),
      clock,
    );
    return last ? [...stamps, { sequence: through, closeTime: last.closeTime }] : stamps;
  }
}

/** When the ledger before closed. If that had nothing of interest, it goes by the pace since the last one that is known. */
function timeBefore(at: LedgerStamp, known: LedgerStamp | undefined): number {
  const pace = known ? (at.closeTime - known.closeTime) / (at.sequence - known.sequence) : USUAL_PACE_SECONDS;
  return at.closeTime - Math.ceil(pace);
}

function overflowNotice(monitor: string, leftOut: string, day: number): Notice {
  const message = `${monitor} may miss alarms. ${leftOut}`;
  return { id: `${monitor}:${day}`, type: "monitor.rate_overflow", message, data: { monitor } };
}
