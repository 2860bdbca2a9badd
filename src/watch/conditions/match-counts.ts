import { messageOf } from "../../base/errors.js";
import { getOrAdd } from "../../base/get-or-add.js";
import type { DecodeProblem } from "../../decode/problems.js";
import type { Match } from "../../decode/subscription.js";
import type { KeyOf } from "./rate-key.js";

/** All that conditions need of their matches: how many each monitor had in each ledger, under each key. */
export class MatchCounts {
  readonly byMonitor = new Map<string, Map<number, Map<string | undefined, number>>>();
  readonly totals = new Map<string, number>();

  /** Gives a problem if the match's key cannot be worked out. */
  add({ subscriptionId, occurrence }: Match, keyOf: KeyOf | undefined): DecodeProblem | undefined {
    let key: string | undefined;
    try {
      key = keyOf?.(occurrence);
    } catch (error) {
      return { kind: "where-error", id: occurrence.id, reason: `rate.by: ${messageOf(error)}`, subscriptionId };
    }
    const ledgers = getOrAdd(this.byMonitor, subscriptionId, () => new Map());
    const counts = getOrAdd(ledgers, occurrence.block.number, () => new Map());
    counts.set(key, (counts.get(key) ?? 0) + 1);
    this.totals.set(subscriptionId, (this.totals.get(subscriptionId) ?? 0) + 1);
    return undefined;
  }
}
