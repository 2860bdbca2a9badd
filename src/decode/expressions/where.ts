import { EvaluationError } from "@marcbachmann/cel-js";
import { SiderealError } from "../../base/errors.js";
import type { CallMembers } from "../kinds/call.js";
import type { OccurrenceOf } from "../kinds/record.js";
import type { Param } from "../specs/spec.js";
import { compileExpression, type Expression } from "./expression.js";
import { doubtsAbout, type SelectedValues, whyNotSelected } from "./selected-values.js";
import { occurrenceShapes } from "./shapes.js";
import { fieldAccessOf } from "./syntax.js";

export interface Where extends Pick<Expression, "mistakes" | "doubts" | "demand"> {
  (occurrence: OccurrenceOf): boolean;
  /** Whether it looks into why a transaction failed. */
  readonly readsError: boolean;
}

const CALL_MEMBERS = ["result", "caller", "depth"];

interface WhereOptions {
  readonly transactions?: boolean;
  readonly calls?: CallMembers;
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
  const { transactions, calls, exact } = options;
  const selected = options.selected && { ...options.selected, hasNested: calls?.hasNested };
  const hasCalls = selected?.kinds.includes("function_call");
  const shapes = occurrenceShapes(candidates, { transactions, calls: hasCalls, results: calls?.results });
  const evaluate = compileExpression(source, shapes, {
    expect: "bool",
    asMeant: !exact,
    objection: selected && ((comparison) => whyNotSelected(comparison, selected)),
  });
  const { paths, mistakes, demand } = evaluate;
  const declared = new Set(candidates.flatMap((params) => (params === "any" ? [] : params.map(({ name }) => name))));
  const readsNesting = paths.has("caller") || paths.has("depth");
  const isResultTyped = shapes.result !== undefined && shapes.result.kind !== "any";

  const passes = (occurrence: OccurrenceOf): boolean => {
    // So that `caller != "C…"` holds for a call that no contract made.
    const isTopLevel = readsNesting && occurrence.kind === "function_call" && occurrence.depth === undefined;
    try {
      return evaluate(isTopLevel ? { ...occurrence, caller: null, depth: 0 } : occurrence) === true;
    } catch (error) {
      const missing = missingMember(error);
      if (missing?.owner === "tx" || (missing?.owner === "result" && isResultTyped)) return false;
      if (missing?.owner === "" && CALL_MEMBERS.includes(missing.field)) return false;
      // `result > 5` passes over a function that returns nothing, as `args.amount > 5` does over one without an amount.
      if (occurrence.result === null && paths.has("result")) return passes({ ...occurrence, result: undefined });
      if (missing?.owner !== "args" || !declared.has(missing.field)) throw error;
      const reason = options.misread?.(occurrence, missing.field);
      if (reason === undefined) return false;
      throw new SiderealError("expression_failed", reason, { cause: error });
    }
  };
  const isObjectedTo = mistakes.length + evaluate.doubts.length > 0;
  const doubts = selected && !isObjectedTo ? doubtsAbout(paths, selected) : evaluate.doubts;
  return Object.assign(passes, { mistakes, doubts, demand, readsError: paths.has("tx.error") });
}

/** The owner of a variable is "". */
function missingMember(error: unknown): { owner: string; field: string } | undefined {
  const cause = error instanceof SiderealError ? error.cause : undefined;
  if (!(cause instanceof EvaluationError) || !cause.node) return undefined;
  if (cause.code === "unknown_variable" && cause.node.op === "id") return { owner: "", field: cause.node.args };
  const access = cause.code === "no_such_key" ? fieldAccessOf(cause.node) : undefined;
  return access?.owner.op === "id" ? { owner: access.owner.args, field: access.field } : undefined;
}
