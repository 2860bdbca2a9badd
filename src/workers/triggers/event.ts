import type { LedgerSlice } from "../../chain/ledger/views.js";
import { createDecoder } from "../../watch/decode/decoder.js";
import type { Occurrence } from "../../watch/decode/occurrence.js";
import { loadSpec } from "../../watch/decode/specs/load-spec.js";
import type { Subscription } from "../../watch/decode/subscription.js";
import type { EventTrigger } from "../definition.js";
import type { Revision } from "../revision.js";

/** What the decoder must look for to find a trigger's events. */
export async function eventSubscription(id: string, trigger: EventTrigger): Promise<Subscription> {
  const { contractId, eventTopic, where, spec } = trigger;
  return {
    id,
    specs: spec && [await loadSpec(spec)],
    select: { events: [eventTopic], addresses: [contractId] },
    where,
    includeUnreadable: true,
  };
}

/** Gives the function that finds a revision's events in a ledger. Another kind of trigger has none. */
export async function eventFinder(
  { hash, trigger }: Revision,
  networkPassphrase: string,
): Promise<(slice: LedgerSlice) => Occurrence[]> {
  const subscriptions = trigger.kind === "event" ? [await eventSubscription(hash, trigger)] : [];
  const decoder = await createDecoder(subscriptions, { networkPassphrase });
  return (slice) => decoder.decode(slice).matches.map(({ occurrence }) => occurrence);
}
