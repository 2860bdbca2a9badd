import type { EventView } from "../../chain/ledger/views.js";
import { addressAt } from "../../chain/xdr/address.js";
import { ScType, scValText } from "../../chain/xdr/scval.js";
import type { AddressFormat, Args } from "../../chain/xdr/value.js";
import { XdrError } from "../../chain/xdr/walk.js";
import { messageOf } from "../../errors.js";
import { rawEventArgs } from "./catalogs/raw.js";
import type { Delivery } from "./delivery.js";
import type { Occurrence } from "./occurrence.js";
import type { Group, Routes } from "./routes.js";
import { eventName, type Selection } from "./selection.js";
import type { Match } from "./subscription.js";
import type { Vocabulary } from "./vocabulary.js";

type Block = Occurrence["block"];

function knownName({ bytes, firstTopicAt }: EventView, vocabulary: Vocabulary): string | undefined {
  const type = firstTopicAt < 0 ? undefined : bytes[firstTopicAt + 3];
  return type === ScType.symbol || type === ScType.string ? vocabulary.at(bytes, firstTopicAt + 4) : undefined;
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

function readEvent(
  { events }: Selection,
  event: EventView,
  name: string | undefined,
  block: Block,
  format: AddressFormat,
) {
  for (const plan of events.plansFor(event.contractId, name)) {
    const args = plan.decode(event, format);
    if (args) return occurrenceOf(event, eventName(plan), plan.schema, args, block, format);
  }
  if (!events.acceptsRaw(name)) return undefined;
  const text = name ?? (event.firstTopicAt < 0 ? undefined : scValText(event.bytes, event.firstTopicAt));
  return occurrenceOf(event, text ?? "", null, rawEventArgs(event, format), block, format);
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
  const matches: Match[] = [];
  for (const event of events) {
    try {
      const groups = routes.forContract(event.bytes, event.contractAt);
      if (groups.length === 0) continue;
      const name = knownName(event, vocabulary);
      for (const group of groups) {
        if (!group.selection.events.accepts(name)) continue;
        const read = (format: AddressFormat) => readEvent(group.selection, event, name, block, format);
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
