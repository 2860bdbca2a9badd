import type { EventView } from "../../chain/ledger/views.js";
import { addressAt } from "../../chain/xdr/address.js";
import { scValText } from "../../chain/xdr/scval.js";
import type { AddressFormat, Args } from "../../chain/xdr/value.js";
import { rawEventArgs } from "../catalogs/raw.js";
import type { OccurrenceOf } from "../kinds/record.js";
import { TOKEN_EVENTS } from "../parties.js";
import type { SelectContext } from "../selecting/select-context.js";
import type { SelectedPlans } from "../selecting/selected-plans.js";
import type { EventPlan } from "../specs/spec.js";
import type { NameIndex } from "./name-index.js";

type EventOccurrence = OccurrenceOf<"event">;
type Block = OccurrenceOf["block"];

export interface SelectedEvents extends Pick<SelectContext, "contractSpecs" | "readsMisfits"> {
  readonly events: SelectedPlans<EventPlan>;
  /** The names under which an event is also read raw when they are its second topic, as in `SoroswapPair, swap`. */
  readonly secondTopics: ReadonlySet<string>;
  /** The first topics of the selected entries, supplied or imported. An upgrade may move one into second place. */
  readonly movableTopics: ReadonlySet<string>;
  /** The first topics that the supplied and imported specs declare, selected or not. */
  readonly firstTopics: ReadonlySet<string>;
  /** The supplied entries that are told of when an event has their fixed topics and does not fit. */
  readonly expected: ReadonlySet<EventPlan>;
}

/** An entry that fixes no first topic goes by its schema's name. */
export function eventName(plan: EventPlan): string {
  return plan.name || plan.schema;
}

/** Some contracts put their own name first and the event's second, as in `SoroswapPair, swap`. */
function hasSecondTopic({ secondTopics }: SelectedEvents, event: EventView, names: NameIndex): boolean {
  if (secondTopics.size === 0) return false;
  const second = names.inScVal(event.bytes, event.topicsAt[1]);
  return second !== undefined && secondTopics.has(second) && scValText(event.bytes, event.firstTopicAt) !== undefined;
}

/** The entry whose first topic this event has as its second, as `Vault, deposit` has that of `deposit`. */
function movedEntry(selection: SelectedEvents, event: EventView, names: NameIndex): EventPlan | undefined {
  const { movableTopics, firstTopics, events } = selection;
  if (movableTopics.size === 0) return undefined;
  const second = names.inScVal(event.bytes, event.topicsAt[1]);
  if (second === undefined || !movableTopics.has(second)) return undefined;
  const first = scValText(event.bytes, event.firstTopicAt);
  if (first === undefined || firstTopics.has(first)) return undefined;
  return events.plansFor(event.contractId, second).find((plan) => plan.name === second && !plan.isAsset);
}

export function isCandidate(selection: SelectedEvents, event: EventView, name: string | undefined, names: NameIndex) {
  if (selection.events.accepts(name)) return true;
  return hasSecondTopic(selection, event, names) || movedEntry(selection, event, names) !== undefined;
}

function hasFixedTopics({ laterTopics = [] }: EventPlan, { bytes, topicsAt }: EventView): boolean {
  return laterTopics.every((topic, index) => {
    const at = topicsAt[index + 1];
    return at !== undefined && scValText(bytes, at) === topic;
  });
}

export function occurrenceOf(
  event: EventView,
  name: string,
  schema: string | null,
  args: Args,
  block: Block,
  format: AddressFormat,
): EventOccurrence {
  const { txHash: hash, txStatus: status, contractAt } = event;
  const address =
    format === "hex" && contractAt >= 0 ? addressAt("contract", event.bytes, contractAt, format) : event.contractId;
  return { id: event.id, kind: "event", name, schema, address, args, block, tx: status ? { hash, status } : { hash } };
}

/** `missed` is the first supplied entry that has the event's fixed topics, if no supplied entry fits, or else a moved one. */
export function readEvent(
  selection: SelectedEvents,
  event: EventView,
  name: string | undefined,
  names: NameIndex,
  block: Block,
  format: AddressFormat,
): { occurrence?: EventOccurrence; missed?: EventPlan } {
  const { events, expected, readsMisfits } = selection;
  const { supplied } = events;
  let missed: EventPlan | undefined;
  for (const plan of events.plansFor(event.contractId, name)) {
    const args = plan.decode(event, format);
    if (args) {
      const occurrence = occurrenceOf(event, eventName(plan), plan.schema, args, block, format);
      return { occurrence, missed: missed && !supplied.has(plan) ? missed : undefined };
    }
    if (!missed && plan.name !== "" && expected.has(plan) && hasFixedTopics(plan, event)) missed = plan;
  }
  missed ??= movedEntry(selection, event, names);
  // Every token has events of these names, so a spec for an NFT's transfer would otherwise report all payments.
  const isOutgrown = missed !== undefined && readsMisfits && !TOKEN_EVENTS.has(missed.name);
  const readsRaw = isOutgrown || events.acceptsRaw(name) || hasSecondTopic(selection, event, names);
  if (!readsRaw) return { missed };
  const text = name ?? (event.firstTopicAt < 0 ? undefined : scValText(event.bytes, event.firstTopicAt));
  return { occurrence: occurrenceOf(event, text ?? "", null, rawEventArgs(event, format), block, format), missed };
}
