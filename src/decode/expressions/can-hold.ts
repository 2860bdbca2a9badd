import type { ASTNode } from "@marcbachmann/cel-js";
import type { Comparison } from "./literals.js";
import { bindingOf, loopOf } from "./syntax.js";

/** Whether an expression can still be true, if none of the `dead` comparisons can come out as it is wanted. */
export function canHold(root: ASTNode, dead: readonly Comparison[]): boolean {
  const isRuledOut = (node: ASTNode, result: boolean) => {
    const own = dead.filter((comparison) => comparison.node === node);
    const [first] = own;
    if (!first || first.wantsEqual !== (result === (node.op !== "!="))) return false;
    // To be outside a list, a value must differ from each item.
    return own.length === first.pairs || (node.op === "in" && !first.wantsEqual && first.subjectIsLeft);
  };
  const canBe = (node: ASTNode, result: boolean): boolean => {
    if (node.op === "!_") return canBe(node.args, !result);
    if (node.op === "&&" || node.op === "||") {
      const sides = node.args.map((side) => canBe(side, result));
      return (node.op === "&&") === result ? sides.every(Boolean) : sides.some(Boolean);
    }
    if (node.op === "?:") {
      const [condition, ifSo, ifNot] = node.args;
      return (canBe(ifSo, result) && canBe(condition, true)) || (canBe(ifNot, result) && canBe(condition, false));
    }
    const binding = bindingOf(node);
    if (binding) return canBe(binding.body, result);
    const needsAnItem = result && node.op === "rcall" && node.args[0].startsWith("exists");
    const test = needsAnItem ? loopOf(node)?.body[0] : undefined;
    return test ? canBe(test, true) : !isRuledOut(node, result);
  };
  return canBe(root, true);
}
