// Values that an expression writes out in full, and how they compare with those of an evaluation.
import type { ASTNode } from "@marcbachmann/cel-js";

/** A list is an array and a map a Map. Undefined if any part has to be evaluated. */
export function constantOf(node: ASTNode): unknown {
  if (node.op === "value") return node.args;
  if (node.op === "-_") {
    const value = constantOf(node.args);
    return typeof value === "bigint" ? -value : undefined;
  }
  if (node.op === "list") {
    const items = node.args.map(constantOf);
    return items.includes(undefined) ? undefined : items;
  }
  if (node.op !== "map") return undefined;
  const entries = node.args.map(([key, member]) => [constantOf(key), constantOf(member)] as const);
  return entries.flat().includes(undefined) ? undefined : new Map(entries);
}

/** cel-js evaluates a written map to an object, and is given ours as Maps. */
function asMap(value: unknown): Map<unknown, unknown> | undefined {
  if (value instanceof Map) return value;
  const isPlain = typeof value === "object" && value !== null && !Array.isArray(value);
  return isPlain ? new Map(Object.entries(value)) : undefined;
}

/** What `in` or a loop finds in a value: a list's items, or a map's keys. */
export function membersOf(collection: unknown): unknown[] {
  return Array.isArray(collection) ? collection : [...(asMap(collection)?.keys() ?? [])];
}

/** Compares lists and maps item by item, and all else with `same`. */
export function equalsConstant(
  value: unknown,
  constant: unknown,
  same: (value: unknown, constant: unknown) => boolean = Object.is,
): boolean {
  if (Array.isArray(constant)) {
    if (!Array.isArray(value) || value.length !== constant.length) return false;
    return constant.every((item, index) => equalsConstant(value[index], item, same));
  }
  if (!(constant instanceof Map)) return same(value, constant);
  const map = asMap(value);
  return map?.size === constant.size && [...constant].every(([key, item]) => equalsConstant(map.get(key), item, same));
}

/** The values in a constant that are no list or map. */
export function leavesOf(constant: unknown): unknown[] {
  const isCollection = Array.isArray(constant) || constant instanceof Map;
  return isCollection ? [...constant.values()].flatMap(leavesOf) : [constant];
}
