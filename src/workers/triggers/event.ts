import { loadSpec } from "../../watch/decode/specs/load-spec.js";
import type { Subscription } from "../../watch/decode/subscription.js";
import type { EventTrigger } from "../definition.js";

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
