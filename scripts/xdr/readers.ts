import {
  type Composite,
  type EnumSchema,
  isRecursive,
  lengthLimit,
  memberName,
  pascalCase,
  resolve,
  type Schema,
  snakeCase,
  type UnionCase,
  type UnionSchema,
} from "./schema.js";

/** How one XDR value is read: the expression, its TypeScript type, and its shape for checking a `where`. */
interface Reading {
  code: string;
  type: string;
  shape: object;
  label: string;
}

const leaf = (code: string, type: string, kind: string, label: string): Reading => ({
  code,
  type,
  shape: { kind },
  label,
});

/** Types with a form of their own, in place of their fields. */
const spelled: Record<string, Reading | undefined> = {
  PublicKey: leaf("r.account()", "string", "address", "Address"),
  MuxedAccount: leaf("r.account()", "string", "address", "Address"),
  ScAddress: leaf("r.address()", "string", "address", "Address"),
  ClaimableBalanceId: leaf("r.balanceId()", "string", "address", "Address"),
  SignerKey: leaf("r.signerKey()", "string", "string", "SignerKey"),
  Asset: { code: "r.asset()", type: "string", shape: { kind: "string", holds: "asset" }, label: "Asset" },
  AssetCode: leaf("r.assetCode()", "string", "string", "AssetCode"),
  ScVal: leaf("takeScVal(r)", "Value", "any", "Val"),
};

/** Writes readers on demand, for the types that are asked for and those under them. */
export class Readers {
  private readonly declarations = new Map<string, string>();
  private readonly shapes = new Map<string, object>();

  /** `strings` names the method of XdrReader that reads them. */
  constructor(private readonly options: { strings: "text" | "escapedText" } = { strings: "text" }) {}

  get code(): string[] {
    return [...this.declarations.values()];
  }

  reading(unresolved: Schema, field?: string): Reading {
    const schema = resolve(unresolved);
    switch (schema.kind) {
      case "bool":
        return leaf("r.bool()", "boolean", "bool", "bool");
      case "int32":
      case "uint32":
      case "int64":
      case "uint64": {
        const type = schema.kind.endsWith("32") ? "number" : "bigint";
        return leaf(`r.${schema.kind}()`, type, "integer", schema.kind.replace(/i?nt/, "").replace(/^\d/, "i$&"));
      }
      case "opaque":
        if (field === "liquidityPoolId") return leaf("r.poolId()", "string", "address", "Address");
        return leaf(`r.hex(${schema.length})`, "string", "string", `BytesN<${schema.length}>`);
      case "varOpaque":
        return leaf(`r.hex(r.length(${lengthLimit(schema)}))`, "string", "string", "Bytes");
      case "string":
        return leaf(`r.${this.options.strings}(r.length(${lengthLimit(schema)}))`, "string", "string", "String");
      case "option": {
        const { code, type, shape, label } = this.reading(schema.element);
        const option = { kind: "option", of: shape };
        return {
          code: `(r.bool() ? ${code} : null)`,
          type: `${type} | null`,
          shape: option,
          label: `Option<${label}>`,
        };
      }
      case "array": {
        const { code, type, shape, label } = this.reading(schema.element);
        const list = `r.list(${lengthLimit(schema)}, (r) => ${code})`;
        return { code: list, type: `(${type})[]`, shape: { kind: "list", of: shape }, label: `Vec<${label}>` };
      }
      case "enum":
      case "struct":
      case "union":
        return spelled[schema.name] ?? this.named(schema);
      default:
        throw new Error(`Cannot read a ${schema.kind}`);
    }
  }

  private named(schema: Composite | EnumSchema): Reading {
    const { name } = schema;
    if (!this.declarations.has(name)) {
      this.declarations.set(name, "");
      const { code, type, shape } = this.define(schema);
      const recursive = schema.kind !== "enum" && isRecursive(schema);
      const body = recursive ? `r.enter();\n  try {\n  ${code}\n  } finally {\n  r.leave();\n  }` : code;
      const reader = `export function read${name}(r: XdrReader): ${name} {\n  ${body}\n}\n`;
      this.declarations.set(name, `export type ${name} = ${type};\n${reader}`);
      this.shapes.set(name, shape);
    }
    return { code: `read${name}(r)`, type: name, shape: this.shapes.get(name) ?? { kind: "any" }, label: name };
  }

  private define(schema: Composite | EnumSchema): Omit<Reading, "label"> {
    if (schema.kind === "struct") {
      const { code, type, shape } = this.record(schema.entries);
      return { code: `return ${code};`, type, shape };
    }
    const arms =
      schema.kind === "enum"
        ? [...schema.nameByValue].map(([value, name]) => [value, word(memberName(schema, name))] as const)
        : schema.cases.map((entry) => [entry.discriminant, this.arm(schema, entry)] as const);
    const shape = schema.kind === "enum" || arms.length === 1 ? arms[0]?.[1].shape : undefined;
    return { ...choose(schema.name, arms), shape: shape ?? { kind: "any" } };
  }

  private arm(union: UnionSchema, { name, arm }: UnionCase): Reading {
    const key = memberName(union.switchOn, name);
    if (union.name.endsWith("Asset") && key !== "pool_share") return leaf("r.rewind().asset()", "string", "any", key);
    if (!arm.schema) return word(key);
    const value = this.reading(arm.schema, arm.name);
    if (union.cases.length === 1) return value;
    return leaf(`{ ${key}: ${value.code} }`, `{ ${key}: ${value.type} }`, "any", key);
  }

  /** Fields in snake_case. An extension point holds nothing, so it is stepped over and left out. */
  private record(entries: readonly (readonly [string, Schema])[]) {
    const isEmpty = ([, field]: readonly [string, Schema]) => {
      const schema = resolve(field);
      return schema.kind === "union" && schema.name === "ExtensionPoint";
    };
    const fields = entries
      .filter((entry) => !isEmpty(entry))
      .map(([name, field]) => ({ name: snakeCase(name), ...this.reading(field, name) }));
    if (entries.slice(1).some(isEmpty)) throw new Error("Only a leading extension point can be left out");
    return literal(fields, entries.some(isEmpty) ? "r.expect(0, 'ExtensionPoint'), " : "");
  }

  /** An operation's body as one flat record. Where the body is a union, the arms that are not taken are null. */
  private operationArgs({ arm }: UnionCase) {
    const body = arm.schema && resolve(arm.schema);
    if (!body) return literal([]);
    if (body.kind === "struct") return this.record(body.entries);
    if (body.kind !== "union" || spelled[body.name]) return this.record([[arm.name ?? "value", body]]);
    const fields = body.cases.flatMap((entry) => {
      if (!entry.arm.schema || !entry.arm.name) return [];
      const { code } = this.reading(entry.arm.schema);
      const optional = this.reading({ kind: "option", element: entry.arm.schema });
      return { ...optional, name: snakeCase(entry.arm.name), code: `tag === ${entry.discriminant} ? ${code} : null` };
    });
    return literal(
      fields,
      `tag = r.oneOf([${body.cases.map((entry) => entry.discriminant).join()}], "${body.name}"), `,
    );
  }

  params(struct: Schema) {
    if (struct.kind !== "struct") throw new Error(`A ${struct.kind} has no fields`);
    return this.record(struct.entries).shape.fields;
  }

  /** Declares `readOperationBody`, and gives each operation's type number, name and parameters. */
  operations(union: UnionSchema) {
    const all = union.cases.map((entry) => ({
      ...entry,
      name: pascalCase(entry.name),
      args: this.operationArgs(entry),
    }));
    const arms = all.map(({ discriminant, name, args }) => {
      const reading = {
        code: `{ name: "${name}", args: ${args.code} }`,
        type: `{ name: "${name}"; args: ${args.type} }`,
      };
      return [discriminant, reading] as const;
    });
    const { code, type } = choose(union.name, arms);
    const reader = `export function readOperationBody(r: XdrReader): OperationBody {\n  let tag: number;\n  ${code}\n}\n`;
    this.declarations.set(union.name, `export type OperationBody = ${type};\n${reader}`);
    return all.map(({ discriminant, name, args }) => ({ type: discriminant, name, params: args.shape.fields }));
  }
}

function word(text: string): Reading {
  return leaf(`"${text}"`, `"${text}"`, "string", text);
}

function literal(fields: (Reading & { name: string })[], before = "") {
  return {
    code: `(${before}{ ${fields.map(({ name, code }) => `${name}: ${code}`).join(", ")} })`,
    type: `{ ${fields.map(({ name, type }) => `${name}: ${type}`).join("; ")} }`,
    shape: { kind: "struct", fields: fields.map(({ name, shape, label }) => ({ name, shape, type: label })) },
  };
}

function choose(name: string, arms: (readonly [number, { code: string; type: string }])[]) {
  const cases = arms.map(([value, { code }]) => `  case ${value}: return ${code};`);
  return {
    code: ["switch (r.int32()) {", ...cases, "}", `throw r.unknown("${name}");`].join("\n  "),
    type: [...new Set(arms.map(([, { type }]) => type))].join(" | "),
  };
}
