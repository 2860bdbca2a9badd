import { z } from "zod";
import { InputError, SiderealError } from "../../base/errors.js";
import { MAY_BE_NEWER } from "../../chain/protocol.js";
import { XdrError } from "../../chain/xdr/walk.js";
import { compileExpression } from "../../decode/expressions/expression.js";
import { requireFunction } from "../../decode/specs/require-function.js";
import type { Spec } from "../../decode/specs/spec.js";
import { argsSchema, contractSchema, functionSchema } from "../../decode/specs/values/call-schemas.js";
import { simulateCall } from "../../submit/simulation/simulate.js";
import { ledgerSchema } from "../definition/field-schemas.js";
import type { PollInput, TriggerKind } from "./trigger-kind.js";

export interface ComputationTrigger {
  kind: "computation";
  contractId: string;
  functionName: string;
  args?: readonly unknown[] | Readonly<Record<string, unknown>>;
  /** CEL over `result`. */
  when: string;
  /** How long after a landing the trigger arms again although the condition never turned false. */
  cooldownLedgers?: number;
}

const DEFAULT_COOLDOWN_LEDGERS = 60;

/** Checks the trigger against its contract's spec, and gives the function that evaluates it. */
function compileCondition(trigger: ComputationTrigger, spec: Spec) {
  const { contractId, functionName } = trigger;
  const plan = requireFunction(spec, contractId, functionName);
  const call = { contractId, functionName, encodedArgs: plan.encode(trigger.args ?? []) };
  const when = compileExpression(trigger.when, { result: plan.result.shape }, { expect: "bool" });
  const evaluate = async ({ client, operator, ledger, signal }: PollInput) => {
    // Every landing up to this ledger has been read, so a simulation from before one is never believed.
    const simulation = await simulateCall(client, { ...call, source: operator, minLedger: ledger.sequence, signal });
    if (simulation.status !== "ok") {
      const retryable = simulation.status === "failed" && simulation.retryable;
      const message = `Cannot read ${functionName}: ${simulation.reason}`;
      throw new SiderealError("condition_unreadable", message, { retryable });
    }
    try {
      const holds = when({ result: plan.decodeResult(simulation.result) }) === true;
      return { holds, seenInLedger: simulation.latestLedger };
    } catch (cause) {
      if (!(cause instanceof XdrError)) throw cause;
      const message = `Cannot read the result of ${functionName}: ${cause.message}. ${MAY_BE_NEWER}`;
      throw new SiderealError("condition_unreadable", message, { cause });
    }
  };
  return { evaluate, mistakes: when.mistakes };
}

export const computationKind = {
  schema: z.strictObject({
    kind: z.literal("computation"),
    contractId: contractSchema,
    functionName: functionSchema,
    args: argsSchema.optional(),
    when: z.string().min(1),
    cooldownLedgers: ledgerSchema.optional(),
  }),
  variables: {},
  // A simulation leaves nothing on the chain.
  verifiable: false,
  serial: true,
  windowKey: ({ ledger }) => `c:${ledger.sequence}`,
  // The condition is simulated after its ledger has closed.
  countsAfter: () => Infinity,
  oneAtATime: () => true,
  crowdKey: ({ contractId }) => `computation ${contractId}`,
  sample: (_trigger, ledger) => ({ ledger }),

  async check(trigger, context, isOwn) {
    const [mistake] = compileCondition(trigger, await context.specOf(trigger.contractId)).mistakes;
    if (isOwn && mistake) throw new InputError("cannot_match", mistake);
    return trigger;
  },

  async poller(trigger, specOf) {
    const { evaluate } = compileCondition(trigger, await specOf(trigger.contractId));
    return async (input) => {
      const { ledger, lastCallLedger, clearedLedger, hasUnsettled } = input;
      const { holds, seenInLedger } = await evaluate(input);
      const isArmed = lastCallLedger === undefined || clearedLedger >= lastCallLedger;
      if (!holds) return { holds, causes: [], clearedLedger: isArmed ? undefined : seenInLedger };
      const cooledAt = (lastCallLedger ?? 0) + (trigger.cooldownLedgers ?? DEFAULT_COOLDOWN_LEDGERS);
      const opens = !hasUnsettled && (isArmed || ledger.sequence >= cooledAt);
      return { holds, causes: opens ? [{ ledger }] : [] };
    };
  },
} satisfies TriggerKind<ComputationTrigger>;
