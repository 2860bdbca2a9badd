import { SiderealError } from "../../base/errors.js";
import { MAY_BE_NEWER } from "../../chain/protocol.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import { XdrError } from "../../chain/xdr/walk.js";
import { compileExpression } from "../../decode/expressions/expression.js";
import type { Spec } from "../../decode/specs/spec.js";
import { simulateCall } from "../../submit/simulation/simulate.js";
import { requireFunction } from "../definition/arguments.js";
import type { ComputationTrigger } from "../definition/definition.js";

export const DEFAULT_COOLDOWN_LEDGERS = 60;

export type Condition = (
  client: SorobanRpcClient,
  options: { source: string; minLedger: number; signal?: AbortSignal },
) => Promise<{ holds: boolean; ledger: number }>;

/** Checks a computation trigger against its contract's spec, and gives the function that evaluates it. */
export function compileCondition(trigger: ComputationTrigger, spec: Spec): Condition {
  const { contractId, functionName } = trigger;
  const plan = requireFunction(spec, contractId, functionName);
  const encodedArgs = plan.encode(trigger.args ?? []);
  const when = compileExpression(trigger.when, { result: plan.result.shape }, { expect: "bool" });
  return async (client, options) => {
    const simulation = await simulateCall(client, { ...options, contractId, functionName, encodedArgs });
    if (simulation.status !== "ok") {
      const retryable = simulation.status === "failed" && simulation.retryable;
      throw new SiderealError("condition_unreadable", `Cannot read ${functionName}: ${simulation.reason}`, {
        retryable,
      });
    }
    try {
      return {
        holds: when({ result: plan.decodeResult(simulation.result) }) === true,
        ledger: simulation.latestLedger,
      };
    } catch (cause) {
      if (!(cause instanceof XdrError)) throw cause;
      const message = `Cannot read the result of ${functionName}: ${cause.message}. ${MAY_BE_NEWER}`;
      throw new SiderealError("condition_unreadable", message, { cause });
    }
  };
}
