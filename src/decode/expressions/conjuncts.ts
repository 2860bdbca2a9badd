import { type ASTNode, parse } from "@marcbachmann/cel-js";
import { sourceOf } from "./syntax.js";

export interface Conjunct {
  readonly source: string;
  /** Its two operands, if it is a comparison with `==`. */
  readonly equates?: readonly string[];
}

/** A node's range leaves out the parentheses around its first and last operands, so not every node has a source. */
function sourcesOf(nodes: readonly ASTNode[]): string[] | undefined {
  const sources = nodes.map(sourceOf);
  try {
    for (const source of sources) parse(source);
    return sources;
  } catch {
    return undefined;
  }
}

function operandsOf(node: ASTNode): ASTNode[] {
  return node.op === "&&" ? node.args.flatMap(operandsOf) : [node];
}

/**
 * The tests that a sound expression joins with `&&`, or the whole of it if they cannot be told apart.
 *
 * @example
 * conjunctsOf("a == b && c"); // [{ source: "a == b", equates: ["a", "b"] }, { source: "c" }]
 */
export function conjunctsOf(expression: string): Conjunct[] {
  const nodes = operandsOf(parse(expression).ast);
  if (!sourcesOf(nodes)) return [{ source: expression }];
  return nodes.map((node) => ({
    source: sourceOf(node),
    equates: node.op === "==" ? sourcesOf(node.args) : undefined,
  }));
}
