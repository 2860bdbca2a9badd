import type { ASTNode } from "@marcbachmann/cel-js";

const LOOPS = new Set(["all", "exists", "exists_one", "map", "filter"]);

export function childrenOf(node: ASTNode): readonly ASTNode[] {
  switch (node.op) {
    case "value":
    case "id":
      return [];
    case ".":
    case ".?":
      return [node.args[0]];
    case "!_":
    case "-_":
      return [node.args];
    case "call":
      return node.args[1];
    case "rcall":
      return [node.args[1], ...node.args[2]];
    case "map":
      return node.args.flat();
    default:
      return node.args;
  }
}

export function* nodesOf(node: ASTNode): Iterable<ASTNode> {
  yield node;
  for (const child of childrenOf(node)) yield* nodesOf(child);
}

export function textOf(node: ASTNode | undefined): string | undefined {
  return node?.op === "value" && typeof node.args === "string" ? node.args : undefined;
}

export function sourceOf({ input, start, end }: ASTNode): string {
  return input.slice(start, end);
}

/** `tx.status` for that and for `tx["status"]`. Undefined for anything but a variable or a field of one. */
export function pathOf(node: ASTNode): string | undefined {
  if (node.op === "id") return node.args;
  const access = fieldAccessOf(node);
  const owner = access && pathOf(access.owner);
  return owner && `${owner}.${access.field}`;
}

/** `owner.field` or `owner["field"]`. */
export function fieldAccessOf(node: ASTNode): { owner: ASTNode; field: string } | undefined {
  if (node.op === ".") return { owner: node.args[0], field: node.args[1] };
  if (node.op !== "[]") return undefined;
  const field = textOf(node.args[1]);
  return field === undefined ? undefined : { owner: node.args[0], field };
}

/** `list.exists(variable, body)` and the like. */
export function loopOf(node: ASTNode): { list: ASTNode; variable: string; body: ASTNode[] } | undefined {
  if (node.op !== "rcall" || !LOOPS.has(node.args[0])) return undefined;
  const [variable, ...body] = node.args[2];
  return variable?.op === "id" ? { list: node.args[1], variable: variable.args, body } : undefined;
}

/** `cel.bind(variable, value, body)`. */
export function bindingOf(node: ASTNode): { variable: string; value: ASTNode; body: ASTNode } | undefined {
  if (node.op !== "rcall" || node.args[0] !== "bind" || pathOf(node.args[1]) !== "cel") return undefined;
  const [variable, value, body] = node.args[2];
  return variable?.op === "id" && value && body ? { variable: variable.args, value, body } : undefined;
}
