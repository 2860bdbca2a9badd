// Makes the comparisons of a scan's or a monitor's filter hold for the values that their literals stand for.
import type { ASTNode } from "@marcbachmann/cel-js";
import { getOrAdd } from "../../base/get-or-add.js";
import type { Occurrence } from "../occurrence.js";
import { constantOf, equalsConstant, membersOf } from "./constants.js";
import type { Comparison, Misspelling } from "./literals.js";
import { defaultToNull, widenComparison } from "./operators.js";

type Test = (left: unknown, right: unknown) => boolean;

/** `variables` gives those of the evaluation that is under way. */
export function readAsMeant(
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
    const test: Test = (left, right) =>
      onLeft(left) && (node.op === "in" ? membersOf(right).some(onRight) : onRight(right));
    getOrAdd(tests, node, () => []).push(test);
  }
  for (const [node, own] of tests) widenComparison(node, (left, right) => own.some((test) => test(left, right)));
  for (const [node, isNull] of optional) defaultToNull(node, isNull);
}
