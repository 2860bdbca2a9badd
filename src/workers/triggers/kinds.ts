import { z } from "zod";
import { InputError } from "../../base/errors.js";
import type { ComputationTrigger } from "./computation.js";
import { computationKind } from "./computation.js";
import type { EventTrigger } from "./event.js";
import { eventKind } from "./event.js";
import type { TimeTrigger } from "./time.js";
import { timeKind } from "./time.js";
import type { TriggerKind } from "./trigger-kind.js";

export type Trigger = TimeTrigger | EventTrigger | ComputationTrigger;

/** Every kind of trigger, by the name that a trigger and its windows have as `kind`. */
const TRIGGER_KINDS = { time: timeKind, event: eventKind, computation: computationKind };

/** Takes a trigger, or a window. A window gets its kind's own entry, never a variant. */
export function kindOf(trigger: Pick<Trigger, "kind">): TriggerKind<Trigger> {
  const entry: TriggerKind<Trigger> = TRIGGER_KINDS[trigger.kind];
  return entry.variant?.(trigger) ?? entry;
}

type Schema = (typeof TRIGGER_KINDS)[Trigger["kind"]]["schema"];
const schemas = Object.values(TRIGGER_KINDS).map(({ schema }) => schema) as [Schema, ...Schema[]];
export const triggerSchema = z.discriminatedUnion("kind", schemas);

export class TriggerNotImplementedError extends InputError {
  constructor(readonly kind: string) {
    const names = new Intl.ListFormat("en-GB").format(Object.keys(TRIGGER_KINDS));
    super("trigger_not_implemented", `There is no trigger of kind "${kind}"`, { hint: `The kinds are ${names}.` });
  }
}

/**
 * Throws `TriggerNotImplementedError` unless the trigger is of a kind that Sidereal runs.
 *
 * @example
 * assertImplementedTrigger({ kind: "time", schedule: { kind: "after-last", everyMs: 86_400_000 } });
 */
export function assertImplementedTrigger(trigger: Trigger | { kind: string }): asserts trigger is Trigger {
  if (!Object.hasOwn(TRIGGER_KINDS, trigger?.kind)) throw new TriggerNotImplementedError(trigger?.kind);
}
