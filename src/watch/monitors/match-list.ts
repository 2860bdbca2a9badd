import type { Occurrence } from "../../decode/occurrence.js";
import type { Match } from "../../decode/subscription.js";

interface Run {
  readonly occurrence: Occurrence;
  monitors: string[];
}

/**
 * Matches in order, held by occurrence. Neighbours that the same monitors matched share one list of them, so 600
 * monitors that match 1,900 events take room for 2,500 things and not for 1,140,000.
 */
export class MatchList implements Iterable<Match> {
  size = 0;
  private readonly runs: Run[] = [];

  add({ subscriptionId, occurrence }: Match): void {
    this.size++;
    const last = this.runs.at(-1);
    if (last?.occurrence === occurrence) {
      last.monitors.push(subscriptionId);
      return;
    }
    const before = this.runs.at(-2)?.monitors;
    const isRepeat = last?.monitors.length === before?.length && last?.monitors.every((id, at) => id === before?.[at]);
    if (last && before && isRepeat) last.monitors = before;
    this.runs.push({ occurrence, monitors: [subscriptionId] });
  }

  *[Symbol.iterator](): Generator<Match> {
    for (const { occurrence, monitors } of this.runs) {
      for (const subscriptionId of monitors) yield { subscriptionId, occurrence };
    }
  }
}
