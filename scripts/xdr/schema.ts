/** The run-time schemas of the Stellar SDK, as far as the generators read them. */
export type Schema =
  | { kind: "void" | "bool" | "int32" | "uint32" | "int64" | "uint64" }
  | { kind: "opaque"; length: number }
  | { kind: "varOpaque" | "string"; maxLength: number }
  | { kind: "option"; element: Schema }
  | { kind: "array"; element: Schema; maxLength: number }
  | { kind: "fixedArray"; element: Schema; length: number }
  | { kind: "lazy"; getSchema(): Schema }
  | EnumSchema
  | Composite;

export type Resolved = Exclude<Schema, { kind: "lazy" }>;
export type Composite = StructSchema | UnionSchema;

export interface EnumSchema {
  kind: "enum";
  name: string;
  nameByValue: Map<number, string>;
  memberPrefix?: string;
}

export interface StructSchema {
  kind: "struct";
  name: string;
  entries: [string, Schema][];
}

export interface UnionSchema {
  kind: "union";
  name: string;
  switchOn: Schema;
  cases: UnionCase[];
  defaultArm?: unknown;
}

export interface UnionCase {
  name: string;
  discriminant: number;
  arm: { name?: string; schema?: Schema };
}

export function resolve(schema: Schema): Resolved {
  if (schema.kind === "lazy") return resolve(schema.getSchema());
  if (schema.kind === "union" && schema.defaultArm) throw new Error(`${schema.name} has a default arm`);
  return schema;
}

export function isComposite(schema: Resolved): schema is Composite {
  return schema.kind === "struct" || schema.kind === "union";
}

function children(schema: Resolved): Schema[] {
  if (schema.kind === "struct") return schema.entries.map(([, field]) => field);
  if (schema.kind === "union") return schema.cases.flatMap(({ arm }) => arm.schema ?? []);
  return "element" in schema ? [schema.element] : [];
}

/** The structs and unions below `root`, by name, without going into those in `opaque`. */
export function below(root: Schema, opaque: readonly string[] = []): Map<string, Composite> {
  const found = new Map<string, Composite>();
  const visit = (parent: Resolved) => {
    for (const child of children(parent).map(resolve)) {
      if (isComposite(child)) {
        if (found.has(child.name) || opaque.includes(child.name)) continue;
        found.set(child.name, child);
      }
      visit(child);
    }
  };
  visit(resolve(root));
  return found;
}

export function isRecursive(schema: Composite): boolean {
  return below(schema).has(schema.name);
}

/** The size of a type that has no length, flag or discriminant to check. */
export function fixedSize(unresolved: Schema): number | undefined {
  const schema = resolve(unresolved);
  switch (schema.kind) {
    case "void":
      return 0;
    case "bool":
    case "enum":
    case "int32":
    case "uint32":
      return 4;
    case "int64":
    case "uint64":
      return 8;
    case "opaque":
      return (schema.length + 3) & ~3;
    case "fixedArray": {
      const size = fixedSize(schema.element);
      return size === undefined ? undefined : size * schema.length;
    }
    case "struct": {
      const sizes = schema.entries.map(([, field]) => fixedSize(field));
      return sizes.every((size) => size !== undefined) ? sizes.reduce((sum, size) => sum + size, 0) : undefined;
    }
    default:
      return undefined;
  }
}

/** Lengths are read as signed words, so that they stay small integers; none of 2 GiB can fit in a ledger. */
export function lengthLimit(schema: { maxLength: number }): number {
  return Math.min(schema.maxLength, 0x7fff_fff0);
}

export function snakeCase(name: string): string {
  return name.replace(/(?<=[a-z0-9])[A-Z]/g, "_$&").toLowerCase();
}

export function pascalCase(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1);
}

/** An enum member as XDR-JSON spells it: in snake_case, without the prefix that all members share. */
export function memberName(owner: Schema, name: string): string {
  const schema = resolve(owner);
  return snakeCase(name.slice(schema.kind === "enum" ? (schema.memberPrefix?.length ?? 0) : 0));
}
