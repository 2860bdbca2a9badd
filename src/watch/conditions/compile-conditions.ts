import { InputError } from "../../base/errors.js";
import { loadSpec } from "../../decode/specs/load-spec.js";
import type { Spec } from "../../decode/specs/spec.js";
import type { Subscription } from "../../decode/subscription.js";
import type { Monitor } from "../monitors/monitor-schema.js";
import { importedContracts, type NamedSpecs, specNamed } from "../monitors/subscribe.js";
import { type CompiledRead, compileRead } from "./compile-read.js";
import { absenceRule, type MatchRule, rateRule } from "./match-rules.js";
import { compileKey, type KeyOf } from "./rate-key.js";

/** By monitor. */
export interface Conditions {
  /** Those that are judged by their matches. */
  readonly counted: ReadonlyMap<string, { readonly rule: MatchRule; readonly keyOf?: KeyOf }>;
  readonly reads: ReadonlyMap<string, CompiledRead>;
}

interface ConditionsInput {
  readonly monitors: readonly Monitor[];
  readonly specs: NamedSpecs;
  /** A monitor that has none here has its `by` checked without types. */
  readonly subscriptions: readonly Subscription[];
  readonly networkPassphrase: string;
  readonly importedFor: (monitor: Monitor, contractId: string) => Spec | undefined;
}

async function specOfRead(monitor: Monitor, { specs, importedFor }: ConditionsInput): Promise<Spec | undefined> {
  const [contractId] = importedContracts(monitor, specs);
  if (contractId) return importedFor(monitor, contractId);
  const input = typeof monitor.spec === "string" ? specNamed(monitor.spec, specs) : monitor.spec;
  return input && loadSpec(input);
}

/** Throws an InputError for a condition that does not fit its spec. */
export async function compileConditions(input: ConditionsInput): Promise<Conditions> {
  const { monitors, networkPassphrase } = input;
  const subscriptions = new Map(input.subscriptions.map((subscription) => [subscription.id, subscription]));
  const counted = new Map<string, { rule: MatchRule; keyOf?: KeyOf }>();
  const reads = new Map<string, CompiledRead>();
  for (const monitor of monitors) {
    const { id, absentFor, rate, read, when = "" } = monitor;
    try {
      if (absentFor) counted.set(id, { rule: absenceRule(absentFor) });
      const keyOf = rate?.by === undefined ? undefined : compileKey(rate.by, subscriptions.get(id), networkPassphrase);
      if (rate) counted.set(id, { rule: rateRule(rate), keyOf });
      if (read) reads.set(id, compileRead(read, when, await specOfRead(monitor, input), networkPassphrase));
    } catch (cause) {
      if (!(cause instanceof InputError) || monitors.length === 1) throw cause;
      throw new InputError(cause.code, `${id}: ${cause.message}`, { hint: cause.hint, cause });
    }
  }
  return { counted, reads };
}
