import { type ASTNode, EvaluationError } from "@marcbachmann/cel-js";
import { RE2JS } from "re2js";
import { membersOf } from "./constants.js";
import { loopOf, nodesOf } from "./syntax.js";

const MAX_INTEGER_BITS = 1024;
const MAX_LOOP_STEPS = 100_000;
const MAX_VALUE_LENGTH = 65_536;
const INTEGER_BOUND = 1n << BigInt(MAX_INTEGER_BITS);

/** Takes the place of what cel-js does with a node's inputs, which `original` still does. */
type Handler = (inputs: unknown[], original: () => unknown) => unknown;

/**
 * cel-js caps arithmetic at 64 bits and backtracks in `matches`, and lets neither be registered anew. Its checker does
 * leave each node's handler on the node, where it can be wrapped. That is why its version is pinned.
 */
interface CheckedNode {
  handle: (...inputs: unknown[]) => unknown;
  meta: { alternate: ASTNode };
}

const checked = (node: ASTNode) => node as unknown as CheckedNode;

function wrap(node: ASTNode, handler: Handler): void {
  const { handle } = checked(node);
  checked(node).handle = (...inputs) => handler(inputs, () => handle(...inputs));
}

const ARITHMETIC = new Map<string, (a: bigint, b: bigint) => bigint>([
  ["+", (a, b) => a + b],
  ["-", (a, b) => a - b],
  ["*", (a, b) => a * b],
]);

function bounded(value: unknown, node: ASTNode): unknown {
  if (typeof value === "bigint" && (value >= INTEGER_BOUND || value <= -INTEGER_BOUND)) {
    throw new EvaluationError(`An integer grew beyond ${MAX_INTEGER_BITS} bits`, node);
  }
  const sized = typeof value === "string" || Array.isArray(value) || value instanceof Uint8Array;
  if (sized && value.length > MAX_VALUE_LENGTH) {
    throw new EvaluationError(`A string or list grew beyond ${MAX_VALUE_LENGTH} items`, node);
  }
  return value;
}

function linearMatches(): Handler {
  let compiled: RE2JS | undefined;
  return ([args], original) => {
    const [text, pattern] = args as unknown[];
    if (typeof text !== "string" || typeof pattern !== "string") return original();
    if (compiled?.pattern() !== pattern) compiled = RE2JS.compile(pattern);
    return compiled.matcher(text).find();
  };
}

const exactInt: Handler = ([args], original) => {
  const [value] = args as unknown[];
  return typeof value === "string" && /^[+-]?\d{1,300}$/.test(value) ? BigInt(value) : original();
};

/** Lets `==`, `!=` or `in` also find its sides equal where `isEqual` does. */
export function widenComparison(node: ASTNode, isEqual: (left: unknown, right: unknown) => boolean): void {
  wrap(node, ([left, right], original) => (isEqual(left, right) ? node.op !== "!=" : original()));
}

/** Makes a field access give null while `isNull` holds. */
export function defaultToNull(node: ASTNode, isNull: () => boolean): void {
  wrap(node, (_, original) => (isNull() ? null : original()));
}

/** Makes a checked expression exact and bounded. Call the result before each evaluation, to renew its budget. */
export function replaceOperators(root: ASTNode): () => void {
  let steps = 0;
  for (const node of nodesOf(root)) {
    const exact = ARITHMETIC.get(node.op);
    const called = node.op === "call" || node.op === "rcall" ? node.args[0] : undefined;
    if (exact) {
      wrap(node, ([a, b], original) => {
        return bounded(typeof a === "bigint" && typeof b === "bigint" ? exact(a, b) : original(), node);
      });
    } else if (loopOf(node)) {
      wrap(checked(node).meta.alternate, ([collection], original) => {
        steps += membersOf(collection).length;
        if (steps > MAX_LOOP_STEPS) throw new EvaluationError(`Loops took more than ${MAX_LOOP_STEPS} steps`, node);
        return original();
      });
    } else if (called === "matches") wrap(node, linearMatches());
    else if (called === "int") wrap(node, exactInt);
    else if (called === "join") wrap(node, (_, original) => bounded(original(), node));
  }
  return () => {
    steps = 0;
  };
}
