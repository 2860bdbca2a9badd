import { occurrenceShapes, structShape } from "../../decode/expressions/shapes.js";
import { type Selection, wantsTransactions } from "../../decode/selection.js";
import type { Param, Shape } from "../../decode/specs/spec.js";

/** What the occurrences of a scan can hold, as is known before a ledger is read. */
export interface SelectedShape {
  /** Every member that some occurrence can have. */
  readonly occurrence: Shape;
  /** The arguments, if the selection has one shape. Raw occurrences among typed ones do not count. */
  readonly args?: Shape;
}

/** A selection has one shape if all of it has one name, or if one schema has every argument of the others. */
function parametersOfOneShape({ kinds, candidates }: Selection): readonly (readonly Param[])[] | undefined {
  const parts = [...kinds.values()];
  const typed = parts.flatMap(({ schemas }) => schemas.map(({ params }) => params));
  const lists = (typed.length > 0 ? typed : candidates).toSorted((a, b) => b.length - a.length);
  const names = new Set(parts.flatMap((part) => part.names ?? []));
  const hasOneName = names.size === 1 && parts.length === 1 && parts.every((part) => part.names);
  const inLongest = new Set(lists[0]?.map(({ name }) => name));
  return hasOneName || lists.flat().every(({ name }) => inLongest.has(name)) ? lists : undefined;
}

export function shapeOf(selection: Selection): SelectedShape {
  const lists = parametersOfOneShape(selection);
  const calls = [...selection.kinds.keys()].some(({ name }) => name === "function_call");
  const has = { transactions: wantsTransactions(selection), calls };
  const members = occurrenceShapes(selection.candidates, has);
  return { occurrence: structShape(members), args: lists && occurrenceShapes(lists).args };
}
