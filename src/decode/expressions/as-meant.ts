// Makes the comparisons of a scan's or a monitor's filter hold for the values that their literals stand for.
import type { ASTNode } from "@marcbachmann/cel-js";
import type { Occurrence } from "../occurrence.js";
import { asMap, constantOf, equalsConstant } from "./constants.js";
import type { Comparison, Misspelling } from "./literals.js";
import { defaultToNull, widenComparison } from "./operators.js";
import { nodesOf } from "./syntax.js";

type Test = (left: unknown, right: unknown) => boolean;

function itemsOf(collection: unknown): unknown[] {
  return Array.isArray(collection) ? collection : [...(asMap(collection)?.keys() ?? [])];
}

/** `variables` gives those of the evaluation that is under way. */
export function readAsMeant(
  root: ASTNode,
  meanings: ReadonlyMap<Comparison, Misspelling>,
  variables: () => Partial<Occurrence>,
): void {
  const tests = new Map<ASTNode, Test[]>();
  const optional = new Map<ASTNode, () => boolean>();
  for (const [{ node, subject, literal, subjectIsLeft }, { isMeant, isNull }] of meanings) {
    if (isNull) optional.set(subject, () => isNull(variables()));
    if (!isMeant) continue;
    const constant = constantOf(literal);
    const means = (value: unknown) => isMeant(value, variables());
    // A variable can stand for several literals in turn, so the other side must be this one now.
    const isLiteral = (value: unknown) => equalsConstant(value, constant);
    const [onLeft, onRight] = subjectIsLeft ? [means, isLiteral] : [isLiteral, means];
    const known = tests.get(node) ?? [];
    known.push((left, right) => onLeft(left) && (node.op === "in" ? itemsOf(right).some(onRight) : onRight(right)));
    tests.set(node, known);
  }

  // The checker parsed a tree of its own, with the same nodes at the same places.
  const placeOf = ({ op, start, end }: ASTNode) => `${op} ${start} ${end}`;
  const twins = new Map([...nodesOf(root)].map((node) => [placeOf(node), node]));
  for (const [node, own] of tests) {
    const twin = twins.get(placeOf(node));
    if (twin) widenComparison(twin, (left, right) => own.some((test) => test(left, right)));
  }
  for (const [node, isNull] of optional) {
    const twin = twins.get(placeOf(node));
    if (twin) defaultToNull(twin, isNull);
  }
}
