import { messageOf } from "../../base/errors.js";
import { recordedEventsOf } from "../../chain/ledger/recorded-events.js";
import type { EmitterTest, EventView, LedgerSlice } from "../../chain/ledger/views.js";
import type { AddressKind } from "../../chain/xdr/address.js";
import type { AddressFormat } from "../../chain/xdr/value.js";
import { XdrError } from "../../chain/xdr/walk.js";
import type { Matcher } from "../kinds/kind.js";
import type { MatchOf } from "../kinds/record.js";
import { partiesOfEvent } from "../parties.js";
import type { DecodeProblem } from "../problems.js";
import { ACCOUNT_KINDS, AddressIndex, type Subscribed, type SubscriberGroup } from "./address-index.js";
import type { Collector } from "./collector.js";
import { eventNeeds } from "./event-needs.js";
import { NameIndex } from "./name-index.js";
import { isCandidate, occurrenceOf, readEvent, type SelectedEvents } from "./read-event.js";

type EventGroup = SubscriberGroup<SelectedEvents>;

export const EVENT_ADDRESS_KINDS: readonly AddressKind[] = ["contract", ...ACCOUNT_KINDS];

const UNKNOWN_FEES_CAUSE =
  "the node records no classic events and declines getLedgers, and its transactions do not show what was charged and refunded";
const UNKNOWN_FEES_ADVICE =
  "Every other event is reported. Add an endpoint that has classic events or allows getLedgers, or select events by name without fee";

export class EventMatcher implements Matcher<"event"> {
  readonly needs: Matcher["needs"];
  private readonly index: AddressIndex<SelectedEvents>;
  private readonly names: NameIndex;
  private readonly isWanted: EmitterTest = (bytes, at) => this.index.forContract(bytes, at).length > 0;

  constructor(subscribed: readonly Subscribed<SelectedEvents>[]) {
    this.needs = eventNeeds(subscribed);
    this.index = new AddressIndex(subscribed, EVENT_ADDRESS_KINDS);
    this.names = new NameIndex([...this.index.selections].flatMap(({ events }) => events.knownNames));
  }

  match(slice: LedgerSlice, collector: Collector) {
    const matches: MatchOf<"event">[] = [];
    // Testing each event's emitter is quicker than searching on, once a contract has been seen.
    const places = this.index.placesIn(slice, this.index.isByContractAlone ? 0 : undefined);
    if (places?.length === 0) return matches;
    for (const event of this.candidatesIn(slice, places)) {
      try {
        this.matchEvent(event, collector, matches);
      } catch (error) {
        matches.push(...this.unreadable(event, collector, error));
      }
    }
    if (this.needs.classicEvents) collector.problems.push(...this.unknownFees(slice));
    return matches;
  }

  private candidatesIn(slice: LedgerSlice, places: readonly number[] | undefined): readonly EventView[] {
    if (slice.search && places) return slice.search.eventsAt(places);
    if (slice.eventsFrom && this.index.isByContractAlone) return slice.eventsFrom(this.isWanted);
    return this.needs.classicEvents ? slice.events : recordedEventsOf(slice);
  }

  private groupsOf(event: EventView): readonly EventGroup[] {
    const { index } = this;
    const groups = index.forContract(event.bytes, event.contractAt);
    if (!index.hasAccounts) return groups;
    return index.forParties(event.bytes, partiesOfEvent(event, index.hasMuxedAccounts), groups);
  }

  private matchEvent(event: EventView, collector: Collector, matches: MatchOf<"event">[]): void {
    const groups = this.groupsOf(event);
    if (groups.length === 0) return;
    const name = this.names.inScVal(event.bytes, event.firstTopicAt);
    for (const group of groups) {
      const { selection } = group;
      if (!isCandidate(selection, event, name, this.names)) continue;
      const read = (format: AddressFormat) => {
        const { occurrence, missed } = readEvent(selection, event, name, this.names, collector.block, format);
        if (missed) {
          const entry = { name: missed.schema, params: missed.params };
          const { id, contractId } = event;
          const isImported = !selection.events.supplied.has(missed);
          collector.misfit(group, { id, contractId, entry, isRead: Boolean(occurrence), isImported });
        }
        return occurrence;
      };
      // One selection may fail to read what another can.
      try {
        collector.offer(group, event.txStatus === "FAILED", read, matches);
      } catch (error) {
        matches.push(...this.unreadable(event, collector, error, group));
      }
    }
  }

  /** Notes an event whose values cannot be read, and matches it for those who ask. With `only`, just for that group. */
  private unreadable(event: EventView, collector: Collector, error: unknown, only?: EventGroup): MatchOf<"event">[] {
    collector.undecodable(event.id, error);
    const head = event.head ?? event;
    try {
      if (head.txStatus === "FAILED") return [];
      const name = this.names.inScVal(head.bytes, head.firstTopicAt);
      const groups = only ? [only] : this.index.forContract(head.bytes, head.contractAt);
      const empty = occurrenceOf(head, name ?? "", null, {}, collector.block, "strkey");
      const occurrence = { ...empty, unreadable: messageOf(error) };
      const asking = subscribersTo(name, groups).filter(({ includeUnreadable }) => includeUnreadable);
      return asking.map(({ id }) => ({ subscriptionId: id, occurrence }));
    } catch (cause) {
      // A first topic that cannot be read is no name, so nobody has selected it by one.
      if (cause instanceof XdrError) return [];
      throw cause;
    }
  }

  /** One problem for the fee events of a ledger that cannot be derived, if any subscription might have matched one. */
  private unknownFees({ sequence, unknownFees = [] }: LedgerSlice): DecodeProblem[] {
    const subscribersOf = (charge: EventView) => subscribersTo("fee", this.groupsOf(charge));
    const selected = unknownFees.filter((charge) => subscribersOf(charge).length > 0);
    const [first] = selected;
    if (!first) return [];
    const others = selected.length > 1 ? ` and ${selected.length - 1} more` : "";
    const what = `Fee events of Soroban transaction ${first.txHash}${others} in ledger ${sequence}`;
    const reason = `${what} are left out: ${UNKNOWN_FEES_CAUSE}. ${UNKNOWN_FEES_ADVICE}`;
    const feesUnseenBy = [...new Set(selected.flatMap(subscribersOf).map(({ id }) => id))];
    return [{ kind: "undecodable", id: first.id, reason, feesUnseenBy }];
  }
}

function subscribersTo(name: string | undefined, groups: readonly EventGroup[]) {
  return groups.flatMap(({ selection, subscribers }) => (selection.events.accepts(name) ? subscribers : []));
}
