import { hash } from "node:crypto";
import { toJson } from "../../chain/xdr/json.js";
import { compileExpression } from "../../decode/expressions/expression.js";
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
  const evaluate = compileExpression(by, occurrenceShapes(selection?.candidates ?? ["any"], { transactions }));
  return (occurrence) => {
    const value = evaluate(occurrence);
    const text = typeof value === "object" ? toJson(value) : String(value);
    return text.length <= MAX_KEY ? text : `${clip(text, MAX_KEY - 16)}${hash("sha256", text).slice(0, 16)}`;
  };
}
