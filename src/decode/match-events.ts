import { messageOf } from "../base/errors.js";
import type { EventView } from "../chain/ledger/views.js";
import { addressAt } from "../chain/xdr/address.js";
import { scValText } from "../chain/xdr/scval.js";
import type { AddressFormat, Args } from "../chain/xdr/value.js";
import { XdrError } from "../chain/xdr/walk.js";
import { rawEventArgs } from "./catalogs/raw.js";
import type { Delivery } from "./delivery.js";
import type { Occurrence } from "./occurrence.js";
import { partiesOfEvent, TOKEN_EVENTS } from "./parties.js";
import type { Group, Routes } from "./routes.js";
import { eventName, type Selection } from "./selection.js";
import type { EventPlan } from "./specs/spec.js";
import type { Match } from "./subscription.js";
import type { Vocabulary } from "./vocabulary.js";

type Block = Occurrence["block"];

function knownName({ bytes, firstTopicAt }: EventView, vocabulary: Vocabulary): string | undefined {
  return vocabulary.inScVal(bytes, firstTopicAt);
}

/** Some contracts put their own name first and the event's second, as in `SoroswapPair, swap`. */
function hasSecondTopic({ secondTopics }: Selection, event: EventView, vocabulary: Vocabulary): boolean {
  if (secondTopics.size === 0) return false;
  const second = vocabulary.inScVal(event.bytes, event.topicsAt[1]);
  return second !== undefined && secondTopics.has(second) && scValText(event.bytes, event.firstTopicAt) !== undefined;
}

/** The entry whose first topic this event has as its second, as `Vault, deposit` has that of `deposit`. */
function movedEntry(selection: Selection, event: EventView, vocabulary: Vocabulary): EventPlan | undefined {
  const { movableTopics, firstTopics, events, assetParams } = selection;
  if (movableTopics.size === 0) return undefined;
  const second = vocabulary.inScVal(event.bytes, event.topicsAt[1]);
  if (second === undefined || !movableTopics.has(second)) return undefined;
  const first = scValText(event.bytes, event.firstTopicAt);
  if (first === undefined || firstTopics.has(first)) return undefined;
  return events
    .plansFor(event.contractId, second)
    .find(({ name, params }) => name === second && !assetParams.has(params));
}

function isCandidate(
  selection: Selection,
  event: EventView,
  name: string | undefined,
  vocabulary: Vocabulary,
): boolean {
  return (
    selection.events.accepts(name) ||
    hasSecondTopic(selection, event, vocabulary) ||
    movedEntry(selection, event, vocabulary) !== undefined
  );
}

function hasFixedTopics({ laterTopics = [] }: EventPlan, { bytes, topicsAt }: EventView): boolean {
  return laterTopics.every((topic, index) => {
    const at = topicsAt[index + 1];
    return at !== undefined && scValText(bytes, at) === topic;
  });
}

function occurrenceOf(
  event: EventView,
  name: string,
  schema: string | null,
  args: Args,
  block: Block,
  format: AddressFormat,
): Occurrence {
  const { txHash: hash, txStatus: status, contractAt } = event;
  const address =
    format === "hex" && contractAt >= 0 ? addressAt("contract", event.bytes, contractAt, format) : event.contractId;
  return { id: event.id, kind: "event", name, schema, address, args, block, tx: status ? { hash, status } : { hash } };
}

/** `missed` is the first supplied entry that has the event's fixed topics, if no supplied entry fits, or else a moved one. */
function readEvent(
  selection: Selection,
  event: EventView,
  name: string | undefined,
  { vocabulary }: EventIndex,
  block: Block,
  format: AddressFormat,
): { occurrence?: Occurrence; missed?: EventPlan } {
  const { events, supplied, readsMisfits } = selection;
  let missed: EventPlan | undefined;
  for (const plan of events.plansFor(event.contractId, name)) {
    const args = plan.decode(event, format);
    if (args) {
      const occurrence = occurrenceOf(event, eventName(plan), plan.schema, args, block, format);
      return { occurrence, missed: missed && !supplied.has(plan) ? missed : undefined };
    }
    if (!missed && plan.name !== "" && supplied.has(plan) && hasFixedTopics(plan, event)) missed = plan;
  }
  missed ??= movedEntry(selection, event, vocabulary);
  // Every token has events of these names, so a spec for an NFT's transfer would otherwise report all payments.
  const isOutgrown = missed !== undefined && readsMisfits && !TOKEN_EVENTS.has(missed.name);
  const readsRaw = isOutgrown || events.acceptsRaw(name) || hasSecondTopic(selection, event, vocabulary);
  if (!readsRaw) return { missed };
  const text = name ?? (event.firstTopicAt < 0 ? undefined : scValText(event.bytes, event.firstTopicAt));
  return { occurrence: occurrenceOf(event, text ?? "", null, rawEventArgs(event, format), block, format), missed };
}

interface EventIndex {
  readonly routes: Routes;
  readonly vocabulary: Vocabulary;
}

/** Tells those who ask for it of a selected event whose values cannot be read. With `only`, just that group. */
function unreadableMatches(event: EventView, index: EventIndex, block: Block, error: unknown, only?: Group): Match[] {
  const head = event.head ?? event;
  try {
    if (head.txStatus === "FAILED") return [];
    const name = knownName(head, index.vocabulary);
    const groups = only ? [only] : index.routes.forContract(head.bytes, head.contractAt);
    const occurrence = { ...occurrenceOf(head, name ?? "", null, {}, block, "strkey"), unreadable: messageOf(error) };
    return groups
      .flatMap(({ selection, subscribers }) => (selection.events.accepts(name) ? subscribers : []))
      .flatMap(({ id, includeUnreadable }) => (includeUnreadable ? { subscriptionId: id, occurrence } : []));
  } catch (cause) {
    // A first topic that cannot be read is no name, so nobody has selected it by one.
    if (cause instanceof XdrError) return [];
    throw cause;
  }
}

export function matchEvents(
  events: readonly EventView[],
  index: EventIndex,
  block: Block,
  delivery: Delivery,
): Match[] {
  const { routes, vocabulary } = index;
  const { hasAccounts, hasMuxedAccounts } = routes;
  const matches: Match[] = [];
  for (const event of events) {
    try {
      let groups = routes.forContract(event.bytes, event.contractAt);
      if (hasAccounts) groups = routes.withParties(groups, event.bytes, partiesOfEvent(event, hasMuxedAccounts));
      if (groups.length === 0) continue;
      const name = knownName(event, vocabulary);
      for (const group of groups) {
        const { selection } = group;
        if (!isCandidate(selection, event, name, vocabulary)) continue;
        const read = (format: AddressFormat) => {
          const { occurrence, missed } = readEvent(selection, event, name, index, block, format);
          if (missed) {
            const entry = { name: missed.schema, params: missed.params };
            const { id, contractId } = event;
            const isImported = !selection.supplied.has(missed);
            delivery.misfit(group, { id, contractId, entry, isRead: Boolean(occurrence), isImported });
          }
          return occurrence;
        };
        // One selection may fail to read what another can.
        try {
          delivery.offer(group, event.txStatus === "FAILED", read, matches);
        } catch (error) {
          delivery.undecodable(event.id, error);
          matches.push(...unreadableMatches(event, index, block, error, group));
        }
      }
    } catch (error) {
      delivery.undecodable(event.id, error);
      matches.push(...unreadableMatches(event, index, block, error));
    }
  }
  return matches;
}
