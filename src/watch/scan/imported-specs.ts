import { SpecTracker } from "../../decode/specs/spec-tracker.js";
import { importedContracts } from "../monitors/subscribe.js";
import type { Selection } from "./scan-selection.js";

/** Imports the specs of the contracts that a selection names, unless it has specs of its own. */
export function importSpecs({ specs, select }: Selection, options: Parameters<typeof SpecTracker.load>[0]) {
  return SpecTracker.load(options, importedContracts({ spec: specs, select }, {}));
}

export function withSpecs(selection: Selection, { contracts }: SpecTracker): Selection {
  const inputs = [...contracts].flatMap(([id, found]) => (found ? [[id, found.input] as const] : []));
  return { ...selection, contractSpecs: new Map(inputs) };
}
