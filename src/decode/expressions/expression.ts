import {
  type ASTNode,
  TypeError as CelTypeError,
  Environment,
  EvaluationError,
  ParseError,
} from "@marcbachmann/cel-js";
import { InputError, messageOf, SiderealError } from "../../base/errors.js";
import { printable } from "../../base/printable.js";
import type { Value } from "../../chain/xdr/value.js";
import { ANY, type Shape } from "../specs/spec.js";
import { readAsMeant } from "./as-meant.js";
import { canHold } from "./can-hold.js";
import { fromCel, toCel } from "./cel-values.js";
import { checkExpression } from "./check.js";
import { type Demand, demandOf } from "./equalities.js";
import { type Comparison, type Misspelling, misspellingIn } from "./literals.js";
import { itemsOf } from "./operands.js";
import { replaceOperators } from "./operators.js";
import { nodesOf, pathOf, sourceOf } from "./syntax.js";

const MAX_LENGTH = 16_384;
const MAX_EXCERPT = 160;

// Types are checked once, at load. Evaluation is untyped, since options and shared names have no one CEL type.
const untyped = new Environment({
  unlistedVariablesAreDyn: true,
  homogeneousAggregateLiterals: false,
  limits: { maxDepth: 32, maxAstNodes: 1000 },
});

export interface Expression {
  (values: object): Value;
  /** The comparisons that cannot hold as they are written, each with the right spelling. */
  readonly mistakes: readonly string[];
  /** The comparisons that cannot hold, in an expression that can all the same. */
  readonly doubts: readonly string[];
  /** The variables that it mentions, and the fields of them, such as `tx` and `tx.status`. */
  readonly paths: ReadonlySet<string>;
  /** What must hold of `args` for it to be true. */
  readonly demand: Demand;
  /** The shape of the items of the list that it gives, as far as that is known. */
  itemShape(): Shape;
}

export interface Objection {
  readonly reason: string;
  /** Set where the literal is sound, and only the selector keeps the value from occurring. */
  readonly isUnselected?: boolean;
  /** Set where the comparison can hold, but hardly for what its author had in mind. */
  readonly isUnlikely?: boolean;
}

interface ExpressionOptions {
  /** A `list` is checked only as far as types tell, since an option may give null in its place. */
  readonly expect?: "bool" | "list";
  /** Lets a literal equal the value that it plainly stands for, as "42" does for 42, where that would be a mistake. */
  readonly asMeant?: boolean;
  /** Says why a well-spelt comparison cannot hold. */
  readonly objection?: (comparison: Comparison) => Objection | undefined;
}

/**
 * Compiles CEL, with exact integers of any Stellar width. A mistake throws an InputError (`invalid_expression`) with a
 * caret under it; a failed evaluation throws a SiderealError (`expression_failed`).
 *
 * @example
 * const double = compileExpression("amount * 2", { amount: { kind: "integer" } });
 * double({ amount: 2n ** 100n }); // 2n ** 101n
 */
export function compileExpression(
  source: string,
  variables: Record<string, Shape>,
  options: ExpressionOptions = {},
): Expression {
  const { parsed, comparisons } = load(source, variables, options.expect);
  const renewBudget = replaceOperators(parsed.ast);
  const nodes = [...nodesOf(parsed.ast)];
  const paths = new Set(nodes.flatMap((node) => pathOf(node) ?? []));
  const used = Object.keys(variables).filter((name) => paths.has(name));
  let current: object = {};

  const { meanings, mistakes, doubts } = judge(parsed.ast, comparisons, options);
  readAsMeant(meanings, () => current);

  const evaluate = (values: object) => {
    current = values;
    try {
      renewBudget();
      const context: Record<string, unknown> = {};
      for (const name of used) context[name] = toCel(Reflect.get(values, name));
      const result = fromCel(parsed(context));
      if (options.expect === "bool" && typeof result !== "boolean") throw new Error("The result is not true or false");
      return result;
    } catch (cause) {
      throw new SiderealError("expression_failed", describeFailure(cause), { cause });
    }
  };
  const itemShape = () => itemShapeOf(parsed.ast, variables);
  return Object.assign(evaluate, { mistakes, doubts, paths, demand: demandOf(parsed.ast), itemShape });
}

function itemShapeOf(list: ASTNode, variables: Record<string, Shape>): Shape {
  if (list.op === "rcall" && list.args[0] === "filter") return itemShapeOf(list.args[1], variables);
  const [item, other] = itemsOf(list, { variables: new Map(Object.entries(variables)), locals: new Map() });
  return item && !other ? item.shape : ANY;
}

/** Sorts comparisons into those to read as they are meant, those to refuse and those to warn of. */
function judge(root: ASTNode, comparisons: readonly Comparison[], { asMeant, objection }: ExpressionOptions) {
  const meanings = new Map<Comparison, Misspelling>();
  const objections = new Map<Comparison, Objection>();
  for (const comparison of comparisons) {
    const misspelling = misspellingIn(comparison);
    if (asMeant && (misspelling?.isMeant || misspelling?.isNull)) {
      meanings.set(comparison, misspelling);
      continue;
    }
    const found = misspelling?.advice ? { reason: misspelling.advice } : objection?.(comparison);
    if (found) objections.set(comparison, found);
  }
  // In `"M…" in [args.from, args.to]`, the literal is right if it suits any one of the values.
  const keyOf = ({ node, literal }: Comparison) => `${node.start} ${node.end} ${literal.start}`;
  const suited = new Set(comparisons.filter((comparison) => !objections.has(comparison)).map(keyOf));
  const mistakes = new Set<string>();
  const doubts = new Set<string>();
  const dead = [...objections].flatMap(([comparison, { isUnlikely }]) => (isUnlikely ? [] : comparison));
  const isPossible = canHold(root, dead);
  for (const [comparison, { reason, isUnselected, isUnlikely }] of objections) {
    if (suited.has(keyOf(comparison))) continue;
    const list = isUnlikely || (isUnselected && isPossible) ? doubts : mistakes;
    list.add(`\`${excerptOf(comparison.node)}\`: ${reason}`);
  }
  return { meanings, mistakes: [...mistakes], doubts: [...doubts] };
}

function excerptOf(node: ASTNode): string {
  const text = sourceOf(node);
  return printable(text.length > MAX_EXCERPT ? `${text.slice(0, MAX_EXCERPT)}…` : text);
}

function load(source: string, variables: Record<string, Shape>, expect: ExpressionOptions["expect"]) {
  if (source.trim() === "") throw new InputError("invalid_expression", "The expression is empty");
  if (source.length > MAX_LENGTH) {
    const message = `The expression has ${source.length} characters; the limit is ${MAX_LENGTH}`;
    throw new InputError("invalid_expression", message);
  }
  try {
    const parsed = untyped.parse(source);
    const { type, comparisons } = checkExpression(untyped, parsed.ast, variables);
    if (expect && !type.startsWith(expect) && type !== "dyn") {
      const wanted = expect === "bool" ? "true or false" : "a list";
      throw new CelTypeError(`The expression must be ${wanted}, but its type is ${type}`, parsed.ast);
    }
    const { error } = parsed.check();
    if (error) throw error;
    return { parsed, comparisons };
  } catch (cause) {
    if (!(cause instanceof ParseError || cause instanceof CelTypeError)) throw cause;
    const hint = cause instanceof ParseError ? habitIn(source) : undefined;
    throw new InputError("invalid_expression", cause.message, { cause, hint });
  }
}

/** What people bring from other languages, on which the parser only says that a character is unexpected. */
const HABITS: [RegExp, string][] = [
  [/\b(and|or|not)\s/i, "Write &&, || and ! for and, or and not."],
  [/[^=!<>]=[^=]|[=!]==/, "Compare with == and !=."],
  [/\d[_,]\d{3}/, "Write a number without separators. Arithmetic is exact: 1000 * 10000000."],
  [/[“”‘’]/, "Use straight quotes."],
];

function habitIn(source: string): string | undefined {
  const code = source.replace(/"[^"]*"|'[^']*'/g, '""');
  return HABITS.find(([pattern]) => pattern.test(code))?.[1];
}

function describeFailure(cause: unknown): string {
  if (!(cause instanceof EvaluationError) || !cause.node) return messageOf(cause);
  return `${cause.summary}, in \`${sourceOf(cause.node)}\``;
}
