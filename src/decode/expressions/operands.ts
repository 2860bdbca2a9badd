// What each side of a comparison can stand for, followed through cel.bind and through loops over written lists.
import { type ASTNode, TypeError as CelTypeError } from "@marcbachmann/cel-js";
import { didYouMean, nearestNames } from "../../base/nearest.js";
import { ANY, type Shape } from "../specs/spec.js";
import { fieldAccessOf, pathOf, sourceOf } from "./syntax.js";

export interface Operand {
  readonly node: ASTNode;
  readonly shape: Shape;
  /** The shape of what it is a field of. */
  readonly owner?: Shape;
  /** Such as `tx.status`. Undefined unless it starts at one of the expression's own variables. */
  readonly path?: string;
  /** What `in` or a loop finds in it, where that is written out. */
  readonly items?: readonly Operand[];
}

export interface Scope {
  readonly variables: ReadonlyMap<string, Shape>;
  /** The variables of loops and of cel.bind. */
  readonly locals: ReadonlyMap<string, readonly Operand[]>;
}

export function operandsOf(node: ASTNode, scope: Scope): readonly Operand[] {
  const local = node.op === "id" ? scope.locals.get(node.args) : undefined;
  if (local) return local;
  const access = fieldAccessOf(node);
  const path = pathOf(node);
  const written = node.op === "map" ? node.args.map(([key]) => key) : node.op === "list" ? node.args : undefined;
  const operand = {
    node,
    shape: shapeOf(node, scope),
    owner: access && shapeOf(access.owner, scope),
    path: scope.locals.has(path?.split(".")[0] ?? "") ? undefined : path,
    items: written?.flatMap((item) => operandsOf(item, scope)),
  };
  return [operand];
}

/** The items of a list that is not written out are known only as `standIn`, or else as the list itself. */
export function itemsOf(list: ASTNode, scope: Scope, standIn?: ASTNode): Operand[] {
  const items = operandsOf(list, scope).flatMap(
    ({ node, shape, items }) => items ?? { node: standIn ?? node, shape: elementOf(shape) },
  );
  return [...new Set(items)];
}

function present(shape: Shape): Shape {
  return shape.kind === "option" ? present(shape.of) : shape;
}

function elementOf(shape: Shape): Shape {
  return shape.kind === "list" ? present(shape.of) : ANY;
}

/** Throws for a field that its owner does not have. */
export function shapeOf(node: ASTNode, scope: Scope): Shape {
  if (node.op === "id") {
    const local = scope.locals.get(node.args);
    if (!local) return present(scope.variables.get(node.args) ?? ANY);
    return (local.length === 1 && local[0]?.shape) || ANY;
  }
  const access = fieldAccessOf(node);
  if (!access) return node.op === "[]" ? elementOf(shapeOf(node.args[0], scope)) : ANY;
  const owner = shapeOf(access.owner, scope);
  if (owner.kind !== "struct") return ANY;
  const field = owner.fields.find(({ name }) => name === access.field);
  if (field) return present(field.shape);

  const names = owner.fields.map(({ name }) => name);
  const advice = didYouMean(nearestNames(access.field, names)) || "It has none";
  throw new CelTypeError(`${sourceOf(access.owner)} has no field ${access.field}. ${advice}`, node);
}
