import { getOrAdd } from "../../base/get-or-add.js";
import type { UnseenCall } from "../../chain/ledger/calls/call-finder.js";
import type { LedgerSpan } from "../../chain/ledger/history.js";
import type { ContractCall, LedgerStamp } from "../../chain/ledger/views.js";
import { hasCooldown, type Revision, targetOf } from "../definition/revision.js";
import { kindOf } from "../triggers/kinds.js";
import type { Past } from "../triggers/trigger-kind.js";
import type { BookPosition, LastCall } from "./position.js";
import { firstLedgerOf, follows, sameTarget } from "./settlement.js";
import type { Timetable } from "./timetable.js";
import { Unsettled } from "./unsettled.js";
import { graceEnd, type OwedWindow, queueOf } from "./window.js";

/** All that is needed to carry on from a ledger, so it serves as a checkpoint. */
export interface BookState extends BookPosition {
  /** Oldest first. */
  readonly unsettled: readonly OwedWindow[];
}

export type BookChange =
  | { readonly kind: "opened"; readonly window: OwedWindow }
  | { readonly kind: "settled"; readonly windows: readonly OwedWindow[]; readonly call: ContractCall }
  | { readonly kind: "unseen"; readonly call: UnseenCall }
  | {
      readonly kind: "gap";
      readonly span: LedgerSpan;
      readonly reason: string;
      readonly windows: readonly OwedWindow[];
    };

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
  position: BookPosition;
  /** The windows for whose sake ledgers are read. The others are settled only by calls that happen to be seen. */
  private watched: Set<string>;
  private used = new Map<string, UsedCall[]>();

  constructor(
    readonly timetable: Timetable,
    { unsettled, ...position }: BookState,
    private readonly hasPrecedence: Precedence = isInGrace,
  ) {
    this.position = position;
    this.unsettled = new Unsettled(unsettled);
    this.watched = new Set(unsettled.map(({ windowId }) => windowId));
  }

  get state(): BookState {
    return { ...this.position, unsettled: [...this.unsettled] };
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

  /** Whether a call in this ledger could matter, before its windows are opened. */
  needsCalls(ledger: LedgerStamp, eventWindows: readonly OwedWindow[] = []): boolean {
    if (this.watching || eventWindows.length > 0) return true;
    const revision = this.revisionOpening(ledger);
    return ((revision && this.nextDue(revision)) ?? Infinity) <= ledger.closeTime * 1000;
  }

  /**
   * Moves on to a ledger, given its successful calls and those that cannot be seen, in apply order, and the windows
   * that its events open. No ledger in between may be a condition ledger or hold a call that matters.
   */
  apply(
    ledger: LedgerStamp,
    calls: readonly (ContractCall | UnseenCall)[] = [],
    eventWindows: readonly OwedWindow[] = [],
  ): BookChange[] {
    // After unreadable ledgers, a due time's real condition ledger may have been among them.
    const isDoubted = (window: OwedWindow) => this.blind && window.dueMs !== undefined;
    const changes = this.openedBy(ledger, eventWindows).map((window) =>
      this.add(isDoubted(window) ? { ...window, doubted: true } : window),
    );
    for (const call of calls)
      changes.push(...("args" in call ? this.settle(call) : [{ kind: "unseen", call } as const]));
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
    }
    return { kind: "opened", window };
  }

  remove(windows: Iterable<OwedWindow>): void {
    for (const window of windows) {
      this.unsettled.delete(window);
      this.watched.delete(window.windowId);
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
  lose(last: number | LedgerStamp, reason: string, eventWindows: readonly OwedWindow[] = []): BookChange[] {
    const span = { from: this.through.sequence + 1, to: typeof last === "number" ? last : last.sequence };
    const opened = typeof last === "number" ? [] : this.apply(last, [], eventWindows);
    if (typeof last === "number") {
      this.position = { ...this.position, through: { sequence: last, closeTime: this.through.closeTime }, blind: true };
    }
    const windows = [...this.unsettled]
      .filter((window) => !window.doubted && firstLedgerOf(window) <= span.to)
      .map((window) => ({ ...window, doubted: true }));
    for (const window of windows) this.unsettled.set(window);
    return [...opened, { kind: "gap", span, reason, windows }];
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

  private openedBy(ledger: LedgerStamp, eventWindows: readonly OwedWindow[]): OwedWindow[] {
    const revision = this.revisionOpening(ledger);
    if (!revision) return [];
    const dueTimes = kindOf(revision.trigger).dueIn?.(revision.trigger, ledger, this.pastOf(revision)) ?? [];
    const due = dueTimes.map((dueMs) => this.timetable.window(revision, { ledger, dueMs }));
    // A cooldown starts from a window that can never be settled, or that window would open again in every ledger.
    if (hasCooldown(revision) && due.some(({ problem }) => problem !== undefined)) {
      this.countFrom({ ...targetOf(revision), ledger: ledger.sequence, closeTime: ledger.closeTime });
    }
    return [...due, ...eventWindows];
  }
}
