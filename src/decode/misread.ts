import { rawCallParams, rawEventParams } from "./catalogs/raw.js";
import type { Occurrence } from "./occurrence.js";
import type { Selection } from "./selection.js";
import type { Param } from "./specs/spec.js";

/**
 * Why an occurrence lacks a field that a filter could fairly expect of it: it was read raw where the filter is typed,
 * or the other way round. Undefined if the field simply belongs to something else.
 */
export function misread(selection: Selection, occurrence: Occurrence, field: string): string | undefined {
  const { kind, name, schema, address } = occurrence;
  if (kind === "operation") return undefined;
  const [plane, raw] = kind === "event" ? [selection.events, rawEventParams] : [selection.calls, rawCallParams];
  const declares = ({ params }: { params: readonly Param[] }) => params.some((param) => param.name === field);
  const listed = plane.rawNames.has(name) || isListedBySecondTopic(selection, occurrence);
  if (schema !== null) {
    if (!listed || !declares({ params: raw }) || typedElsewhere(selection, field)) return undefined;
    return `It is read as ${schema}, so it has no args.${field}. Use that schema's fields, or the raw catalog alone`;
  }
  const plans: readonly { name: string; params: readonly Param[] }[] = plane.plansFor(address, name);
  const expecting = plans.find((plan) => plan.name === name && declares(plan));
  // The decoder says once that a supplied spec does not fit, which is better than an error for each occurrence.
  if (expecting && selection.supplied.has(expecting)) return undefined;
  if (expecting) {
    return `This ${name} does not fit its spec and is read raw, so it has no args.${field}`;
  }
  if (!listed || plans.some((plan) => plan.name === name)) return undefined;
  return `No spec declares this ${name}, so it is read raw and has no args.${field}`;
}

/** A name that a spec declares is listed for that spec's events, and not for a namesake in a second topic. */
function isListedBySecondTopic({ secondTopics, events }: Selection, { args }: Occurrence): boolean {
  const second: unknown = Array.isArray(args.topics) ? args.topics[1] : undefined;
  return typeof second === "string" && secondTopics.has(second) && !events.plans.some(({ name }) => name === second);
}

/** A spec may well name a parameter `data` or `values`. */
function typedElsewhere({ events, calls }: Selection, field: string): boolean {
  return [...events.plans, ...calls.plans].some(({ params }) => params.some(({ name }) => name === field));
}
