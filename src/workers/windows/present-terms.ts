import { messageOf } from "../../base/errors.js";
import { isUnreadable, type LedgerHistory } from "../../chain/ledger/history.js";
import type { Occurrence } from "../../decode/occurrence.js";
import { isOneAtATime, listens, type Revision, targetOf } from "../definition/revision.js";
import { valuesOf } from "../items/polled-window.js";
import { kindOf } from "../triggers/kinds.js";
import type { Cause } from "../triggers/trigger-kind.js";
import { eventCause, finderFor } from "./event-windows.js";
import { callKey, sameTarget } from "./settlement.js";
import type { Timetable } from "./timetable.js";
import { movedTo, type OwedWindow, originOf, windowIdOf } from "./window.js";

function causeOf(window: OwedWindow): Cause {
  const { conditionLedger, conditionTime, dueMs } = window;
  return { ledger: { sequence: conditionLedger, closeTime: conditionTime }, dueMs, read: valuesOf(window) };
}

/** Compares windows with what a worker's newest revision would call for them. */
export class PresentTerms {
  /** The last ledger whose events were read, since many windows may share it. */
  private read: { ledger: number; revision: string; events: readonly Occurrence[] } | undefined;

  constructor(
    private readonly timetable: Timetable,
    readonly revision: Revision,
  ) {}

  /** How the window's call differs, if it does. `approved` is a revision under which a person has let it through. */
  difference(window: OwedWindow, approved = window.revision): string | undefined {
    const { timetable, revision } = this;
    const { catchUp = window.catchUp } = timetable.revisions.findLast(({ hash }) => hash === approved) ?? {};
    // With one window at a time, or one for each key, the two come to the same.
    if (catchUp !== revision.catchUp && !isOneAtATime(revision) && !kindOf(revision.trigger).ignoresCatchUp) {
      return `It came due under ${catchUp}, and the worker now has ${revision.catchUp}`;
    }
    if (timetable.makesSameCalls(approved, revision)) return undefined;
    if (!sameTarget(window, targetOf(revision))) {
      const [was, is] = [window, targetOf(revision)].map((call) => `${call.functionName} on ${call.contractId}`);
      return `It calls ${was}, and the worker now calls ${is}`;
    }
    const isSame = this.plainCall(window) === callKey(window);
    return isSame ? undefined : "Its arguments are from before the worker's were edited";
  }

  /** The key of its call on the present terms. An event is not kept with its window, so they must plainly do without it. */
  plainCall(window: OwedWindow): string | undefined {
    const { timetable, revision } = this;
    if (kindOf(window).subscription !== undefined && revision.buildArgs !== undefined) return undefined;
    const rebuilt = timetable.window(revision, causeOf(window), window.windowId);
    return rebuilt.problem === undefined ? callKey(rebuilt) : undefined;
  }

  /** Whether its arguments came from a program's `buildArgs` that has since changed. */
  hasLostBuilder(window: OwedWindow): boolean {
    const own = this.ownRevision(window);
    return own?.builderHash !== undefined && !own.buildArgs;
  }

  /** The window with the call that the present terms give it, or with a `problem`. */
  async rebuild(window: OwedWindow, history: LedgerHistory, signal?: AbortSignal): Promise<OwedWindow> {
    let cause = causeOf(window);
    const own = this.ownRevision(window);
    if (own && listens(own)) {
      try {
        const events = await this.eventsOf(own, originOf(window), history, signal);
        const event = events.find((each) => windowIdOf(own.workerId, window, eventCause(each)) === window.windowId);
        cause = event ? { ...cause, ...eventCause(event) } : cause;
      } catch (error) {
        if (!isUnreadable(error)) throw error;
        return { ...window, problem: `Its event cannot be read again: ${error.message}` };
      }
      if (!cause.event) return { ...window, problem: "Its event does not pass its trigger" };
    }
    let timed = window;
    try {
      if (window.problem !== undefined && window.queuedLedger !== undefined && cause.event) {
        timed = this.queuedAgain(window, cause.event);
      }
    } catch (error) {
      return { ...window, problem: `Nothing tells whether it was cancelled. ${messageOf(error)}` };
    }
    const { contractId, functionName, args, catchUp, problem } = this.timetable.window(
      this.revision,
      cause,
      window.windowId,
    );
    // An item's window keeps a queue of its own under either catchUp.
    return { ...timed, contractId, functionName, args, catchUp: "key" in window ? window.catchUp : catchUp, problem };
  }

  /** An unbuildable window as of its event, with the due time of the present terms if they give one, or else its own. */
  private queuedAgain(window: OwedWindow, event: Occurrence): OwedWindow {
    const { deferrals } = this.timetable;
    const { ledger, conditionOrder } = eventCause(event);
    const cancelTerms = deferrals.get(window.revision)?.cancelTerms(event);
    const queued = { ...movedTo(window, ledger), conditionOrder, ...cancelTerms, requeued: true };
    try {
      return { ...queued, dueMs: deferrals.get(this.revision.hash)?.dueMs(event) ?? window.dueMs };
    } catch {
      return queued;
    }
  }

  private ownRevision({ revision }: OwedWindow): Revision | undefined {
    return this.timetable.revisions.findLast(({ hash }) => hash === revision);
  }

  private async eventsOf(revision: Revision, ledger: number, history: LedgerHistory, signal?: AbortSignal) {
    if (this.read?.ledger === ledger && this.read.revision === revision.hash) return this.read.events;
    const finder = await finderFor(this.timetable, revision, await history.networkPassphrase(signal));
    const events: Occurrence[] = [];
    for await (const view of history.ledgers({ from: ledger, to: ledger }, signal))
      events.push(...finder.find(view).events);
    this.read = { ledger, revision: revision.hash, events };
    return events;
  }
}
