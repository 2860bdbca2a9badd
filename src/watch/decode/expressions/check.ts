import { type ASTNode, TypeError as CelTypeError, type Environment } from "@marcbachmann/cel-js";
import { RE2JS } from "re2js";
import { parseAddress } from "../../../chain/xdr/address.js";
import { messageOf } from "../../../errors.js";
import { nearestNames } from "../nearest.js";
import type { Shape } from "../specs/spec.js";
import { type Comparison, misspellingIn } from "./literals.js";
import { childrenOf, fieldAccessOf, loopOf, textOf } from "./syntax.js";

type Scope = ReadonlyMap<string, Shape>;

const ANY: Shape = { kind: "any" };
const CEL_TYPES = { any: "dyn", option: "dyn", bool: "bool", integer: "int", string: "string", address: "string" };

/** Returns the expression's CEL type and its comparisons with literals, or throws a CEL error that points at the mistake. */
export function checkExpression(
  base: Environment,
  source: string,
  variables: Record<string, Shape>,
): { type: string; comparisons: Comparison[] } {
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

  const parsed = environment.parse(source);
  const comparisons: Comparison[] = [];
  inspect(parsed.ast, new Map(Object.entries(variables)), comparisons);
  const { type = "dyn", error } = parsed.check();
  if (error?.code === "unknown_variable") {
    throw new CelTypeError(`${error.summary}. The variables are ${Object.keys(variables).join(", ")}`, nodeOf(error));
  }
  if (!error) return { type, comparisons };
  // CEL says only that it has no == for two types.
  const refused = comparisons.filter(({ node }) => node === nodeOf(error));
  const [advice] = refused.flatMap((comparison) => misspellingIn(comparison)?.advice ?? []);
  throw advice ? new CelTypeError(advice, nodeOf(error)) : error;
}

function nodeOf(error: { node?: unknown }): ASTNode | undefined {
  return error.node as ASTNode | undefined;
}

/** Finds what CEL's own checker lets through, and would then never match: has(args.typo), a mistyped address. */
function inspect(node: ASTNode, scope: Scope, found: Comparison[], negated = false): void {
  const loop = loopOf(node);
  if (loop) {
    inspect(loop.list, scope, found);
    const inner = new Map(scope).set(loop.variable, elementOf(shapeOf(loop.list, scope)));
    for (const part of loop.body) inspect(part, inner, found, negated);
    return;
  }
  for (const child of childrenOf(node)) inspect(child, scope, found, node.op === "!_" ? !negated : negated);
  shapeOf(node, scope);

  const note = (subject: ASTNode, shape: Shape, literal: ASTNode) => {
    // What a function makes of a value is left alone, so string(x) is a way to compare any text.
    if (literal.op !== "value" || !["id", ".", "[]"].includes(subject.op)) return;
    const access = fieldAccessOf(subject);
    const owner = access && shapeOf(access.owner, scope);
    found.push({ node, subject, shape, owner, literal, wantsEqual: (node.op === "!=") === negated });
  };
  if (node.op === "==" || node.op === "!=" || node.op === "in") {
    const [left, right] = node.args;
    const leftShape = shapeOf(left, scope);
    const rightShape = node.op === "in" ? elementOf(shapeOf(right, scope)) : shapeOf(right, scope);
    for (const item of right.op === "list" ? right.args : [right]) checkComparison(leftShape, item);
    checkComparison(rightShape, left);
    for (const item of node.op === "in" ? membersOf(right) : [right]) note(left, leftShape, item);
    note(right, rightShape, left);
  }
  if (node.op !== "rcall") return;
  const [method, text, [argument]] = node.args;
  if (method === "matches") checkLiteral(argument, (pattern) => RE2JS.compile(pattern));
  if (argument && ["startsWith", "endsWith", "contains"].includes(method)) note(text, shapeOf(text, scope), argument);
}

/** What `in` looks among, where that is written out. */
function membersOf(node: ASTNode): readonly ASTNode[] {
  if (node.op === "map") return node.args.map(([key]) => key);
  return node.op === "list" ? node.args : [];
}

/** Refuses a text that a value of this shape can never equal. */
function checkComparison(shape: Shape, node: ASTNode): void {
  if (shape.kind === "address") checkLiteral(node, parseAddress);
  const holds = shape.kind === "string" ? shape.holds : undefined;
  if (holds === undefined || holds === "bytes" || holds === "hash") return;
  checkLiteral(node, (text) => {
    if (holds === "asset") return assertAsset(text);
    if (holds.includes(text)) return;
    const meant = nearestNames(text, holds).map((name) => JSON.stringify(name));
    throw new Error(`The value is never this text. Did you mean ${meant.join(" or ")}?`);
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

function present(shape: Shape): Shape {
  return shape.kind === "option" ? present(shape.of) : shape;
}

function elementOf(shape: Shape): Shape {
  return shape.kind === "list" ? present(shape.of) : ANY;
}

function shapeOf(node: ASTNode, scope: Scope): Shape {
  if (node.op === "id") return present(scope.get(node.args) ?? ANY);
  const access = fieldAccessOf(node);
  if (!access) return node.op === "[]" ? elementOf(shapeOf(node.args[0], scope)) : ANY;
  const owner = shapeOf(access.owner, scope);
  if (owner.kind !== "struct") return ANY;
  const field = owner.fields.find(({ name }) => name === access.field);
  if (field) return present(field.shape);

  const names = owner.fields.map(({ name }) => name);
  const path = node.input.slice(access.owner.start, access.owner.end);
  const advice = names.length > 0 ? `Did you mean ${nearestNames(access.field, names).join(" or ")}?` : "It has none";
  throw new CelTypeError(`${path} has no field ${access.field}. ${advice}`, node);
}
