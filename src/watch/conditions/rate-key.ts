import { hash } from "node:crypto";
import { InputError } from "../../base/errors.js";
import { toJson } from "../../chain/xdr/json.js";
import { compileExpression, type Expression } from "../../decode/expressions/expression.js";
import { occurrenceShapes } from "../../decode/expressions/shapes.js";
import type { Occurrence } from "../../decode/occurrence.js";
import { Selections, wantsTransactions } from "../../decode/selection.js";
import type { Subscription } from "../../decode/subscription.js";
import { clip } from "../../notify/format/clip.js";

const MAX_KEY = 200;

export type KeyOf = (occurrence: Occurrence) => string;

/** Compiles a rate's `by` against what a subscription selects. Without one, any arguments are taken on trust. */
export function compileKey(by: string, subscription: Subscription | undefined, networkPassphrase: string): KeyOf {
  const selection = subscription && new Selections(networkPassphrase).of(subscription);
  const transactions = selection ? wantsTransactions(selection) : true;
  const shapes = occurrenceShapes(selection?.candidates ?? ["any"], { transactions });
  let evaluate: Expression;
  try {
    evaluate = compileExpression(by, shapes);
  } catch (cause) {
    if (!(cause instanceof InputError) || cause.hint || subscription?.specs || !by.includes("args")) throw cause;
    const hint = "A contract's own event has named fields only if the monitor has its spec, or lists the contract.";
    throw new InputError(cause.code, cause.message, { hint, cause });
  }
  return (occurrence) => {
    const value = evaluate(occurrence);
    const text = typeof value === "object" ? toJson(value) : String(value);
    return text.length <= MAX_KEY ? text : `${clip(text, MAX_KEY - 16)}${hash("sha256", text).slice(0, 16)}`;
  };
}
