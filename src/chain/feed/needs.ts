/** getEvents can match a topic only as a whole, and only among the first four. */
export const FILTERABLE_TOPICS = 4;

/** What a source must fetch so that no match is lost. It may fetch more. */
export interface SourceNeeds {
  readonly transactions: boolean;
  /** Any of these. A missing member allows every contract, or every first topic (as a Symbol or a String). */
  readonly events: readonly {
    readonly contractIds?: readonly string[];
    readonly names?: readonly string[];
    /** Those of `names` that are wanted as a second topic too. */
    readonly secondTopics?: readonly string[];
    /** G addresses. If given, only events with one of them among their first four topics are wanted. */
    readonly accounts?: readonly string[];
  }[];
  /** Asset events may be wanted, so a node that leaves out those of classic operations will not do. */
  readonly classicEvents: boolean;
}

export const TRANSACTIONS_ONLY: SourceNeeds = { transactions: true, events: [], classicEvents: false };

/** What serves all of these needs. */
export function joinNeeds(all: readonly Partial<SourceNeeds>[]): SourceNeeds {
  const events = all.flatMap((needs) => needs.events ?? []);
  const wantsEveryEvent = events.some((filter) => Object.keys(filter).length === 0);
  return {
    transactions: all.some((needs) => needs.transactions),
    events: wantsEveryEvent ? [{}] : events,
    classicEvents: all.some((needs) => needs.classicEvents),
  };
}
