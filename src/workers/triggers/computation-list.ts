import { breathe } from "../../base/breathe.js";
import { InputError, messageOf, SiderealError } from "../../base/errors.js";
import type { Value } from "../../chain/xdr/value.js";
import { compileExpression } from "../../decode/expressions/expression.js";
import { ANY, type Spec } from "../../decode/specs/spec.js";
import { keyText, MAX_STORED_LENGTH, valueText } from "../items/value-text.js";
import { type ComputationTrigger, compileView, DEFAULT_COOLDOWN_LEDGERS } from "./computation-view.js";
import type { Listing, PollInput, TriggerKind } from "./trigger-kind.js";

export const DEFAULT_MAX_ITEMS = 100;
/** About 23,000 addresses. Every item is looked at in every ledger. */
const MAX_RESULT_BYTES = 2 ** 20;

/** Checks the trigger against its contract's spec, and gives the function that reads its list. */
function compileList(trigger: ComputationTrigger, spec: Spec) {
  const { functionName, maxItems = DEFAULT_MAX_ITEMS, cooldownLedgers = DEFAULT_COOLDOWN_LEDGERS } = trigger;
  const view = compileView(trigger, spec, MAX_RESULT_BYTES);
  const forEach = compileExpression(trigger.forEach ?? "", { result: view.shape }, { expect: "list" });
  const shapes = { item: forEach.itemShape() };
  const keyOf = compileExpression(trigger.key ?? "item", shapes);
  const when = compileExpression(trigger.when ?? "true", shapes, { expect: "bool" });

  const read = async (input: PollInput): Promise<Listing> => {
    const { result, seenInLedger } = await view.read(input);
    const list = forEach({ result }) ?? [];
    if (!Array.isArray(list)) {
      throw new SiderealError("condition_unreadable", `forEach gives no list for the result of ${functionName}`);
    }
    const items = new Map<string, Value>();
    const unreadable = new Set<string>();
    let problem: string | undefined;
    for (const [index, item] of (list as readonly Value[]).entries()) {
      let key: string | undefined;
      try {
        key = keyText(keyOf({ item }));
        if (!items.has(key) && when({ item })) items.set(key, storable(item));
      } catch (error) {
        if (key !== undefined) unreadable.add(key);
        problem ??= `Item ${index + 1} of ${functionName} is passed over: ${messageOf(error)}`;
      }
      const pause = breathe();
      if (pause) await pause;
    }
    return { result, seenInLedger, items, unreadable, problem, maxItems, cooldownLedgers };
  };
  const mistakes = [forEach, keyOf, when].flatMap((expression) => expression.mistakes);
  return { read, mistakes, shapes: { result: view.shape, ...shapes } };
}

function storable(item: Value): Value {
  const { length } = valueText(item);
  if (length <= MAX_STORED_LENGTH) return item;
  throw new Error(`It has ${length} characters as JSON; the limit is ${MAX_STORED_LENGTH}`);
}

/** How a computation with `forEach` differs from one without. */
export const listEntry = {
  variables: { result: ANY, item: ANY },
  serial: false,
  ignoresCatchUp: true,
  oneAtATime: () => false,
  sample: undefined,
  shapes: async (trigger, specOf) => compileList(trigger, await specOf(trigger.contractId)).shapes,

  async check(trigger, context, isOwn) {
    const [mistake] = compileList(trigger, await context.specOf(trigger.contractId)).mistakes;
    if (isOwn && mistake) throw new InputError("cannot_match", mistake);
    return trigger;
  },

  async warning(trigger, context) {
    const { item } = compileList(trigger, await context.specOf(trigger.contractId)).shapes;
    if (trigger.key !== undefined || item.kind !== "struct") return undefined;
    const fields = item.fields.map(({ name }) => name).join(", ");
    return `It has no key, so an item is a new one, with a call of its own, whenever one of these changes: ${fields}`;
  },

  async poller(trigger, specOf) {
    const { read } = compileList(trigger, await specOf(trigger.contractId));
    let last: { ledger: number; listing: Listing } | undefined;
    return async (input) => {
      const ledger = input.ledger.sequence;
      // The runner looks again each time that a call ends, which for a long list is many times in one ledger.
      if (last?.ledger !== ledger || last.listing.seenInLedger < input.clearedLedger) {
        last = { ledger, listing: await read(input) };
      }
      return { holds: true, causes: [], listing: last.listing };
    };
  },
} satisfies Partial<TriggerKind<ComputationTrigger>>;
