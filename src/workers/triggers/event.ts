import { InputError } from "../../base/errors.js";
import { printable } from "../../base/printable.js";
import type { LedgerSlice } from "../../chain/ledger/views.js";
import { assetEvents } from "../../decode/catalogs/stellar-asset.js";
import { createDecoder } from "../../decode/decoder.js";
import type { Occurrence } from "../../decode/occurrence.js";
import { TOKEN_EVENTS } from "../../decode/parties.js";
import { unknownName } from "../../decode/selector.js";
import { loadSpec } from "../../decode/specs/load-spec.js";
import type { Spec } from "../../decode/specs/spec.js";
import type { Subscription } from "../../decode/subscription.js";
import type { EventTrigger } from "../definition/definition.js";
import type { Revision } from "../definition/revision.js";

/** What the decoder must look for to find a trigger's events. */
export async function eventSubscription(id: string, trigger: EventTrigger): Promise<Subscription> {
  const { contractId, eventTopic, where, spec } = trigger;
  return {
    id,
    specs: spec && [await loadSpec(spec)],
    select: { events: [eventTopic], addresses: [contractId] },
    where,
    includeUnreadable: true,
    exact: true,
  };
}

/** Throws if the contract's spec shows that `eventTopic` is another name for an event than its first topic. */
export function assertFirstTopic(eventTopic: string, spec: Spec): void {
  if ("catalog" in spec) {
    if (spec.catalog !== "stellar-asset" || TOKEN_EVENTS.has(eventTopic)) return;
    const meant = assetEvents.find(({ schema }) => schema === eventTopic)?.name;
    throw unknownName("undeclared_name", "An asset has no event", eventTopic, meant ? [meant] : TOKEN_EVENTS);
  }
  if (spec.events.some(({ name }) => name === eventTopic)) return;
  const plan = spec.events.find(
    ({ schema, laterTopics }) => schema === eventTopic || laterTopics?.includes(eventTopic),
  );
  if (!plan) return;
  const { name, schema } = plan;
  const advice =
    name === "" ? "this event has no fixed one" : `write eventTopic: ${name}, and where: schema == "${schema}"`;
  throw new InputError(
    "undeclared_name",
    printable(`eventTopic is an event's first topic, which ${eventTopic} is not: ${advice}`),
  );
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
