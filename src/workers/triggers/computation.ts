import { z } from "zod";
import { InputError } from "../../base/errors.js";
import { compileExpression } from "../../decode/expressions/expression.js";
import { ANY, type Spec } from "../../decode/specs/spec.js";
import { argsSchema, contractSchema, functionSchema } from "../../decode/specs/values/call-schemas.js";
import { ledgerSchema } from "../definition/field-schemas.js";
import { DEFAULT_MAX_ITEMS, listEntry } from "./computation-list.js";
import { type ComputationTrigger, compileView, DEFAULT_COOLDOWN_LEDGERS } from "./computation-view.js";
import type { TriggerKind } from "./trigger-kind.js";

export type { ComputationTrigger };

const MOST_ITEMS = 1_000;

function compileCondition(trigger: ComputationTrigger, spec: Spec) {
  const view = compileView(trigger, spec);
  return { view, when: compileExpression(trigger.when ?? "", { result: view.shape }, { expect: "bool" }) };
}

const schema = z
  .strictObject({
    kind: z
      .literal("computation")
      .describe("Simulates a read-only call in every ledger. Its windows cannot be verified, scored or backstopped"),
    contractId: contractSchema.describe("The contract to read"),
    functionName: functionSchema.describe("The read-only function"),
    args: argsSchema.optional().describe("Its arguments, as a list or a map"),
    when: z
      .string()
      .min(1)
      .optional()
      .describe("An expression over `result` that opens a window. With `forEach` it is an optional test of `item`"),
    cooldownLedgers: ledgerSchema.optional().meta({
      description: "How long after a call a condition that stays true, or an item that stays listed, gets another",
      default: DEFAULT_COOLDOWN_LEDGERS,
    }),
    forEach: z
      .string()
      .min(1)
      .optional()
      .describe(
        "An expression over `result` that gives a list, each of whose items opens a window. Null is an empty list",
      ),
    key: z
      .string()
      .min(1)
      .optional()
      .describe(
        "An expression over `item`, by default the item. Of items with equal keys, the first that passes `when` is used",
      ),
    maxItems: z
      .int()
      .min(1)
      .max(MOST_ITEMS)
      .optional()
      .meta({ description: "How many items' windows may be owed at once", default: DEFAULT_MAX_ITEMS }),
  })
  .superRefine((trigger, context) => {
    if (trigger.forEach !== undefined) return;
    const refuse = (field: string, message: string) => context.addIssue({ code: "custom", path: [field], message });
    if (trigger.when === undefined) refuse("when", "is required, unless there is a forEach");
    if (trigger.key !== undefined) refuse("key", "needs a forEach");
    if (trigger.maxItems !== undefined) refuse("maxItems", "needs a forEach");
  });

const conditionEntry = {
  schema,
  variables: { result: ANY },
  // A simulation leaves nothing on the chain.
  verifiable: false,
  serial: true,
  windowKey: ({ ledger, key }) => (key === undefined ? `c:${ledger.sequence}` : `c:${ledger.sequence}:${key}`),
  // The condition is simulated after its ledger has closed.
  countsAfter: () => Infinity,
  oneAtATime: () => true,
  crowdKey: ({ contractId }) => `computation ${contractId}`,
  sample: (_trigger, ledger) => ({ ledger }),
  shapes: async (trigger, specOf) => ({ result: compileView(trigger, await specOf(trigger.contractId)).shape }),

  async check(trigger, context, isOwn) {
    const [mistake] = compileCondition(trigger, await context.specOf(trigger.contractId)).when.mistakes;
    if (isOwn && mistake) throw new InputError("cannot_match", mistake);
    return trigger;
  },

  async poller(trigger, specOf) {
    const { view, when } = compileCondition(trigger, await specOf(trigger.contractId));
    return async (input) => {
      const { ledger, lastCallLedger, clearedLedger, hasUnsettled } = input;
      const { result, seenInLedger } = await view.read(input);
      const holds = when({ result }) === true;
      const isArmed = lastCallLedger === undefined || clearedLedger >= lastCallLedger;
      if (!holds) return { holds, causes: [], clearedLedger: isArmed ? undefined : seenInLedger };
      const cooledAt = (lastCallLedger ?? 0) + (trigger.cooldownLedgers ?? DEFAULT_COOLDOWN_LEDGERS);
      const opens = !hasUnsettled && (isArmed || ledger.sequence >= cooledAt);
      return { holds, causes: opens ? [{ ledger, read: { result } }] : [] };
    };
  },
} satisfies TriggerKind<ComputationTrigger>;

const forEachEntry: TriggerKind<ComputationTrigger> = { ...conditionEntry, ...listEntry };

export const computationKind = {
  ...conditionEntry,
  variant: (trigger) => (trigger.forEach === undefined ? undefined : forEachEntry),
} satisfies TriggerKind<ComputationTrigger>;
