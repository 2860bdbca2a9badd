import { HOST_ERROR_TYPES } from "../../chain/ledger/calls/result-codes.js";
import { operationTypes } from "../catalogs/classic.generated.js";
import { KIND_NAMES } from "../kinds/table.js";
import { ANY, type Param, type Shape, STRING } from "../specs/spec.js";

/** A struct's shape, for declaring the variables of an expression. */
export function structShape(fields: Record<string, Shape>): Shape {
  return { kind: "struct", fields: Object.entries(fields).map(([name, shape]) => ({ name, shape, type: shape.kind })) };
}

/** Every parameter that any of the lists has. Where they disagree on its type, it may be anything. */
function mergeParams(lists: readonly (readonly Param[])[]): Param[] {
  const merged = new Map<string, Param>();
  for (const param of lists.flat()) {
    const known = merged.get(param.name);
    merged.set(param.name, known ? { ...known, shape: mergeShapes(known.shape, param.shape) } : param);
  }
  return [...merged.values()];
}

function mergeShapes(a: Shape, b: Shape): Shape {
  if (a === b) return a;
  if (a.kind === "option") return { kind: "option", of: mergeShapes(a.of, b.kind === "option" ? b.of : b) };
  if (b.kind === "option") return mergeShapes(b, a);
  if (a.kind === "list" && b.kind === "list") return { kind: "list", of: mergeShapes(a.of, b.of) };
  if (a.kind === "struct" && b.kind === "struct") return { kind: "struct", fields: mergeParams([a.fields, b.fields]) };
  if (a.kind === "string" && b.kind === "string" && a.holds !== b.holds) {
    const listed = typeof a.holds === "object" && typeof b.holds === "object";
    return listed ? oneOf(...new Set([...a.holds, ...b.holds])) : STRING;
  }
  if (a.kind === "address" && b.kind === "address") return a.unmuxed ? b : a;
  if (a.kind === b.kind) return a;
  return [a, b].every(({ kind }) => kind === "string" || kind === "address") ? STRING : ANY;
}

const oneOf = (...holds: string[]): Shape => ({ kind: "string", holds });
const ADDRESS: Shape = { kind: "address" };
const ACCOUNT: Shape = { kind: "address", unmuxed: true };
const INTEGER: Shape = { kind: "integer" };

const snakeCase = (name: string) => name.replace(/\B[A-Z]/g, "_$&").toLowerCase();

const TX_ERROR = structShape({
  type: oneOf(...HOST_ERROR_TYPES, ...operationTypes.map(({ name }) => snakeCase(name)), "operation", "transaction"),
  code: INTEGER,
  name: { kind: "option", of: STRING },
  contract: { kind: "option", of: ACCOUNT },
});

interface ShapeOptions {
  readonly transactions?: boolean;
  /** Whether the occurrence can be a call. Default: as `transactions`. */
  readonly calls?: boolean;
  /** The shapes that a call's result can have. Default: any. */
  readonly results?: readonly Shape[];
}

/** The members of an occurrence whose arguments fit one of the candidates. Events have a shorter `tx`. */
export function occurrenceShapes(
  candidates: readonly (readonly Param[] | "any")[],
  { transactions = true, calls = transactions, results = [] }: ShapeOptions = {},
): Record<string, Shape> {
  const typed = candidates.filter((candidate) => candidate !== "any");
  const encoding: Shape = { kind: "option", of: oneOf("utf8", "hex") };
  const memo = structShape({ type: oneOf("none", "text", "id", "hash", "return"), value: ANY, encoding });
  const envelope = { source: ACCOUNT, feeSource: ACCOUNT, memo, error: TX_ERROR };
  const result = results.length > 0 ? results.reduce(mergeShapes) : ANY;
  const caller: Shape = { kind: "option", of: ACCOUNT };
  return {
    id: STRING,
    kind: oneOf(...KIND_NAMES),
    name: STRING,
    schema: { kind: "option", of: STRING },
    address: ADDRESS,
    args: typed.length < candidates.length ? ANY : { kind: "struct", fields: mergeParams(typed) },
    ...(calls && { result, caller, depth: INTEGER }),
    block: structShape({ number: INTEGER, timestamp: INTEGER }),
    tx: structShape({
      hash: { kind: "string", holds: "hash" },
      status: oneOf("SUCCESS", "FAILED"),
      ...(transactions && envelope),
    }),
  };
}
