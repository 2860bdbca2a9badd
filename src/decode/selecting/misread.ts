import type { OccurrenceOf } from "../kinds/record.js";
import type { Param } from "../specs/spec.js";
import type { NamedPlan, SelectedPlans } from "./selected-plans.js";

interface Expectation {
  readonly field: string;
  /** Whether the selector lists the occurrence for the raw catalog. */
  readonly isListed: boolean;
  /** Whether some selected schema has the field. A spec may well name a parameter `data` or `values`. */
  readonly isTyped: boolean;
}

/**
 * Why an occurrence lacks a field that a filter could fairly expect of it: it was read raw where the filter is typed,
 * or the other way round. Undefined if the field simply belongs to something else.
 */
export function misread(
  selected: SelectedPlans<NamedPlan>,
  rawParams: readonly Param[],
  { name, schema, address }: OccurrenceOf,
  { field, isListed, isTyped }: Expectation,
): string | undefined {
  const hasField = (params: readonly Param[]) => params.some((param) => param.name === field);
  if (schema !== null) {
    if (!isListed || !hasField(rawParams) || isTyped) return undefined;
    return `It is read as ${schema}, so it has no args.${field}. Use that schema's fields, or the raw catalog alone`;
  }
  const namesakes = selected.plansFor(address, name).filter((plan) => plan.name === name);
  const expecting = namesakes.find(({ params }) => hasField(params));
  // The decoder says once that a supplied spec does not fit, which is better than an error for each occurrence.
  if (expecting && selected.supplied.has(expecting)) return undefined;
  if (expecting) return `This ${name} does not fit its spec and is read raw, so it has no args.${field}`;
  if (!isListed || namesakes.length > 0) return undefined;
  return `No spec declares this ${name}, so it is read raw and has no args.${field}`;
}
