import { SiderealError } from "../../base/errors.js";
import { MAY_BE_NEWER } from "../../chain/protocol.js";
import type { Value } from "../../chain/xdr/value.js";
import { XdrError } from "../../chain/xdr/walk.js";
import { callable } from "../../decode/specs/asset-spec.js";
import { requireFunction } from "../../decode/specs/require-function.js";
import type { Spec } from "../../decode/specs/spec.js";
import { simulateCall } from "../../submit/simulation/simulate.js";
import type { PollInput } from "./trigger-kind.js";

export interface ComputationTrigger {
  kind: "computation";
  contractId: string;
  functionName: string;
  args?: readonly unknown[] | Readonly<Record<string, unknown>>;
  /** CEL over `result`. With `forEach` it is over `item`, and may be left out. */
  when?: string;
  /** How long after a landing the trigger, or a key, arms again although its condition never turned false. */
  cooldownLedgers?: number;
  /** CEL over `result` that gives a list. Each item opens a window. */
  forEach?: string;
  /** CEL over `item` that says which items are the same. Default: the item. */
  key?: string;
  /** How many items' windows may be owed at once. Default 100. */
  maxItems?: number;
}

export const DEFAULT_COOLDOWN_LEDGERS = 60;

/** Checks a trigger's read-only call against its contract's spec, and gives the function that makes it. */
export function compileView(trigger: ComputationTrigger, spec: Spec, maxBytes = Infinity) {
  const { contractId, functionName } = trigger;
  const plan = requireFunction(spec, contractId, functionName);
  const call = { contractId, functionName, encodedArgs: plan.encode(trigger.args ?? []), spec: callable(spec) };
  const read = async (input: PollInput): Promise<{ result: Value; seenInLedger: number }> => {
    const { client, operator: source, ledger, clearedLedger, signal } = input;
    // A simulation from before a landing that has been read, or before one that was acted on, is never believed.
    const minLedger = Math.max(ledger.sequence, clearedLedger);
    const simulation = await simulateCall(client, { ...call, source, minLedger, signal });
    if (simulation.status !== "ok") {
      const retryable = simulation.status === "failed" && simulation.retryable;
      const message = `Cannot read ${functionName}: ${simulation.reason}`;
      throw new SiderealError("condition_unreadable", message, { retryable });
    }
    if (simulation.result.length > maxBytes) {
      const message = `The result of ${functionName} has ${simulation.result.length} bytes; the limit is ${maxBytes}`;
      throw new SiderealError("condition_unreadable", message);
    }
    try {
      return { result: plan.decodeResult(simulation.result), seenInLedger: simulation.latestLedger };
    } catch (cause) {
      if (!(cause instanceof XdrError)) throw cause;
      const message = `Cannot read the result of ${functionName}: ${cause.message}. ${MAY_BE_NEWER}`;
      throw new SiderealError("condition_unreadable", message, { cause });
    }
  };
  return { read, shape: plan.result.shape };
}
