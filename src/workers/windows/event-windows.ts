import type { Match, Subscription } from "../../decode/subscription.js";
import type { Revision } from "../definition/revision.js";
import { eventSubscription } from "../triggers/event.js";
import type { Timetable } from "./timetable.js";
import { eventCause, type OwedWindow } from "./window.js";

/** A source that lags may still meet the events of a revision that has ended. This is a week, as long as nodes keep them. */
const LONGEST_LAG_LEDGERS = 120_960;

/** The event triggers of a set of workers, as the decoder sees them. */
export class EventWindows {
  private constructor(
    readonly subscriptions: readonly Subscription[],
    private readonly triggers: ReadonlyMap<string, { timetable: Timetable; revision: Revision }>,
  ) {}

  static readonly none = new EventWindows([], new Map());

  /** `prefix` keeps the subscriptions' ids apart from those of monitors. */
  static async of(prefix: string, timetables: readonly Timetable[], tip: number): Promise<EventWindows> {
    const subscriptions: Subscription[] = [];
    const triggers = new Map<string, { timetable: Timetable; revision: Revision }>();
    for (const timetable of timetables) {
      for (const revision of timetable.revisions) {
        const { trigger, activeUntil = Infinity } = revision;
        if (trigger.kind !== "event" || activeUntil < tip - LONGEST_LAG_LEDGERS) continue;
        const id = `${prefix}:${revision.workerId}:${revision.activeFrom}`;
        subscriptions.push(await eventSubscription(id, trigger));
        triggers.set(id, { timetable, revision });
      }
    }
    return new EventWindows(subscriptions, triggers);
  }

  /** The windows that these matches open. Matches of other subscriptions are passed over. */
  windows(matches: readonly Match[]): OwedWindow[] {
    return matches.flatMap(({ subscriptionId, occurrence }) => {
      const trigger = this.triggers.get(subscriptionId);
      if (!trigger || trigger.timetable.at(occurrence.block.number) !== trigger.revision) return [];
      return [trigger.timetable.window(trigger.revision, eventCause(occurrence))];
    });
  }
}
