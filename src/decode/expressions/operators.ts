import { type ASTNode, EvaluationError } from "@marcbachmann/cel-js";
import { RE2JS } from "re2js";
import { loopOf, nodesOf } from "./syntax.js";

const MAX_INTEGER_BITS = 1024;
const MAX_LOOP_STEPS = 100_000;
const MAX_VALUE_LENGTH = 65_536;
const INTEGER_BOUND = 1n << BigInt(MAX_INTEGER_BITS);

type Handler = (...inputs: unknown[]) => unknown;

/**
 * cel-js caps arithmetic at 64 bits and backtracks in `matches`, and lets neither be registered anew. Its checker does
 * leave each node's handler on the node, where it can be wrapped. That is why its version is pinned.
 */
interface CheckedNode {
  handle: Handler;
  meta: { alternate: CheckedNode };
}

function wrap(node: CheckedNode, replace: (original: Handler) => Handler): void {
  node.handle = replace(node.handle);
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

function linearMatches(original: Handler): Handler {
  let compiled: RE2JS | undefined;
  return (...inputs) => {
    const [text, pattern] = inputs[0] as unknown[];
    if (typeof text !== "string" || typeof pattern !== "string") return original(...inputs);
    if (compiled?.pattern() !== pattern) compiled = RE2JS.compile(pattern);
    return compiled.matcher(text).find();
  };
}

function exactInt(original: Handler): Handler {
  return (...inputs) => {
    const [value] = inputs[0] as unknown[];
    return typeof value === "string" && /^[+-]?\d{1,300}$/.test(value) ? BigInt(value) : original(...inputs);
  };
}

/** Lets `==`, `!=` or `in` also find its sides equal where `isEqual` does. */
export function widenComparison(node: ASTNode, isEqual: (left: unknown, right: unknown) => boolean): void {
  wrap(node as unknown as CheckedNode, (original) => (left, right, ...rest) => {
    return isEqual(left, right) ? node.op !== "!=" : original(left, right, ...rest);
  });
}

/** Makes a field access give null while `isNull` holds. */
export function defaultToNull(node: ASTNode, isNull: () => boolean): void {
  wrap(
    node as unknown as CheckedNode,
    (original) =>
      (...inputs) =>
        isNull() ? null : original(...inputs),
  );
}

/** Makes a checked expression exact and bounded. Call the result before each evaluation, to renew its budget. */
export function replaceOperators(root: ASTNode): () => void {
  let steps = 0;
  for (const node of nodesOf(root)) {
    const checked = node as unknown as CheckedNode;
    const exact = ARITHMETIC.get(node.op);
    const isCall = node.op === "call" || node.op === "rcall";
    if (exact) {
      wrap(checked, (original) => (a, b, ...rest) => {
        return bounded(typeof a === "bigint" && typeof b === "bigint" ? exact(a, b) : original(a, b, ...rest), node);
      });
    } else if (loopOf(node)) {
      wrap(checked.meta.alternate, (original) => (items, ...rest) => {
        steps += Array.isArray(items)
          ? items.length
          : items instanceof Map
            ? items.size
            : Object.keys(items ?? {}).length;
        if (steps > MAX_LOOP_STEPS) throw new EvaluationError(`Loops took more than ${MAX_LOOP_STEPS} steps`, node);
        return original(items, ...rest);
      });
    } else if (isCall && node.args[0] === "matches") wrap(checked, linearMatches);
    else if (isCall && node.args[0] === "int") wrap(checked, exactInt);
    else if (isCall && node.args[0] === "join") {
      wrap(
        checked,
        (original) =>
          (...inputs) =>
            bounded(original(...inputs), node),
      );
    }
  }
  return () => {
    steps = 0;
  };
}
