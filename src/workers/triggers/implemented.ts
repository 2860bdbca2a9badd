import { InputError } from "../../base/errors.js";
import type { Trigger } from "../definition/definition.js";

export class TriggerNotImplementedError extends InputError {
  constructor(readonly kind: string) {
    super("trigger_not_implemented", `There is no trigger of kind "${kind}"`, {
      hint: "The kinds are time, event and computation.",
    });
  }
}

/**
 * Throws `TriggerNotImplementedError` unless the trigger is of a kind that Sidereal runs.
 *
 * @example
 * assertImplementedTrigger({ kind: "time", schedule: { kind: "after-last", everyMs: 86_400_000 } });
 */
export function assertImplementedTrigger(trigger: Trigger | { kind: string }): asserts trigger is Trigger {
  if (!["time", "event", "computation"].includes(trigger?.kind)) throw new TriggerNotImplementedError(trigger?.kind);
}
