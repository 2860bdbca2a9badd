import { EvaluationError } from "@marcbachmann/cel-js";
import { SiderealError } from "../../../errors.js";
import type { Occurrence } from "../occurrence.js";
import type { Param } from "../specs/spec.js";
import { compileExpression } from "./expression.js";
import { occurrenceShapes } from "./shapes.js";
import { fieldAccessOf } from "./syntax.js";

/**
 * Compiles a filter over occurrences whose arguments fit one of the candidates.
 *
 * A filter that needs a field of one candidate does not match the others: `args.amount > 5` passes over `set_admin`,
 * as it must for a whole catalog to be filtered at all. Every other failure throws.
 */
export function compileWhere(
  source: string,
  candidates: readonly (readonly Param[] | "any")[],
  options: { transactions?: boolean } = {},
): (occurrence: Occurrence) => boolean {
  const evaluate = compileExpression(source, occurrenceShapes(candidates, options), { expect: "bool" });
  const declared = new Set(candidates.flatMap((params) => (params === "any" ? [] : params.map(({ name }) => name))));

  const belongsToAnotherSchema = (cause: unknown) => {
    if (!(cause instanceof EvaluationError) || cause.code !== "no_such_key" || !cause.node) return false;
    const access = fieldAccessOf(cause.node);
    if (access?.owner.op !== "id") return false;
    return access.owner.args === "tx" || (access.owner.args === "args" && declared.has(access.field));
  };

  return (occurrence) => {
    try {
      return evaluate(occurrence) === true;
    } catch (error) {
      if (error instanceof SiderealError && belongsToAnotherSchema(error.cause)) return false;
      throw error;
    }
  };
}
