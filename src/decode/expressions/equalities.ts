// What a filter demands of an occurrence's arguments, as far as equalities with text tell.
import type { ASTNode } from "@marcbachmann/cel-js";
import { fieldAccessOf, textOf } from "./syntax.js";

/** Something that is true of every occurrence that passes. `all` of nothing is no demand. */
export type Demand =
  | { readonly field: string; readonly text: string }
  | { readonly all: readonly Demand[] }
  | { readonly any: readonly Demand[] };

const NONE: Demand = { all: [] };

/**
 * `&&` is true only if both sides are, and `||` only if one is, also where the other side fails. Nothing is concluded
 * from any other operator, so a negation, a condition or a loop demands nothing.
 *
 * @example
 * // args.to in ["A", "B"] && !(args.from == "C")
 * // { all: [{ any: [{ field: "to", text: "A" }, { field: "to", text: "B" }] }, { all: [] }] }
 */
export function demandOf(node: ASTNode): Demand {
  if (node.op === "&&") return { all: node.args.map(demandOf) };
  if (node.op === "||") return { any: node.args.map(demandOf) };
  if (node.op === "==") return equality(...node.args);
  if (node.op !== "in") return NONE;
  const [item, list] = node.args;
  return list.op === "list" ? { any: list.args.map((member) => equality(item, member)) } : NONE;
}

function equality(left: ASTNode, right: ASTNode): Demand {
  const field = argumentOf(left) ?? argumentOf(right);
  const text = textOf(left) ?? textOf(right);
  return field === undefined || text === undefined ? NONE : { field, text };
}

function argumentOf(node: ASTNode): string | undefined {
  const access = fieldAccessOf(node);
  return access?.owner.op === "id" && access.owner.args === "args" ? access.field : undefined;
}
