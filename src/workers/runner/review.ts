import { breathe } from "../../base/breathe.js";
import { getOrAdd } from "../../base/get-or-add.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import { hasCooldown } from "../definition/revision.js";
import { PAST } from "../firing/alerts.js";
import type { RunnerContext } from "../runner-context.js";
import { kindOf } from "../triggers/kinds.js";
import { isLastWord, isSecondInPeriod, misplacedTaker } from "../windows/arrears.js";
import { hasUnreadLedgers } from "../windows/position.js";
import type { PresentTerms } from "../windows/present-terms.js";
import { callKey } from "../windows/settlement.js";
import { graceEnd, inDoubt, type OwedWindow, originOf } from "../windows/window.js";
import type { WindowBook } from "../windows/window-book.js";
import type { StoredWindow } from "../worker-store.js";
import { type Backlog, leadOf, newestOf, type Queue } from "./backlog.js";
import { RETRIES } from "./offers.js";

/** Each may take a download, so the events of released windows are read over several updates. */
const RELEASED_LEDGERS_AN_UPDATE = 20;

/** Windows whose call was refused with one of `giveUpErrors`. */
interface Refused {
  readonly windows: OwedWindow[];
  readonly reason: string;
  readonly refusedAt: number;
}

/** Takes out of a worker's backlog the windows that must not be fired, once its book has reached the tip. */
export class Review {
  /** Windows of earlier revisions whose calls have been found to be the present ones, or announced while pending. */
  private readonly compared = new WeakSet<StoredWindow>();
  /** Leads that have been put to rest here. One whose rest has ended must get its try, and not be put to rest again. */
  private readonly rested = new WeakSet<StoredWindow>();
  /** Stands for the backlog, if it has been found to hold no window that may have to be taken out. */
  private soundEdition: string | undefined;

  constructor(
    private readonly context: RunnerContext,
    private readonly backlog: Backlog,
    private readonly terms: PresentTerms,
  ) {}

  /** `holds` is a polled condition. Gives the queues that it has changed, or would have but for a claim. */
  async run(book: WindowBook, holds: boolean | undefined, signal?: AbortSignal): Promise<Set<string>> {
    const { store, alerts } = this.context;
    const { unbuildable, lapsed, unknown, held, released, outdated } = await this.sortWindows(
      book.through.sequence,
      holds,
    );
    const { cleared, givenUp, toRewind, toRest } = this.sortQueues(book, held);

    const [broken] = unbuildable;
    if (broken) {
      const { windowId, queuedLedger, conditionLedger, problem } = broken;
      // A delayed window may lack a due time or room, and may be crowded out again after its release.
      if (queuedLedger === undefined) {
        await alerts.send(
          "unbuildable",
          broken,
          `Cannot build the arguments of ${windowId}: ${problem}`,
          windowId,
          PAST,
        );
      } else {
        const message = `${windowId} is unbuildable, and is not fired: ${problem}. See \`sidereal claims list --all\`.`;
        await alerts.send("unbuildable", broken, message, `${windowId}:${conditionLedger}`, PAST);
      }
      await store.setAside(unbuildable, "unbuildable");
    }
    if (lapsed.length > 0) await store.setAside(lapsed, "lapsed");
    if (unknown.length > 0) {
      await alerts.unknown(unknown);
      await store.setAside(unknown, "unknown");
    }
    for (const [reason, windows] of held) await this.hold(windows, reason);
    for (const [reason, windows] of outdated) await this.forewarn(windows, reason);
    for (const windows of cleared) await this.clear(windows);
    await this.giveUp(givenUp, book);
    if (toRewind.length > 0) await store.rewind(toRewind);
    const rested = await this.rest(toRest, book);
    await this.release(released, book.through, signal);

    const ended = [...cleared, ...givenUp.map(({ windows }) => windows)];
    const moved = [unbuildable, lapsed, unknown, toRewind, rested, released, ...held.values(), ...ended].flat();
    return new Set(moved.flatMap(({ windowId }) => this.backlog.get(windowId)?.queue ?? []));
  }

  private async sortWindows(tip: number, holds: boolean | undefined) {
    const { terms, backlog } = this;
    const { submitter, unaccountedThrough } = this.context;
    const unaccounted = unaccountedThrough?.() ?? 0;
    const edition = `${backlog.edition}/${unaccounted}`;
    const isKnownSound = edition === this.soundEdition && holds !== false;
    const unbuildable: OwedWindow[] = [];
    const lapsed: OwedWindow[] = [];
    const doubtful: OwedWindow[] = [];
    const released: OwedWindow[] = [];
    const held = new Map<string, OwedWindow[]>();
    const outdated = new Map<string, OwedWindow[]>();
    let carried = false;
    let hasDoubts = false;
    for (const stored of isKnownSound ? [] : backlog.windows()) {
      const { window, state, landed, approved } = stored;
      if (state === "released") released.push(window);
      if (state === "pending" && window.revision !== terms.revision.hash && !this.compared.has(stored)) {
        const change = terms.difference(window, approved);
        if (change !== undefined) add(outdated, change, window);
        this.compared.add(stored);
        await breathe();
      }
      if (state !== "owed" || landed) continue;
      hasDoubts ||= window.doubted === true;
      let difference: string | undefined;
      if (window.conditionLedger <= unaccounted && window.operator === submitter?.operator && approved === undefined) {
        difference = UNACCOUNTED;
      } else if (
        window.problem === undefined &&
        window.revision !== terms.revision.hash &&
        !this.compared.has(stored)
      ) {
        difference = terms.difference(window, approved);
        if (difference === undefined) this.compared.add(stored);
        await breathe();
      }
      // A condition that still holds opens a new window on the present terms.
      if ((holds === false || difference !== undefined) && kindOf(window).poller) lapsed.push(window);
      else if (window.problem !== undefined && terms.hasLostBuilder(window)) add(held, LOST_BUILDER, window);
      else if (window.problem !== undefined) unbuildable.push(window);
      else if (difference !== undefined) add(held, difference, window);
      else if (inDoubt(window, tip)) doubtful.push(window);
      else carried ||= window.catchUp === "fire-once";
    }
    const faults = unbuildable.length + lapsed.length + released.length + held.size;
    this.soundEdition = faults === 0 && !hasDoubts ? edition : undefined;
    // A sound fire-once window's call does the work of the doubted ones before it. A delayed one may come after.
    const isCarried = (window: OwedWindow) =>
      carried && window.catchUp === "fire-once" && window.queuedLedger === undefined;
    const unknown = doubtful.filter((window) => !isCarried(window));
    return { unbuildable, lapsed, unknown, held, released, outdated };
  }

  private sortQueues(book: WindowBook, held: Map<string, OwedWindow[]>) {
    const cleared: OwedWindow[][] = [];
    const givenUp: Refused[] = [];
    const toRewind: OwedWindow[] = [];
    const toRest: StoredWindow[] = [];
    const operator = this.context.submitter?.operator ?? "";
    const tip = book.through.sequence;
    const windowsOf = (queue: Queue) => queue.map(({ window }) => window);
    for (const queue of this.backlog.queues()) {
      const lead = leadOf(queue);
      const { window, tries, refusedLedger, approved } = lead;
      const { window: newest, calledLedger = Infinity } = newestOf(queue);
      const last = tries[operator];
      const refusedAt = last?.outcome === "contract_rejected" ? (last.at ?? 0) : 0;
      const notDue = last?.notDue;
      const isAfterCall = notDue && refusedAt >= calledLedger;
      if (last?.givesUp) {
        // The windows that were open then had the very call that was refused. A later one gets a try of its own.
        const windows = windowsOf(queue).filter(({ conditionLedger }) => conditionLedger <= refusedAt);
        if (tip >= last.retryAt) givenUp.push({ windows, reason: last.reason, refusedAt });
      } else if (
        isAfterCall &&
        isLastWord(newest, { sequence: refusedAt, closeTime: last.earlyAt ?? 0 }, book.timetable)
      ) {
        cleared.push(windowsOf(queue));
      } else if (refusedLedger !== undefined && tip < graceEnd(newest)) {
        toRewind.push(window);
      } else if (refusedLedger === undefined && refusedAt > 0 && last?.afterGrace === 0 && tip >= graceEnd(newest)) {
        if (!this.rested.has(lead)) toRest.push(lead);
      } else if (queue.length === 1 && refusedAt >= graceEnd(window) && approved === undefined) {
        if (!isSecondInPeriod(window, book.timetable, book.position)) continue;
        if (notDue) cleared.push([window]);
        else add(held, SECOND_IN_PERIOD, window);
      }
    }
    return { cleared, givenUp, toRewind, toRest };
  }

  /** Windows that are refused alike in one ledger share a notice. */
  private async giveUp(refused: readonly Refused[], { through }: WindowBook): Promise<void> {
    const { claims, alerts } = this.context;
    const alike = new Map<string, Refused>();
    for (const each of refused) {
      const { windows } = getOrAdd(alike, `${each.refusedAt} ${each.reason}`, () => ({ ...each, windows: [] }));
      for (const window of each.windows) windows.push(window);
    }
    for (const { windows, reason, refusedAt } of alike.values()) {
      await alerts.givenUp(windows, reason, refusedAt);
      await claims.giveUp(windows, reason, through.sequence);
    }
  }

  /**
   * A queue rests once it is refused past grace, but a crowd of them would wait hours for that try, and have every
   * ledger read meanwhile. So they rest on the refusals that they had in grace.
   */
  private async rest(leads: readonly StoredWindow[], { timetable, through }: WindowBook): Promise<OwedWindow[]> {
    if (leads.length <= RETRIES.arrears || hasCooldown(timetable.revisions.at(-1))) return [];
    const windows = leads.map(({ window }) => window);
    await this.context.store.rest(windows, through.sequence);
    for (const lead of leads) this.rested.add(lead);
    return windows;
  }

  private async clear(windows: readonly OwedWindow[]): Promise<void> {
    const { store, alerts } = this.context;
    const newest = this.backlog.get(windows.at(-1)?.windowId ?? "");
    const settled = newest?.calledLedger ? await store.settledIn(newest.window.workerId, newest.calledLedger) : [];
    const taker = newest && misplacedTaker(newest, settled);
    // The notice goes before the write, so that a crash between the two repeats it and does not lose it.
    await alerts.cleared(taker ? [taker.window, ...windows.slice(0, -1)] : windows);
    await store.clear(windows, taker);
  }

  private async hold(windows: readonly OwedWindow[], reason: string): Promise<void> {
    const { store, alerts } = this.context;
    await alerts.held(windows, reason, this.terms.revision.hash);
    await store.setAside(windows, "held", reason);
  }

  /** Announces pending windows that will be held when they are due, while there is time to decide. */
  private async forewarn(windows: readonly OwedWindow[], reason: string): Promise<void> {
    const [first] = windows;
    if (!first) return;
    const names = windows.length > 1 ? `${first.windowId} and ${windows.length - 1} more` : first.windowId;
    const advice = `Decide beforehand with \`sidereal claims resolve --held ${first.workerId}\`.`;
    const message = `Pending, and will be held when due: ${names}. ${reason}. ${advice}`;
    const key = `${first.windowId}:pending:${this.terms.revision.hash.slice(0, 16)}`;
    await this.context.alerts.send("held", first, message, key, { windows: windows.length, ...PAST });
  }

  /** Gives the present terms' call to the windows that a person has released. */
  private async release(windows: readonly OwedWindow[], tip: LedgerStamp, signal?: AbortSignal): Promise<void> {
    const { store, history } = this.context;
    const ledgers = new Set<number>();
    const rebuilt: OwedWindow[] = [];
    const failed = new Map<string, OwedWindow[]>();
    const unread: OwedWindow[] = [];
    for (const window of windows) {
      if (kindOf(window).subscription && ledgers.add(originOf(window)).size > RELEASED_LEDGERS_AN_UPDATE) break;
      const { problem, ...fresh } = await this.terms.rebuild(window, history, signal);
      if (problem === undefined) rebuilt.push(fresh);
      else add(failed, `Its call cannot be built on the present terms: ${problem}`, window);
      if (problem === undefined && hasUnreadLedgers(window, tip) && !this.wasReadFor(fresh)) unread.push(fresh);
      await breathe();
    }
    if (rebuilt.length > 0) await store.release(rebuilt, this.terms.revision.hash, unread);
    for (const [reason, unbuilt] of failed) await this.hold(unbuilt, reason);
  }

  /** Whether it was released with this very call before. If ledgers were then found lost, a person has now decided. */
  private wasReadFor(rebuilt: OwedWindow): boolean {
    const stored = this.backlog.get(rebuilt.windowId);
    if (stored?.approved !== this.terms.revision.hash || stored.window.problem !== undefined) return false;
    return stored.refusedLedger === undefined && callKey(stored.window) === callKey(rebuilt);
  }
}

export const UNACCOUNTED = "The operator's anchor is not this store's, so its terms may have been edited by then";
const LOST_BUILDER = "Its arguments were to come from a buildArgs that has since changed";
const SECOND_IN_PERIOD = "An edit put it into a period that has had its call, and the contract refuses it";

function add(groups: Map<string, OwedWindow[]>, reason: string, window: OwedWindow): void {
  getOrAdd(groups, reason, () => []).push(window);
}
