import { StrKey, xdr } from "@stellar/stellar-sdk";
import { z } from "zod";
import { base64 } from "../ledger/bytes.js";
import { eventId, LAST_OPERATION, LAST_TRANSACTION, type NumberedEvent, toid } from "../ledger/read-meta.js";
import type { NodeView } from "./node-view.js";
import { invalidParams, invalidRequest, parseParams, text, uint32, zeroed } from "./rpc-error.js";

const MAX_LIMIT = 10_000;
export const SCAN_LEDGERS = 10_000;
const LAST_INDEX = 0xffff_ffff;

const isWildcard = (segment: string) => segment === "*" || segment === "**";

const segment = z
  .string()
  .refine(
    (value) => isWildcard(value) || xdr.ScVal.validateXdr(value, "base64"),
    "a topic is not base64 XDR of an ScVal",
  )
  .transform((value) => (isWildcard(value) ? value : base64(Buffer.from(value, "base64"))));
const filterSchema = z.object({
  type: text.transform((types) => (types === "" ? [] : types.split(","))),
  contractIds: zeroed(z.array(z.string()), []),
  topics: zeroed(z.array(z.array(segment)), []),
});
const cursorSchema = z.string().regex(/^\d{1,19}-\d{1,10}$/, "invalid event id");
const schema = z.object({
  startLedger: uint32,
  endLedger: uint32,
  filters: zeroed(z.array(filterSchema), []),
  pagination: zeroed(z.object({ cursor: cursorSchema.nullish(), limit: uint32 }), { limit: 0 }),
});

type Filter = z.infer<typeof filterSchema>;

function patternFault(pattern: string[]): string | undefined {
  const fixed = pattern.at(-1) === "**" ? pattern.slice(0, -1) : pattern;
  if (pattern.length === 0) return "topic must have at least 1 segment";
  if (fixed.length > 4) return "topic cannot have more than 4 segments";
  const misplaced = fixed.indexOf("**") + 1;
  return misplaced ? `segment ${misplaced} invalid: wildcard '**' is only allowed as the last segment` : undefined;
}

function firstFault<T>(name: string, items: T[], faultOf: (item: T) => string | undefined): string | undefined {
  const faults = items.map(faultOf);
  const index = faults.findIndex(Boolean);
  return index < 0 ? undefined : `${name} ${index + 1} invalid: ${faults[index]}`;
}

function filterFault({ type, contractIds, topics }: Filter): string | undefined {
  if (type.some((each) => each !== "contract" && each !== "system")) {
    return "filter type invalid: if set, type must be either 'system' or 'contract'";
  }
  if (contractIds.length > 5) return "maximum 5 contract IDs per filter";
  if (topics.length > 5) return "maximum 5 topics per filter";
  const bad = contractIds.findIndex((id) => !StrKey.isValidContract(id)) + 1;
  return bad ? `contract ID ${bad} invalid` : firstFault("topic", topics, patternFault);
}

function requestFault({ startLedger, endLedger, filters, pagination }: z.infer<typeof schema>): string | undefined {
  if (pagination.cursor && (startLedger || endLedger)) return "ledger ranges and cursor cannot both be set";
  if (!pagination.cursor && !startLedger) return "startLedger must be positive";
  if (pagination.limit > MAX_LIMIT) return `limit must not exceed ${MAX_LIMIT}`;
  return filters.length > 5 ? "maximum 5 filters per request" : firstFault("filter", filters, filterFault);
}

function fits(pattern: string[], topics: string[]): boolean {
  const isOpen = pattern.at(-1) === "**";
  if (isOpen ? topics.length < pattern.length - 1 : topics.length !== pattern.length) return false;
  return pattern.every((wanted, index) => isWildcard(wanted) || wanted === topics[index]);
}

const anyOf = <T>(options: T[], test: (option: T) => boolean) => options.length === 0 || options.some(test);

const matches = (event: NumberedEvent, filter: Filter) =>
  anyOf(filter.type, (type) => type === event.type) &&
  anyOf(filter.contractIds, (id) => id === event.contractId) &&
  anyOf(filter.topics, (pattern) => fits(pattern, event.topic ?? []));

export function getEvents(view: NodeView, params: unknown) {
  const request = parseParams(schema, params);
  const fault = requestFault(request);
  if (fault) throw invalidParams(fault);
  const { filters, pagination } = request;
  const limit = pagination.limit || 100;
  const [position = toid(request.startLedger, 0, 0), index = -1n] = pagination.cursor?.split("-").map(BigInt) ?? [];
  // The server adds one to a uint32, so the end-of-ledger marker wraps and stays in its ledger.
  const firstId = eventId(position, Number(BigInt.asUintN(32, index + 1n)));
  const start = Number(position >> 32n);
  if (!view.holds(start)) {
    const range = `${view.oldest.sequence} - ${view.latest.sequence}`;
    throw invalidRequest(`startLedger must be within the ledger range: ${range}`);
  }
  const end = Math.min(start + SCAN_LEDGERS, view.latest.sequence + 1, request.endLedger || Infinity);

  const events: NumberedEvent[] = [];
  for (let sequence = start; sequence < end && events.length < limit; sequence++) {
    const found = view
      .ledger(sequence)
      .events.filter((event) => event.id >= firstId && anyOf(filters, (filter) => matches(event, filter)));
    events.push(...found.slice(0, limit - events.length));
  }
  const cursor = events[limit - 1]?.id ?? eventId(toid(end - 1, LAST_TRANSACTION, LAST_OPERATION), LAST_INDEX);
  return { events: view.faults.inconsistentPage ? events.reverse() : events, cursor, ...view.range(String) };
}
