import { likelyMeant } from "../../base/nearest.js";
import { rawEventParams } from "../catalogs/raw.js";
import { EVENT_ADDRESS_KINDS, EventMatcher } from "../matching/match-events.js";
import { eventName, type SelectedEvents } from "../matching/read-event.js";
import { TOKEN_EVENTS } from "../parties.js";
import { checkListedNames, nearestNote, rawNames } from "../selecting/listed-names.js";
import { misreadBy } from "../selecting/misread.js";
import { SelectedPlans } from "../selecting/selected-plans.js";
import { type ListKey, listKey } from "../selecting/selector-key.js";
import { hasCommonName } from "../specs/protocols/protocol-spec.js";
import type { EventPlan, Spec } from "../specs/spec.js";
import type { KindSelection, OccurrenceKind } from "./kind.js";
import type { OccurrenceOf } from "./record.js";

/** What a contract emitted, or the network did in an asset's name. */
export const event: OccurrenceKind<"event", ListKey<"events">, KindSelection & SelectedEvents> = {
  name: "event",
  order: 4,
  keys: [listKey("events", "--event <name>", "an event's first or second topic, such as transfer")],
  hasEnvelope: false,

  select(selector, context) {
    const { exact, contractSpecs, readsMisfits } = context;
    const { all, supplied, ofAssets } = context.events;
    const listed = new Set(selector.events);
    const namesOf = (plan: EventPlan) => [eventName(plan), ...(exact ? [] : (plan.laterTopics?.slice(0, 1) ?? []))];
    const isWanted = (plan: EventPlan) => context.isWhole || namesOf(plan).some((name) => listed.has(name));
    const events = new SelectedPlans(context.events, isWanted, rawNames(listed, context));
    const known = {
      declared: all.flatMap(namesOf),
      bySchema: new Map(all.map((plan) => [plan.schema, eventName(plan)])),
      meansSupplied: (name: string) =>
        [...supplied].some(({ schema }) => schema === name) ||
        Boolean(likelyMeant(name, [...supplied].flatMap(namesOf))),
    };
    const firstTopicsOf = (plans: readonly EventPlan[]) =>
      new Set(plans.flatMap((plan) => (plan.name === "" || plan.isAsset ? [] : plan.name)));
    // Catalogs are implied only for listed contracts. Elsewhere another protocol's `swap` is no sign of an upgrade.
    const listsContracts = [...context.catalogs.values()].includes("implied");
    const isExpected = (plan: EventPlan) => listsContracts || !hasCommonName(plan);
    const selected: SelectedEvents = {
      events,
      secondTopics: exact ? new Set() : events.rawNames,
      movableTopics: firstTopicsOf(exact ? [] : events.plans.filter(isExpected)),
      firstTopics: firstTopicsOf(all),
      expected: new Set([...supplied].filter(isExpected)),
      contractSpecs,
      readsMisfits,
    };
    return {
      ...selected,
      isEmpty: events.isEmpty,
      names: events.hasRaw && !events.names ? undefined : [...events.plans.map(eventName), ...events.rawNames],
      unlikelyNames: selected.secondTopics.size > 0 ? [...TOKEN_EVENTS] : undefined,
      schemas: events.plans,
      rawParams: events.hasRaw ? rawEventParams : undefined,
      declared: [...all, ...ofAssets].flatMap(({ name, schema }) => [name, schema]),
      addressLetters: "C",
      onlyFees: onlyFees(selected),
      doubts: checkListedNames("event", listed, known, context),
      canHave: ({ kind }) => (kind === "muxed" ? haveMuxedIds(selected) : EVENT_ADDRESS_KINDS.includes(kind)),
      whyNotOn: (spec) => [...listed].map((name) => whyNoEvent(name, spec)),
      misread: misreadBy(events, rawEventParams, (occurrence) => isListed(selected, occurrence)),
    };
  },

  createMatcher: (subscribed) => new EventMatcher(subscribed),
};

function onlyFees({ events }: SelectedEvents): KindSelection["onlyFees"] {
  if (events.names?.size !== 1 || !events.names.has("fee")) return undefined;
  if (events.plans.length === 0 || !events.plans.every((plan) => plan.isAsset)) return undefined;
  return events.hasRaw ? "any" : "network";
}

/** Token events name accounts without their ids. Only a transfer and a mint have one, in their data. */
function haveMuxedIds({ events }: SelectedEvents): boolean {
  if (!events.names) return true;
  return [...events.names].some((name) => !TOKEN_EVENTS.has(name) || name === "transfer" || name === "mint");
}

/** A name that a spec declares is listed for that spec's events, and not for a namesake in a second topic. */
function isListed({ events, secondTopics }: SelectedEvents, { name, args }: OccurrenceOf): boolean {
  if (events.rawNames.has(name)) return true;
  const second: unknown = Array.isArray(args.topics) ? args.topics[1] : undefined;
  return typeof second === "string" && secondTopics.has(second) && !events.plans.some((plan) => plan.name === second);
}

/** Why a contract whose own spec is known cannot emit this event. Only an asset's list of events is sure to be whole. */
function whyNoEvent(name: string, spec: Spec): string | undefined {
  if ("catalog" in spec) {
    return TOKEN_EVENTS.has(name) ? undefined : `an asset has no event ${name}${nearestNote(name, TOKEN_EVENTS)}`;
  }
  if (spec.events.some((plan) => eventName(plan) === name || plan.laterTopics?.[0] === name)) return undefined;
  const plan = spec.events.find(({ schema }) => schema === name);
  return plan && `${name} is the name of a schema, and its event is selected as ${plan.name}`;
}
