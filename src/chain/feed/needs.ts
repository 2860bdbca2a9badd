/** getEvents can match a topic only as a whole, and only among the first four. */
export const FILTERABLE_TOPICS = 4;

/** Addresses, of which an event must have one as the whole of one of these topics. The first topic is number 0. */
export interface Parties {
  readonly addresses: readonly string[];
  readonly topics: readonly number[];
}

/** The events that pass every member. A missing one allows every contract, or every first topic (as a Symbol or a String). */
export interface EventNeed {
  readonly contractIds?: readonly string[];
  readonly names?: readonly string[];
  /** Those of `names` that are wanted as a second topic too. */
  readonly secondTopics?: readonly string[];
  readonly parties?: Parties;
}

/** An event that a wanted transaction is sure to leave, on a node that records those of classic operations. */
export type Trace = EventNeed & { readonly parties: Parties };

/** What a source must fetch so that no match is lost. It may fetch more. */
export interface SourceNeeds {
  readonly transactions: boolean;
  /** If given, only the transactions that left one of these are wanted. */
  readonly traces?: readonly Trace[];
  /** Any of these. */
  readonly events: readonly EventNeed[];
  /** Asset events may be wanted, so a node that leaves out those of classic operations will not do. */
  readonly classicEvents: boolean;
}

export const TRANSACTIONS_ONLY: SourceNeeds = { transactions: true, events: [], classicEvents: false };

/** What serves all of these needs. */
export function joinNeeds(all: readonly Partial<SourceNeeds>[]): SourceNeeds {
  const events = all.flatMap((needs) => needs.events ?? []);
  const wantsEveryEvent = events.some((filter) => Object.keys(filter).length === 0);
  const ofTransactions = all.filter((needs) => needs.transactions);
  const isTraced = ofTransactions.length > 0 && ofTransactions.every((needs) => needs.traces);
  return {
    transactions: ofTransactions.length > 0,
    ...(isTraced && { traces: ofTransactions.flatMap(({ traces = [] }) => traces) }),
    events: wantsEveryEvent ? [{}] : events,
    classicEvents: all.some((needs) => needs.classicEvents),
  };
}
