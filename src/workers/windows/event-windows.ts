import { messageOf } from "../../base/errors.js";
import type { SourceNeeds } from "../../chain/feed/needs.js";
import { placeOf } from "../../chain/ledger/ids.js";
import type { LedgerSlice } from "../../chain/ledger/views.js";
import { createDecoder } from "../../decode/decoder.js";
import type { Occurrence } from "../../decode/occurrence.js";
import { isUnknownFees } from "../../decode/problems.js";
import type { Match, Subscription } from "../../decode/subscription.js";
import { defers, type Revision } from "../definition/revision.js";
import { type Cancellation, type Finding, unmatchable } from "../events/cancellation.js";
import type { Deferral } from "../triggers/deferral.js";
import { kindOf } from "../triggers/kinds.js";
import type { Cause } from "../triggers/trigger-kind.js";
import type { Timetable } from "./timetable.js";
import { type OwedWindow, windowIdOf } from "./window.js";

/** A decoder for event triggers alone, for those who read ledgers without the network's source. */
export interface WindowFinder {
  readonly needs: SourceNeeds;
  /** `unseen` says why the ledger may have events that cannot be found. */
  find(slice: LedgerSlice): {
    windows: OwedWindow[];
    findings: Finding[];
    events: Occurrence[];
    unseen: string | undefined;
  };
}

export function eventCause(event: Occurrence): Cause {
  const ledger = { sequence: event.block.number, closeTime: event.block.timestamp };
  return { ledger, event, conditionOrder: placeOf(event.id).transaction };
}

/** An event whose due time or key cannot be worked out has a window with a `problem`, which does not wait. */
function deferred(window: OwedWindow, deferral: Deferral, event: Occurrence): OwedWindow {
  const queued = Object.assign(window, { queuedLedger: window.conditionLedger });
  if (event.unreadable !== undefined) return queued;
  try {
    // The key comes first, so that a window without a due time can still be cancelled.
    Object.assign(queued, deferral.cancelTerms(event));
    const dueMs = deferral.dueMs(event);
    return Object.assign(queued, dueMs !== undefined && { dueMs });
  } catch (error) {
    return { ...queued, problem: messageOf(error) };
  }
}

function cancelMatch(deferral: Deferral, cancel: Occurrence): Cancellation["match"] | undefined {
  if (cancel.unreadable !== undefined) return { problem: unmatchable(cancel.unreadable) };
  try {
    return deferral.cancelMatch(cancel);
  } catch (error) {
    return { problem: unmatchable(error) };
  }
}

/** The one way in which an event opens a window, whether the source, the sweep or a verifier has found it. */
export class EventWindows {
  private constructor(
    readonly subscriptions: readonly Subscription[],
    private readonly triggers: ReadonlyMap<string, { timetable: Timetable; revision: Revision }>,
    private readonly cancels: ReadonlyMap<string, { deferral: Deferral; revision: Revision }>,
  ) {}

  static readonly none = new EventWindows([], new Map(), new Map());

  /** For the event triggers of the revisions that `isWanted` picks, and the cancellations of those that `isCancelled` does. */
  static async of(
    timetables: readonly Timetable[],
    isWanted = (_revision: Revision) => true,
    isCancelled = (_revision: Revision) => false,
  ): Promise<EventWindows> {
    const subscriptions: Subscription[] = [];
    const triggers = new Map<string, { timetable: Timetable; revision: Revision }>();
    const cancels = new Map<string, { deferral: Deferral; revision: Revision }>();
    for (const timetable of timetables) {
      for (const revision of timetable.revisions.filter(isCancelled)) {
        const deferral = timetable.deferrals.get(revision.hash);
        deferral?.subscriptions.forEach((subscription, index) => {
          const id = `cancel:${revision.workerId}:${revision.activeFrom}:${index}`;
          subscriptions.push({ id, ...subscription });
          cancels.set(id, { deferral, revision });
        });
      }
      for (const revision of timetable.revisions.filter(isWanted)) {
        const subscription = await kindOf(revision.trigger).subscription?.(revision.trigger);
        if (!subscription) continue;
        // No monitor's id has a colon.
        const id = `worker:${revision.workerId}:${revision.activeFrom}`;
        subscriptions.push({ id, ...subscription });
        triggers.set(id, { timetable, revision });
      }
    }
    return new EventWindows(subscriptions, triggers, cancels);
  }

  /** The windows that these matches open. Matches of other subscriptions are passed over. */
  windows(matches: readonly Match[]): OwedWindow[] {
    return matches.flatMap(({ subscriptionId, occurrence }) => {
      const trigger = this.triggers.get(subscriptionId);
      if (!trigger || trigger.timetable.at(occurrence.block.number) !== trigger.revision) return [];
      const window = trigger.timetable.window(trigger.revision, eventCause(occurrence));
      const deferral = trigger.timetable.deferrals.get(window.revision);
      return [deferral ? deferred(window, deferral, occurrence) : window];
    });
  }

  private cancellations(matches: readonly Match[]): Cancellation[] {
    return matches.flatMap(({ subscriptionId, occurrence }) => {
      const { deferral, revision } = this.cancels.get(subscriptionId) ?? {};
      const match = deferral && cancelMatch(deferral, occurrence);
      if (!match || !revision) return [];
      const cause = eventCause(occurrence);
      const before = windowIdOf(revision.workerId, revision.trigger, cause);
      const { ledger, conditionOrder: order = 0 } = cause;
      return [{ revision: revision.hash, before, ledger, order, txHash: occurrence.tx.hash, match }];
    });
  }

  async finder(networkPassphrase: string): Promise<WindowFinder> {
    const decoder = await createDecoder(this.subscriptions, { networkPassphrase });
    const find = (slice: LedgerSlice) => {
      const { matches, problems } = decoder.decode(slice);
      const events = matches.map(({ occurrence }) => occurrence);
      const windows = this.windows(matches);
      const findings = [...windows, ...this.cancellations(matches)];
      return { windows, findings, events, unseen: problems.find(isUnknownFees)?.reason };
    };
    return { needs: decoder.needs, find };
  }
}

/** A source that lags may still meet the events of a revision that has ended. This is a week, as long as nodes keep them. */
const LONGEST_LAG_LEDGERS = 120_960;

/** For the triggers whose events the network's source may still come to. It leaves those that defer to the runner. */
export function recentTriggers(timetables: readonly Timetable[], tip: number): Promise<EventWindows> {
  const isRecent = ({ activeUntil = Infinity }: Revision) => activeUntil >= tip - LONGEST_LAG_LEDGERS;
  return EventWindows.of(timetables, (revision) => isRecent(revision) && !defers(revision));
}

/** Finds a revision's windows, and what cancels those or any that earlier revisions have left. */
export async function finderFor(timetable: Timetable, revision: Revision, networkPassphrase: string) {
  const hasBegun = ({ activeFrom }: Revision) => activeFrom <= revision.activeFrom;
  return (await EventWindows.of([timetable], (each) => each === revision, hasBegun)).finder(networkPassphrase);
}
