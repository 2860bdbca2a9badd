import { messageOf } from "../../base/errors.js";
import type { AddressFormat } from "../../chain/xdr/value.js";
import { XdrError } from "../../chain/xdr/walk.js";
import type { MatchOf, OccurrenceOf } from "../kinds/record.js";
import type { DecodeProblem } from "../problems.js";
import type { Param } from "../specs/spec.js";
import type { Filter, SubscriberGroup } from "./address-index.js";

const OWN_SPEC_ADVICE =
  "The event is read raw, so the filter may pass over it. Give a spec that declares it, or filter on args.topics and args.data";

function adviceOn(listed: boolean, isRead: boolean, isFiltered: boolean): string {
  const cause = listed
    ? "It may have been upgraded: update the spec"
    : "If it was upgraded, update the spec; if it is a stranger's, list the addresses that you want";
  const reading = isFiltered
    ? "is read without the spec, so the filter may pass over it"
    : "is reported without the spec";
  return `${cause}. Until then, what does not fit ${isRead ? reading : "is left out"}`;
}

/** A thing that does not fit the entry of a spec that declares it. */
interface MisfitReading {
  readonly id: string;
  readonly contractId: string;
  readonly entry: { readonly name: string; readonly params: readonly Param[] };
  /** Whether it was read all the same, raw or by a catalog. */
  readonly isRead: boolean;
  /** Set if the entry is the contract's own. Then only a filter can lose the thing, and there is no spec to update. */
  readonly isImported?: boolean;
}

/** Turns what is read of one ledger into matches, and keeps the problems met on the way. */
export class Collector {
  readonly problems: DecodeProblem[] = [];
  private readonly malformed = new Set<string>();
  private readonly misfits = new Set<string>();

  constructor(readonly block: OccurrenceOf["block"]) {}

  /** Reads a thing at most once in each format, and only if a subscriber of the group wants it. */
  offer<Kind extends string>(
    group: SubscriberGroup,
    failed: boolean,
    read: (format: AddressFormat) => OccurrenceOf<Kind> | undefined,
    matches: MatchOf<Kind>[],
  ): void {
    let plain: OccurrenceOf<Kind> | undefined;
    let hex: OccurrenceOf<Kind> | undefined;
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

  /** Notes, once for each subscriber and contract, that a spec's entry does not fit. */
  misfit({ subscribers }: SubscriberGroup, { id, contractId, entry, isRead, isImported }: MisfitReading): void {
    for (const { id: subscriptionId, contractIds, where } of subscribers) {
      if (isImported && !where) continue;
      const listed = contractIds.has(contractId);
      const key = `${subscriptionId} ${contractId} ${entry.name}`;
      if (this.misfits.has(key)) continue;
      this.misfits.add(key);
      const declared = `${entry.name}(${entry.params.map(({ name, type }) => `${name}: ${type}`).join(", ")})`;
      const advice = isImported ? OWN_SPEC_ADVICE : adviceOn(listed, isRead, where !== undefined);
      const reason = `${contractId} does not follow the spec's ${declared}. ${advice}`;
      this.problems.push({ kind: "undecodable", id, reason, misfit: { subscriptionId, contractId, listed, declared } });
    }
  }

  private passes(where: Filter, occurrence: OccurrenceOf, subscriptionId: string): boolean {
    try {
      return where(occurrence);
    } catch (error) {
      this.problems.push({ kind: "where-error", id: occurrence.id, reason: messageOf(error), subscriptionId });
      return false;
    }
  }
}
