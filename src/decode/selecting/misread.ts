import type { KindSelection } from "../kinds/kind.js";
import type { OccurrenceOf } from "../kinds/record.js";
import type { Param } from "../specs/spec.js";
import type { NamedPlan, SelectedPlans } from "./selected-plans.js";

/**
 * Says why an occurrence lacks a field that a filter could fairly expect of it: it was read raw where the filter is
 * typed, or the other way round, or by an entry that stands in for others.
 * `isListed` tells whether the selector lists the occurrence for the raw catalog.
 */
export function misreadBy(
  selected: SelectedPlans<NamedPlan>,
  rawParams: readonly Param[],
  isListed: (occurrence: OccurrenceOf) => boolean,
): KindSelection["misread"] {
  const standIns = new Map(selected.plans.map(({ schema, standsInBecause }) => [schema, standsInBecause]));
  return (occurrence, field, isTyped) => {
    const { name, schema, address } = occurrence;
    const hasField = (params: readonly Param[]) => params.some((param) => param.name === field);
    const namesakes = () => selected.plansFor(address, name).filter((plan) => plan.name === name);
    if (schema !== null) {
      const because = standIns.get(schema);
      if (because !== undefined && namesakes().some(({ params }) => hasField(params))) {
        return `This ${name} of ${address} has no args.${field}, since ${because}`;
      }
      // A spec may well name a parameter `data` or `values`.
      if (!isListed(occurrence) || !hasField(rawParams) || isTyped) return undefined;
      return `It is read as ${schema}, so it has no args.${field}. Use that schema's fields, or the raw catalog alone`;
    }
    const expecting = namesakes().find(({ params }) => hasField(params));
    // The decoder says once that a supplied spec does not fit, which is better than an error for each occurrence.
    if (expecting && selected.supplied.has(expecting)) return undefined;
    if (expecting) return `This ${name} does not fit its spec and is read raw, so it has no args.${field}`;
    if (!isListed(occurrence) || namesakes().length > 0) return undefined;
    return `No spec declares this ${name}, so it is read raw and has no args.${field}`;
  };
}
