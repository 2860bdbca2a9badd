import type { AddressFormat } from "../../chain/xdr/value.js";
import { XdrError } from "../../chain/xdr/walk.js";
import { messageOf } from "../../errors.js";
import type { Occurrence } from "./occurrence.js";
import type { Group } from "./routes.js";
import type { DecodeProblem, Match } from "./subscription.js";

/** Hands decoded things to subscribers, and keeps the problems met on the way. */
export class Delivery {
  readonly problems: DecodeProblem[] = [];
  private readonly malformed = new Set<string>();

  /** Reads a thing at most once in each format, and only if a subscriber of the group wants it. */
  offer(
    group: Group,
    failed: boolean,
    read: (format: AddressFormat) => Occurrence | undefined,
    matches: Match[],
  ): void {
    let plain: Occurrence | undefined;
    let hex: Occurrence | undefined;
    for (const { id, where, includeFailed, format } of group.subscribers) {
      if (failed && !includeFailed) continue;
      if (where || format === "strkey") {
        plain ??= read("strkey");
        if (!plain) return;
        if (where && !this.passes(where, plain, id)) continue;
      }
      if (format === "hex") hex ??= read("hex");
      const occurrence = format === "hex" ? hex : plain;
      if (!occurrence) return;
      matches.push({ subscriptionId: id, occurrence });
    }
  }

  /** Notes that a thing is malformed, once. Any other error is not that thing's fault, and goes on up. */
  undecodable(id: string, error: unknown): void {
    if (!(error instanceof XdrError)) throw error;
    if (this.malformed.has(id)) return;
    this.malformed.add(id);
    this.problems.push({ kind: "undecodable", id, reason: error.message });
  }

  private passes(where: (occurrence: Occurrence) => boolean, occurrence: Occurrence, subscriptionId: string): boolean {
    try {
      return where(occurrence);
    } catch (error) {
      this.problems.push({ kind: "where-error", id: occurrence.id, reason: messageOf(error), subscriptionId });
      return false;
    }
  }
}
