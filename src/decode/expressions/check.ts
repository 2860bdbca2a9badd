import { type ASTNode, TypeError as CelTypeError, type Environment } from "@marcbachmann/cel-js";
import { RE2JS } from "re2js";
import { messageOf } from "../../base/errors.js";
import { didYouMean, nearestNames } from "../../base/nearest.js";
import { parseAddress } from "../../chain/xdr/address.js";
import type { Shape } from "../specs/spec.js";
import { constantOf } from "./constants.js";
import { type Comparison, holdsUnits, misspellingIn, UNITS_ARE_TEXT } from "./literals.js";
import { itemsOf, type Operand, operandsOf, type Scope, shapeOf } from "./operands.js";
import { bindingOf, childrenOf, loopOf, textOf } from "./syntax.js";

const MAX_COMPARISONS = 10_000;
const CEL_TYPES = { any: "dyn", option: "dyn", bool: "bool", integer: "int", string: "string", address: "string" };

/** Returns the expression's CEL type and its comparisons with literals, or throws a CEL error that points at the mistake. */
export function checkExpression(base: Environment, root: ASTNode, variables: Record<string, Shape>) {
  const environment = base.clone({ unlistedVariablesAreDyn: false });
  let structs = 0;
  const declare = (shape: Shape): string => {
    if (shape.kind === "list") return `list<${declare(shape.of)}>`;
    if (shape.kind !== "struct") return CEL_TYPES[shape.kind];
    const fields = Object.fromEntries(shape.fields.map((field) => [field.name, declare(field.shape)]));
    const name = `struct${++structs}`;
    environment.registerType(name, { fields });
    return name;
  };
  for (const [name, shape] of Object.entries(variables)) environment.registerVariable(name, declare(shape));

  const comparisons: Comparison[] = [];
  inspect(root, { variables: new Map(Object.entries(variables)), locals: new Map() }, comparisons);
  const { type = "dyn", error } = environment.parse(root.input).check();
  if (!error) return { type, comparisons };
  const at = error.node as ASTNode | undefined;
  if (error.code === "unknown_variable") {
    throw new CelTypeError(`${error.summary}. The variables are ${Object.keys(variables).join(", ")}`, at);
  }
  // CEL says only that it has no == for two types. It points into a tree of its own, with nodes at the same places.
  const refused = comparisons.filter(
    ({ node }) => node.op === at?.op && node.start === at.start && node.end === at.end,
  );
  const [advice] = refused.flatMap((comparison) => misspellingIn(comparison)?.advice ?? []);
  throw advice ? new CelTypeError(advice, at) : error;
}

/** Finds what CEL's own checker lets through, and would then never match: has(args.typo), a mistyped address. */
function inspect(node: ASTNode, scope: Scope, found: Comparison[], negated = false): void {
  const having = (variable: string, operands: readonly Operand[]) => ({
    ...scope,
    locals: new Map(scope.locals).set(variable, operands),
  });
  const loop = loopOf(node);
  if (loop) {
    inspect(loop.list, scope, found);
    const [declaration] = childrenOf(node).slice(1);
    const inner = having(loop.variable, itemsOf(loop.list, scope, declaration));
    for (const part of loop.body) inspect(part, inner, found, negated);
    return;
  }
  const binding = bindingOf(node);
  if (binding) {
    inspect(binding.value, scope, found);
    inspect(binding.body, having(binding.variable, operandsOf(binding.value, scope)), found, negated);
    return;
  }
  for (const child of childrenOf(node)) inspect(child, scope, found, node.op === "!_" ? !negated : negated);
  shapeOf(node, scope);

  const note = (subjects: readonly Operand[], literals: readonly Operand[], subjectIsLeft: boolean) => {
    const pairs = subjects.length * literals.length;
    const wantsEqual = (node.op === "!=") === negated;
    // What a function makes of a value is left alone, so string(x) is a way to compare any text.
    const values = subjects.filter((subject) => ["id", ".", "[]"].includes(subject.node.op));
    for (const { node: literal } of literals.filter((it) => constantOf(it.node) !== undefined)) {
      for (const { node: subject, shape, owner, path } of values) {
        if (subjects.length === 1 && node.op !== "rcall") checkComparison(shape, literal);
        found.push({ node, subject, shape, owner, path, literal, subjectIsLeft, pairs, wantsEqual });
      }
    }
    if (found.length > MAX_COMPARISONS) {
      const message = `The expression compares more than ${MAX_COMPARISONS} pairs of a value and a literal`;
      throw new CelTypeError(message, node);
    }
  };
  if (node.op === "==" || node.op === "!=" || node.op === "in") {
    const lefts = operandsOf(node.args[0], scope);
    const rights = node.op === "in" ? itemsOf(node.args[1], scope) : operandsOf(node.args[1], scope);
    note(lefts, rights, true);
    note(rights, lefts, false);
  }
  if (node.op === "<" || node.op === "<=" || node.op === ">" || node.op === ">=") {
    // As text, "9" is more than "100".
    const operands = node.args.flatMap((side) => operandsOf(side, scope));
    if (operands.some(({ shape }) => holdsUnits(shape))) throw new CelTypeError(UNITS_ARE_TEXT, node);
  }
  if (node.op !== "rcall") return;
  const [method, text, [argument]] = node.args;
  if (method === "matches") checkLiteral(argument, (pattern) => RE2JS.compile(pattern));
  if (argument && ["startsWith", "endsWith", "contains"].includes(method)) {
    note(operandsOf(text, scope), operandsOf(argument, scope), true);
  }
}

/** Refuses a text that a value of this shape can never equal. */
function checkComparison(shape: Shape, node: ASTNode): void {
  if (shape.kind === "address") checkLiteral(node, parseAddress);
  const holds = shape.kind === "string" ? shape.holds : undefined;
  if (holds === undefined || holds === "bytes" || holds === "hash" || holds === "units") return;
  checkLiteral(node, (text) => {
    if (holds === "asset") return assertAsset(text);
    if (holds.includes(text)) return;
    const meant = nearestNames(text, holds).map((name) => JSON.stringify(name));
    throw new Error(`The value is never this text. ${didYouMean(meant)}`);
  });
}

function assertAsset(text: string): void {
  if (text === "native") return;
  const [, issuer] = /^.+:([^:]+)$/s.exec(text) ?? [];
  if (issuer === undefined) throw new Error('An asset is written "native" for XLM, and otherwise "CODE:ISSUER"');
  parseAddress(issuer);
}

function checkLiteral(node: ASTNode | undefined, parse: (text: string) => unknown): void {
  const text = textOf(node);
  try {
    if (text !== undefined) parse(text);
  } catch (error) {
    throw new CelTypeError(messageOf(error), node);
  }
}
