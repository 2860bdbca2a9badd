// Columns that show one member of an occurrence, such as `args.amount` or `tx.memo.value`.
import { InputError } from "../../../base/errors.js";
import { didYouMean, nearestNames } from "../../../base/nearest.js";
import { printable } from "../../../base/printable.js";
import { quoted } from "../../../decode/selecting/listed-names.js";
import { ANY, type Shape } from "../../../decode/specs/spec.js";

/** A name from the chain may hold a dot, so a path is kept as its steps. */
export type Path = readonly string[];

const present = (shape: Shape): Shape => (shape.kind === "option" ? present(shape.of) : shape);

function shapeWithin(outer: Shape, step: string): Shape | undefined {
  const shape = present(outer);
  if (shape.kind === "struct") return shape.fields.find(({ name }) => name === step)?.shape;
  if (shape.kind === "list") return /^(0|[1-9]\d*)$/.test(step) ? shape.of : undefined;
  return shape.kind === "any" ? ANY : undefined;
}

/** Undefined if no value of this shape has anything at the path. */
export function shapeAt(root: Shape, path: Path): Shape | undefined {
  let shape: Shape | undefined = root;
  for (const step of path) shape &&= shapeWithin(shape, step);
  return shape && present(shape);
}

export function valueAt(root: unknown, path: Path): unknown {
  let value = root;
  for (const step of path) {
    if (typeof value !== "object" || value === null || !Object.hasOwn(value, step)) return undefined;
    value = Reflect.get(value, step);
  }
  return value;
}

/** The paths to all that is not itself a struct. With `intoLists`, also those into a list's first item. */
export function leavesOf(outer: Shape, path: Path = [], { intoLists = false } = {}): Path[] {
  const shape = present(outer);
  if (shape.kind === "list" && intoLists) return [path, ...leavesOf(shape.of, [...path, "0"], { intoLists })];
  if (shape.kind !== "struct") return [path];
  return shape.fields.flatMap((field) => leavesOf(field.shape, [...path, field.name], { intoLists }));
}

/** Reads a name that was typed: one of `aliases`, or a path with dots, in which `[1]` and `.1` are a list's second item. */
export function parsePath(name: string, root: Shape, aliases: ReadonlyMap<string, Path>): Path {
  const path = aliases.get(name) ?? name.replaceAll(/\[(\d+)\]/g, ".$1").split(".");
  if (!path.includes("") && shapeAt(root, path)) return path;

  const problem = `Nothing selected has the column ${quoted(name)}`;
  if (path[0] === "tx" && ["memo", "source", "feeSource"].includes(path[1] ?? "") && !shapeAt(root, ["tx", "memo"])) {
    const hint = "An event does not have its transaction's source or memo. Select payments, operations or functions.";
    throw new InputError("invalid_option", problem, { hint });
  }
  const leaves = leavesOf(root, [], { intoLists: true });
  const paths = leaves.flatMap((leaf) => leaf.map((_, index) => leaf.slice(0, index + 1).join(".")));
  const usable = [...aliases].flatMap(([alias, target]) => (shapeAt(root, target) ? alias : []));
  // `amount` for `args.amount` is the likeliest slip, and far from it by spelling.
  const ending = [...new Set(paths)].filter((known) => known.endsWith(`.${name}`)).slice(0, 3);
  const nearest = ending.length > 0 ? ending : nearestNames(name, [...paths, ...usable]);
  throw new InputError("invalid_option", `${problem}. ${didYouMean(nearest.map(printable))}`);
}
