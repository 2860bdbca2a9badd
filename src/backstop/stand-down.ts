import type { Clock } from "../base/clock.js";
import { messageOf } from "../base/errors.js";
import { getOrAdd } from "../base/get-or-add.js";
import type { Logger } from "../base/logger.js";
import type { SharedHistory } from "../chain/feed/shared-history.js";
import type { TipWatcher } from "../chain/rpc/tip/tip.js";
import type { Notice, Notify } from "../notify/notice.js";
import { QUIET_LOOK_LEDGERS } from "../verify/anchors/anchor.js";
import type { FollowedLogs } from "../verify/anchors/followed-logs.js";
import { accountAnchorOf } from "../verify/anchors/trace.js";
import { hashOf } from "../workers/definition/revision.js";
import type { BreakerStore } from "../workers/guards/breaker-store.js";
import type { Queue } from "../workers/runner/backlog.js";
import type { WorkerRecord } from "../workers/worker-store.js";
import { hasRival, RIVAL_LEDGERS, recentCalls } from "./rivals.js";
import { type Objection, objectionsTo } from "./terms-check.js";

/** A newer manifest has to be fetched while its operator is still up to serve it. */
const LOOK_LEDGERS = 12;
/** An operator tries what it owes within 12 ledgers of closing its breaker. */
const AFTER_BREAKER_LEDGERS = 12 + RIVAL_LEDGERS;
/** About as long as a fetch may take. */
const FETCH_LEDGERS = 6;
const UNREADABLE: Objection = { reason: "the operator's account cannot be read", isOutdated: false };

export interface StandDownOptions {
  /** The backstop's own account. */
  self: string | undefined;
  logs: FollowedLogs;
  record: (workerId: string) => Promise<WorkerRecord | undefined>;
  breakers: Pick<BreakerStore, "get">;
  history: SharedHistory;
  tip: TipWatcher;
  /** Asks for a worker's manifest to be fetched again. */
  onOutdated: (workerId: string) => void;
  notify: Notify;
  clock: Clock;
  logger: Logger;
  signal: AbortSignal;
}

/** Another operator's worker that is verified here. */
export interface Followed {
  readonly workerId: string;
  readonly operator: string;
  readonly isCovered: boolean;
  readonly hasManifestUrl: boolean;
}

/** It repeats once a day while its reason stays the same. */
export function standDownNotice(workerId: string, reason: string, clock: Pick<Clock, "date">): Notice {
  const id = `backstop.standing_down:${workerId}:${hashOf([reason, Math.floor(clock.date() / 86_400_000)]).slice(0, 16)}`;
  const message = `The backstop makes no call for ${workerId}: ${reason}`;
  return { id, type: "backstop.standing_down", workerId, message, data: { reason } };
}

/** Says when a backstop leaves a missed window alone, since a late call is better than a second one. */
export class StandDown {
  /** By worker. */
  readonly objections = new Map<string, Objection>();
  private followed: readonly Followed[] = [];
  private lookedAt = { covered: -Infinity, all: -Infinity };
  /** By worker that owes a window: the last ledger in which that was seen, and the first in which to call. */
  private readonly seen = new Map<string, { tip: number; notBefore: number; newest: string | undefined }>();
  /** By worker whose breaker has been open, the first ledger in which to call. Infinity until it is seen to be closed. */
  private readonly resumeAt = new Map<string, number>();
  private readonly announced = new Map<string, string>();
  /** The operators whose accounts had no anchor at the last look. */
  private readonly unanchored = new Set<string>();
  private problem: string | undefined;

  constructor(private readonly options: StandDownOptions) {}

  follow(workers: readonly Followed[]): void {
    this.followed = workers;
    this.lookedAt = { covered: -Infinity, all: -Infinity };
    const covered = new Set(workers.filter(({ isCovered }) => isCovered).map(({ workerId }) => workerId));
    for (const known of [this.objections, this.seen, this.resumeAt, this.announced]) {
      for (const workerId of known.keys()) if (!covered.has(workerId)) known.delete(workerId);
    }
  }

  /** Looks at the operators' accounts if that is due: often for those that are covered, and seldom for a score. */
  async keepUp(): Promise<void> {
    const { lookedAt, followed } = this;
    const tip = this.options.tip.latest?.sequence;
    if (tip === undefined || tip < lookedAt.covered + LOOK_LEDGERS) return;
    const isAll = tip >= lookedAt.all + QUIET_LOOK_LEDGERS;
    lookedAt.covered = tip;
    const before = new Map(this.objections);
    await this.review(isAll ? followed : followed.filter(({ isCovered }) => isCovered), tip);
    if (isAll) lookedAt.all = tip;
    // An objection that a fetch soon ends is not worth a notice.
    for (const [workerId, objection] of this.objections)
      if (before.has(workerId)) await this.announce(workerId, objection);
  }

  /** Is shown a worker's owed windows in each ledger. Of the queues whose wait is over, gives those to call for now. */
  async clear(workerId: string, queues: readonly Queue[], overdue: readonly Queue[], tip: number): Promise<Queue[]> {
    const { self = "", record, breakers, history, signal } = this.options;
    const worker = this.followed.find((each) => each.workerId === workerId);
    const notBefore = this.note(workerId, queues, tip);
    const stored = overdue.length > 0 ? await record(workerId) : undefined;
    if (!worker || !stored) return [];
    // With the operator's store comes its claim, which keeps the two apart.
    if (!stored.owned && tip < notBefore) return [];
    if (!(await this.isAgreed(worker, tip)) || tip < (this.resumeAt.get(workerId) ?? 0)) return [];
    if (stored.owned && (await breakers.get(workerId))?.openedAtLedger) return [];

    // With no anchor to show an edit, the fetch that began at the deadline needs its time.
    const awaitsFetch = !stored.owned && worker.hasManifestUrl && this.unanchored.has(worker.operator);
    const cleared: Queue[] = [];
    for (const queue of overdue) {
      if (awaitsFetch && tip <= queue[0].window.deadlineLedger + FETCH_LEDGERS) continue;
      const calls = await recentCalls(history, queue, tip, signal);
      const others = calls.filter(({ by }) => !(stored.owned && by === worker.operator));
      if (!hasRival(others, self, worker.operator)) cleared.push(queue);
    }
    return cleared;
  }

  /** After an outage the operator may be returning too, and gets a start. Gives the ledger in which that ends. */
  private note(workerId: string, queues: readonly Queue[], tip: number): number {
    const last = this.seen.get(workerId);
    const isBack = tip - (last?.tip ?? -Infinity) > RIVAL_LEDGERS;
    const hasOld = queues.some(([{ window }]) => window.conditionLedger < tip - RIVAL_LEDGERS);
    const notBefore = isBack && hasOld ? tip + RIVAL_LEDGERS : (last?.notBefore ?? 0);
    // Only a fetch shows the edit of an operator that does not anchor, and a window past its deadline may be its sign.
    const late = queues.flatMap((queue) => queue.findLast(({ window }) => window.deadlineLedger <= tip) ?? []).at(-1);
    const newest = late?.window.windowId ?? last?.newest;
    if (newest !== last?.newest) this.options.onOutdated(workerId);
    this.seen.set(workerId, { tip, notBefore, newest });
    return notBefore;
  }

  /** Without a fresh look at the account there is no call. */
  private async isAgreed(worker: Followed, tip: number): Promise<boolean> {
    const { workerId } = worker;
    try {
      await this.review([worker], tip);
      this.problem = undefined;
    } catch (error) {
      const problem = messageOf(error);
      if (problem !== this.problem && !this.options.signal.aborted) {
        this.options.logger.warn(
          { workerId, error: problem },
          "The backstop cannot read the operator's anchor, and waits",
        );
      }
      // One failed read is no news.
      if (this.problem !== undefined && !this.options.signal.aborted) {
        this.objections.set(workerId, UNREADABLE);
        await this.announce(workerId, UNREADABLE);
      }
      this.problem = problem;
      return false;
    }
    const objection = this.objections.get(workerId);
    if (objection) await this.announce(workerId, objection);
    return !objection;
  }

  private async review(workers: readonly Followed[], tip: number): Promise<void> {
    const { logs, record, onOutdated } = this.options;
    const byOperator = new Map<string, WorkerRecord[]>();
    for (const { workerId, operator, isCovered } of workers) {
      const stored = isCovered ? await record(workerId) : undefined;
      // A worker that is fired from this store has its operator's own revisions.
      if (stored?.owned) for (const known of [this.objections, this.resumeAt]) known.delete(workerId);
      else getOrAdd(byOperator, operator, () => []).push(...(stored ? [stored] : []));
    }
    for (const log of await logs.look([...byOperator.keys()], tip)) {
      if (accountAnchorOf(log.trace)) this.unanchored.delete(log.operator);
      else this.unanchored.add(log.operator);
      const covered = byOperator.get(log.operator) ?? [];
      const objections = objectionsTo(log, covered);
      for (const { workerId } of covered) {
        const objection = objections.get(workerId);
        if (objection) this.objections.set(workerId, objection);
        else this.objections.delete(workerId);
        if (objection && !objection.isOutdated) this.resumeAt.set(workerId, Infinity);
        if (!objection && this.resumeAt.get(workerId) === Infinity)
          this.resumeAt.set(workerId, tip + AFTER_BREAKER_LEDGERS);
        if (objection?.isOutdated || log.trace.newer.length > 0) onOutdated(workerId);
      }
    }
  }

  private async announce(workerId: string, { reason, isOutdated }: Objection): Promise<void> {
    const advice = isOutdated
      ? " It needs the newest manifest. If it has a manifestUrl, `sidereal status` says what is wrong there."
      : "";
    const notice = standDownNotice(workerId, `${reason}.${advice}`, this.options.clock);
    if (this.announced.get(workerId) !== notice.id) await this.options.notify(notice);
    this.announced.set(workerId, notice.id);
  }
}
