import { getOrAdd } from "../../base/get-or-add.js";
import type { UnseenCall } from "../../chain/ledger/calls/call-finder.js";
import type { LedgerSpan } from "../../chain/ledger/history.js";
import type { ContractCall, LedgerStamp } from "../../chain/ledger/views.js";
import { defers, hasCooldown, type Revision, targetOf } from "../definition/revision.js";
import { Cancellable, type Cancellation, type Finding, isWindow } from "../events/cancellation.js";
import { kindOf } from "../triggers/kinds.js";
import { comesDueAt, LostLedgers } from "../triggers/lost-due-times.js";
import type { Past } from "../triggers/trigger-kind.js";
import type { BookPosition, LastCall } from "./position.js";
import { firstLedgerOf, follows, sameTarget } from "./settlement.js";
import type { Timetable } from "./timetable.js";
import { Unsettled } from "./unsettled.js";
import { Waiting } from "./waiting.js";
import { byAge, graceEnd, isWaiting, movedTo, type OwedWindow, queueOf } from "./window.js";

/** All that is needed to carry on from a ledger, so it serves as a checkpoint. */
export interface BookState extends BookPosition {
  /** Oldest first. */
  readonly unsettled: readonly OwedWindow[];
  /** Those whose time has not come. Left out if there are none. */
  readonly waiting?: readonly OwedWindow[];
}

export type BookChange =
  | { readonly kind: "opened"; readonly window: OwedWindow }
  | { readonly kind: "queued"; readonly window: OwedWindow }
  | { readonly kind: "cancelled"; readonly windows: readonly OwedWindow[]; readonly by: Cancellation }
  /** An event of `cancelOn` could not be read or tested. */
  | { readonly kind: "unmatched"; readonly reason: string }
  | { readonly kind: "settled"; readonly windows: readonly OwedWindow[]; readonly call: ContractCall }
  | { readonly kind: "unseen"; readonly call: UnseenCall }
  | {
      readonly kind: "gap";
      readonly span: LedgerSpan;
      readonly reason: string;
      readonly windows: readonly OwedWindow[];
      /** The trigger's events were lost with the calls. */
      readonly hidesEvents: boolean;
      /** The waiting windows that it may have cancelled. */
      readonly waiting: readonly OwedWindow[];
    };

const TOO_MANY = "The worker has too many pending windows, and this was the one due last";

/** Under `fire-all`, whether a window with a call's arguments gets the call ahead of those for which this is false. */
export type Precedence = (window: OwedWindow, call: ContractCall) => boolean;

/** A call that has settled a window, ahead of the book's position. Without a queue it stands for any. */
export interface UsedCall {
  readonly txHash: string;
  readonly queue?: string;
}

function isInGrace(window: OwedWindow, { ledger }: Pick<ContractCall, "ledger">): boolean {
  return ledger <= graceEnd(window);
}

/**
 * Which of one worker's windows have opened, and which calls settled them. It is pure. The runner and the verifier
 * each keep one, and differ only in which of several windows with the same arguments gets a call.
 */
export class WindowBook {
  readonly unsettled: Unsettled;
  readonly waiting: Waiting;
  /** The runner adds the windows that a person may yet put back into the book. */
  readonly cancellable = new Cancellable();
  position: BookPosition;
  /** The windows for whose sake ledgers are read. The others are settled only by calls that happen to be seen. */
  private watched: Set<string>;
  private used = new Map<string, UsedCall[]>();

  constructor(
    readonly timetable: Timetable,
    { unsettled, waiting = [], ...position }: BookState,
    private readonly hasPrecedence: Precedence = isInGrace,
  ) {
    this.position = position;
    this.unsettled = new Unsettled(unsettled);
    this.waiting = new Waiting(waiting);
    for (const window of [...unsettled, ...waiting]) this.cancellable.set(window);
    this.watched = new Set(unsettled.map(({ windowId }) => windowId));
  }

  get state(): BookState {
    return {
      ...this.position,
      unsettled: [...this.unsettled],
      ...(this.waiting.size > 0 && { waiting: [...this.waiting] }),
    };
  }

  get through(): LedgerStamp {
    return this.position.through;
  }

  get blind(): boolean {
    return this.position.blind ?? false;
  }

  /** Whether the next ledger has to be read. */
  get watching(): boolean {
    return this.watched.size > 0;
  }

  watchOnly(windowIds: Iterable<string>): void {
    this.watched = new Set([...windowIds].filter((windowId) => this.unsettled.get(windowId)));
  }

  /** Names the calls that are read for the second time, so that none settles a second window. */
  expectAgain(calls: readonly UsedCall[]): void {
    this.used = new Map();
    for (const call of calls) getOrAdd(this.used, call.txHash, () => []).push(call);
  }

  /** When a revision's schedule next comes due, in Unix milliseconds; 0 for at once. */
  nextDue(revision: Revision): number | undefined {
    return kindOf(revision.trigger).nextDue?.(revision.trigger, this.pastOf(revision));
  }

  /** When the next window opens by the clock, in Unix milliseconds: by a revision's schedule, or after a delay. */
  nextOpening(revision: Revision | undefined): number | undefined {
    const soonest = Math.min((revision && this.nextDue(revision)) ?? Infinity, this.waiting.nextDueMs ?? Infinity);
    return soonest === Infinity ? undefined : soonest;
  }

  /**
   * The revision whose events must be read in a ledger, among those that `isWanted` picks. One that has ended still
   * counts while its windows can be cancelled.
   */
  listening(ledger: number, isWanted: (revision: Revision) => boolean): Revision | undefined {
    const revision = this.timetable.at(ledger);
    if (revision && isWanted(revision)) return revision;
    if (this.cancellable.isEmpty) return undefined;
    return this.timetable.revisions.findLast((each) => each.activeFrom <= ledger && defers(each));
  }

  /** Whether a call in this ledger could matter, before its windows are opened. */
  needsCalls(ledger: LedgerStamp, findings: readonly Finding[] = []): boolean {
    if (this.watching || findings.some((finding) => isWindow(finding) && !isWaiting(finding))) return true;
    if (this.blind && this.revisionsLostBefore(ledger).length > 0) return true;
    return (this.nextOpening(this.revisionOpening(ledger)) ?? Infinity) <= ledger.closeTime * 1000;
  }

  /**
   * Moves on to a ledger, given its successful calls and those that cannot be seen, in apply order, and the windows
   * and cancellations of its events. No ledger in between may be a condition ledger or hold a call that matters.
   */
  apply(
    ledger: LedgerStamp,
    calls: readonly (ContractCall | UnseenCall)[] = [],
    findings: readonly Finding[] = [],
  ): BookChange[] {
    const fresh = this.revisionOpening(ledger) ? findings.filter(isWindow) : [];
    const changes = fresh.filter(isWaiting).map((window) => this.queue(window));
    // These are added first, since an `after-last` schedule that goes on must wait for them.
    for (const revision of this.blind ? this.revisionsLostBefore(ledger) : []) {
      for (const window of this.dueInGap(revision, ledger)) changes.push(this.add(window));
    }
    // After unreadable ledgers, a due time's real condition ledger may have been among them.
    const due = [...this.dueBySchedule(ledger), ...this.stopWaiting(ledger)].map((window) =>
      this.blind ? { ...window, doubted: true } : window,
    );
    const opening = [...due, ...fresh.filter((window) => !isWaiting(window))];
    for (const window of opening.sort(byAge)) changes.push(this.add(window));

    // A call comes before the events that it emits, so it is not cancelled by its own `executed`.
    const cancellations = findings.flatMap((finding) => (isWindow(finding) ? [] : [finding]));
    const steps = [
      ...calls.map((call) => ({ order: call.order, take: () => this.hear(call) })),
      ...cancellations.map((by) => ({ order: by.order, take: () => this.cancel(by) })),
    ];
    for (const { take } of steps.sort((a, b) => a.order - b.order)) changes.push(...take());
    const { lastCall, openedThrough = 0 } = this.position;
    this.position = {
      through: { sequence: ledger.sequence, closeTime: ledger.closeTime },
      ...(lastCall && { lastCall }),
      ...(openedThrough > ledger.sequence && { openedThrough }),
    };
    return changes;
  }

  add(window: OwedWindow): BookChange {
    if (window.problem === undefined) {
      this.unsettled.set(window);
      this.watched.add(window.windowId);
      this.cancellable.set(window);
    } else {
      this.cancellable.delete(window);
    }
    return { kind: "opened", window };
  }

  remove(windows: Iterable<OwedWindow>): void {
    for (const window of windows) {
      this.unsettled.delete(window);
      this.watched.delete(window.windowId);
      this.cancellable.delete(window);
    }
  }

  settle(seen: ContractCall): BookChange[] {
    // A function takes one number of arguments, so no worker has windows for both readings of a nested call.
    const other = seen.otherArgs && { ...seen, args: seen.otherArgs };
    const [window] = other ? this.unsettled.withCall(other) : [];
    const call = other && window ? other : seen;
    const windows = this.settledBy(call);
    if (windows.length === 0) return [];
    this.remove(windows);
    this.countFrom(call);
    return [{ kind: "settled", windows, call }];
  }

  /** Passes over unreadable ledgers, up to `last`, and doubts every window that they could have settled. */
  lose(
    last: number | LedgerStamp,
    reason: string,
    findings: readonly Finding[] = [],
    lostEvents = false,
  ): BookChange[] {
    const span = { from: this.through.sequence + 1, to: typeof last === "number" ? last : last.sequence };
    // After a rewind, the events have been read before.
    const hidesEvents = lostEvents && span.to > (this.position.openedThrough ?? 0);
    const opened = typeof last === "number" ? [] : this.apply(last, [], findings);
    if (typeof last === "number") {
      const through = { sequence: last, closeTime: this.through.closeTime };
      this.position = { ...this.position, through, blind: true, lastSeen: this.lastSeen };
    }
    const windows = [...this.unsettled]
      .filter((window) => !window.doubted && firstLedgerOf(window) <= span.to)
      .map((window) => ({ ...window, doubted: true }));
    for (const window of windows) this.unsettled.set(window);
    const waiting = [...(lostEvents ? this.waiting : [])]
      .filter(({ doubted, cancelKey, requeued }) => !doubted && cancelKey !== undefined && (hidesEvents || requeued))
      .map((window) => ({ ...window, doubted: true }));
    for (const window of waiting) this.waiting.set(window);
    for (const window of [...windows, ...waiting]) this.cancellable.set(window);
    return [...opened, { kind: "gap", span, reason, windows, hidesEvents, waiting }];
  }

  private hear(call: ContractCall | UnseenCall): BookChange[] {
    return "args" in call ? this.settle(call) : [{ kind: "unseen", call }];
  }

  private queue(window: OwedWindow): BookChange {
    this.waiting.set(window);
    this.cancellable.set(window);
    return { kind: "queued", window };
  }

  /** The waiting windows whose condition ledger this is, and those for which there is no more room. */
  private stopWaiting(ledger: LedgerStamp): OwedWindow[] {
    const due = this.waiting.takeDue(ledger.closeTime * 1000);
    const excess = this.waiting.takeExcess().map((window) => ({ ...window, problem: TOO_MANY }));
    return [...due, ...excess].map((window) => movedTo(window, ledger));
  }

  private cancel(by: Cancellation): BookChange[] {
    const { windows: found, problem } = this.cancellable.cancelledBy(by);
    const changes: BookChange[] = problem === undefined ? [] : [{ kind: "unmatched", reason: problem }];
    if (found.length === 0) return changes;
    const windows = found.map((window) => (this.waiting.find(window) ? movedTo(window, by.ledger) : window));
    for (const window of found) this.waiting.delete(window);
    this.remove(found);
    return [...changes, { kind: "cancelled", windows, by }];
  }

  private settledBy(call: ContractCall): OwedWindow[] {
    let chosen: OwedWindow | undefined;
    for (const window of this.unsettled.withCall(call)) {
      if (!follows(call, window)) continue;
      const isFirst = (window.catchUp === "fire-all" ? this.hasPrecedence : isInGrace)(window, call);
      chosen = isFirst ? window : (chosen ?? window);
      if (isFirst) break;
    }
    const backlog = () =>
      [...this.unsettled.withTarget(call)].filter((window) => window.catchUp === "fire-once" && follows(call, window));
    // A call that is read again has had its window. It may still settle fire-once windows that were stored late.
    if (this.takeUsed(call)) return backlog();
    if (chosen?.catchUp !== "fire-once") return chosen ? [chosen] : [];
    // A call with a missed window's arguments settles no window in grace. Otherwise that window's verdict would
    // depend on where verification began.
    return isInGrace(chosen, call) ? backlog() : backlog().filter((window) => !isInGrace(window, call));
  }

  private takeUsed(call: ContractCall): boolean {
    const used = this.used.get(call.txHash) ?? [];
    if (used.length === 0) return false;
    const queues = [queueOf({ ...call, catchUp: "fire-all" }), queueOf({ ...call, catchUp: "fire-once" }), undefined];
    const index = used.findIndex(({ queue }) => queues.includes(queue));
    if (index >= 0) used.splice(index, 1);
    return index >= 0;
  }

  private countFrom({ contractId, functionName, ledger, closeTime }: LastCall): void {
    if (ledger < (this.position.lastCall?.ledger ?? 0)) return;
    this.position = { ...this.position, lastCall: { contractId, functionName, ledger, closeTime } };
  }

  private revisionOpening({ sequence }: LedgerStamp): Revision | undefined {
    return sequence > (this.position.openedThrough ?? 0) ? this.timetable.at(sequence) : undefined;
  }

  private pastOf(revision: Revision): Past {
    const lastCallTime = () => {
      const target = targetOf(revision);
      // A window with arguments that an edit has changed may never get its call, and must not stop the schedule.
      for (const window of this.unsettled.withTarget(target)) {
        if (this.timetable.makesSameCalls(window.revision, revision)) return "awaited";
      }
      const { lastCall } = this.position;
      return lastCall && sameTarget(lastCall, target) ? lastCall.closeTime : undefined;
    };
    return { through: this.through, lastCallTime };
  }

  /** The ledger whose close time `through` has. Windows have been opened up to it. */
  private get lastSeen(): number {
    const { through, lastSeen = through.sequence, openedThrough = 0 } = this.position;
    return Math.max(lastSeen, openedThrough);
  }

  /** The scheduled revisions that ended in the unreadable ledgers before this one. */
  private revisionsLostBefore({ sequence }: LedgerStamp): Revision[] {
    return this.timetable.revisions.filter(
      ({ trigger, activeUntil = Infinity }) =>
        kindOf(trigger).dueIn && activeUntil > this.lastSeen && activeUntil < sequence,
    );
  }

  /** A revision's windows in the unreadable ledgers before this one. */
  private dueInGap(revision: Revision, ledger: LedgerStamp): OwedWindow[] {
    const lost = new LostLedgers({ sequence: this.lastSeen, closeTime: this.through.closeTime }, ledger);
    return lost.dueTimes(revision, this.pastOf(revision)).flatMap(({ isSure, ...cause }) => {
      // A due time that two revisions share is one window, of the revision that is likelier to have had it.
      const likely = this.timetable.at(lost.likelyLedgerAt(cause.dueMs));
      if (!isSure && likely && likely !== revision && comesDueAt(likely, cause.dueMs)) return [];
      const window = this.timetable.window(revision, cause);
      if (this.unsettled.get(window.windowId)) return [];
      return { ...window, doubted: true, dueInGap: isSure ? "surely" : "perhaps" };
    });
  }

  private dueIn(revision: Revision, ledger: LedgerStamp): OwedWindow[] {
    const dueTimes = kindOf(revision.trigger).dueIn?.(revision.trigger, ledger, this.pastOf(revision)) ?? [];
    return dueTimes.map((dueMs) => this.timetable.window(revision, { ledger, dueMs }));
  }

  private dueBySchedule(ledger: LedgerStamp): OwedWindow[] {
    const revision = this.revisionOpening(ledger);
    if (!revision) return [];
    const due = this.blind ? this.dueInGap(revision, ledger) : this.dueIn(revision, ledger);
    // A cooldown starts from a window that can never be settled, or that window would open again in every ledger.
    if (hasCooldown(revision) && due.some(({ problem }) => problem !== undefined)) {
      this.countFrom({ ...targetOf(revision), ledger: ledger.sequence, closeTime: ledger.closeTime });
    }
    return due;
  }
}
