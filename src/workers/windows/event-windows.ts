import type { SourceNeeds } from "../../chain/feed/needs.js";
import { placeOf } from "../../chain/ledger/ids.js";
import type { LedgerSlice } from "../../chain/ledger/views.js";
import { createDecoder } from "../../decode/decoder.js";
import type { Occurrence } from "../../decode/occurrence.js";
import { isUnknownFees } from "../../decode/problems.js";
import type { Match, Subscription } from "../../decode/subscription.js";
import type { Revision } from "../definition/revision.js";
import { kindOf } from "../triggers/kinds.js";
import type { Cause } from "../triggers/trigger-kind.js";
import type { Timetable } from "./timetable.js";
import type { OwedWindow } from "./window.js";

/** A decoder for event triggers alone, for those who read ledgers without the network's source. */
export interface WindowFinder {
  readonly needs: SourceNeeds;
  /** `unseen` says why the ledger may have events that cannot be found. */
  find(slice: LedgerSlice): { windows: OwedWindow[]; events: Occurrence[]; unseen: string | undefined };
}

export function eventCause(event: Occurrence): Cause {
  const ledger = { sequence: event.block.number, closeTime: event.block.timestamp };
  return { ledger, event, conditionOrder: placeOf(event.id).transaction };
}

/** The one way in which an event opens a window, whether the source, the sweep or a verifier has found it. */
export class EventWindows {
  private constructor(
    readonly subscriptions: readonly Subscription[],
    private readonly triggers: ReadonlyMap<string, { timetable: Timetable; revision: Revision }>,
  ) {}

  static readonly none = new EventWindows([], new Map());

  /** For the event triggers of the revisions that `isWanted` picks. */
  static async of(timetables: readonly Timetable[], isWanted = (_revision: Revision) => true): Promise<EventWindows> {
    const subscriptions: Subscription[] = [];
    const triggers = new Map<string, { timetable: Timetable; revision: Revision }>();
    for (const timetable of timetables) {
      for (const revision of timetable.revisions.filter(isWanted)) {
        const subscription = await kindOf(revision.trigger).subscription?.(revision.trigger);
        if (!subscription) continue;
        // No monitor's id has a colon.
        const id = `worker:${revision.workerId}:${revision.activeFrom}`;
        subscriptions.push({ id, ...subscription });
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

  async finder(networkPassphrase: string): Promise<WindowFinder> {
    const decoder = await createDecoder(this.subscriptions, { networkPassphrase });
    const find = (slice: LedgerSlice) => {
      const { matches, problems } = decoder.decode(slice);
      const events = matches.map(({ occurrence }) => occurrence);
      return { windows: this.windows(matches), events, unseen: problems.find(isUnknownFees)?.reason };
    };
    return { needs: decoder.needs, find };
  }
}

/** A source that lags may still meet the events of a revision that has ended. This is a week, as long as nodes keep them. */
const LONGEST_LAG_LEDGERS = 120_960;

/** For the triggers whose events the network's source may still come to. */
export function recentTriggers(timetables: readonly Timetable[], tip: number): Promise<EventWindows> {
  return EventWindows.of(timetables, ({ activeUntil = Infinity }) => activeUntil >= tip - LONGEST_LAG_LEDGERS);
}

export async function finderFor(timetable: Timetable, revision: Revision, networkPassphrase: string) {
  return (await EventWindows.of([timetable], (each) => each === revision)).finder(networkPassphrase);
}
