import { EvaluationError } from "@marcbachmann/cel-js";
import { SiderealError } from "../../base/errors.js";
import type { OccurrenceOf } from "../kinds/record.js";
import type { Param } from "../specs/spec.js";
import { compileExpression, type Expression } from "./expression.js";
import { type SelectedValues, whyNotSelected } from "./selected-values.js";
import { occurrenceShapes } from "./shapes.js";
import { fieldAccessOf } from "./syntax.js";

export interface Where extends Pick<Expression, "mistakes" | "doubts"> {
  (occurrence: OccurrenceOf): boolean;
}

interface WhereOptions {
  readonly transactions?: boolean;
  readonly misread?: (occurrence: OccurrenceOf, field: string) => string | undefined;
  readonly selected?: SelectedValues;
  /** Compares values as they are, so that "42" is not 42. */
  readonly exact?: boolean;
}

/**
 * Compiles a filter over occurrences whose arguments fit one of the candidates.
 *
 * A filter that needs a field of one candidate does not match the others: `args.amount > 5` passes over `set_admin`,
 * as it must for a whole catalog to be filtered at all. Every other failure throws, and so does that one where
 * `misread` gives a reason to think that the filter was meant for this occurrence.
 */
export function compileWhere(
  source: string,
  candidates: readonly (readonly Param[] | "any")[],
  options: WhereOptions = {},
): Where {
  const { selected, exact } = options;
  const evaluate = compileExpression(source, occurrenceShapes(candidates, options), {
    expect: "bool",
    asMeant: !exact,
    objection: selected && ((comparison) => whyNotSelected(comparison, selected)),
  });
  const declared = new Set(candidates.flatMap((params) => (params === "any" ? [] : params.map(({ name }) => name))));

  const passes = (occurrence: OccurrenceOf) => {
    try {
      return evaluate(occurrence) === true;
    } catch (error) {
      const missing = missingMember(error);
      if (missing?.owner === "tx") return false;
      if (missing?.owner !== "args" || !declared.has(missing.field)) throw error;
      const reason = options.misread?.(occurrence, missing.field);
      if (reason === undefined) return false;
      throw new SiderealError("expression_failed", reason, { cause: error });
    }
  };
  return Object.assign(passes, { mistakes: evaluate.mistakes, doubts: evaluate.doubts });
}

function missingMember(error: unknown): { owner: string; field: string } | undefined {
  const cause = error instanceof SiderealError ? error.cause : undefined;
  if (!(cause instanceof EvaluationError) || cause.code !== "no_such_key" || !cause.node) return undefined;
  const access = fieldAccessOf(cause.node);
  return access?.owner.op === "id" ? { owner: access.owner.args, field: access.field } : undefined;
}
