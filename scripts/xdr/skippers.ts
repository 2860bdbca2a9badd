import {
  below,
  type Composite,
  fixedSize,
  isComposite,
  isRecursive,
  lengthLimit,
  resolve,
  type Schema,
} from "./schema.js";

/** All three lay out an account alike: a zero word, then the key. A muxed account has 256, an id, then the key. */
const accountTypes = ["PublicKey", "MuxedAccount", "SignerKey"];
/** An issuer is part of an asset's name, and a host function is not reported as an operation. */
const withoutAccounts = ["AlphaNum4", "AlphaNum12", "InvokeHostFunctionOp", "LedgerKeyContractData"];

function holdsAccounts(schema: Composite): boolean {
  if (withoutAccounts.includes(schema.name)) return false;
  const inside = below(schema, withoutAccounts);
  return accountTypes.some((name) => inside.has(name));
}

/** The statements of one function. Runs of fixed-size fields fold into one constant offset. */
class Body {
  readonly lines: string[] = [];
  private offset = 0;

  constructor(
    private readonly depth: string,
    private readonly collecting: boolean,
  ) {}

  get at(): string {
    return this.offset === 0 ? "p" : `p + ${this.offset}`;
  }

  /** Statements that move `p` past one value, which starts `offset` bytes after it. */
  nested(schema: Schema | undefined, offset: number): Body {
    const body = new Body(this.depth, this.collecting);
    body.offset = offset;
    if (schema) body.step(schema);
    return body;
  }

  get block(): string {
    return `{ ${this.lines.join(" ")}${this.offset === 0 ? "" : ` p += ${this.offset};`} }`;
  }

  private move(statement: string): void {
    this.lines.push(statement);
    this.offset = 0;
  }

  step(unresolved: Schema): void {
    const schema = resolve(unresolved);
    const size = fixedSize(schema);
    const { at } = this;
    if (size !== undefined) {
      this.offset += size;
    } else if (isComposite(schema)) {
      this.composite(schema);
    } else if (schema.kind === "varOpaque" || schema.kind === "string") {
      this.move(`p = ${at} + 4 + ((length(v, ${at}, ${lengthLimit(schema)}) + 3) & ~3);`);
    } else if (schema.kind === "option") {
      const next = this.offset + 4;
      this.move(`if (present(v, ${at})) ${this.nested(schema.element, next).block} else p += ${next};`);
    } else if (schema.kind === "array") {
      const count = `length(v, ${at}, ${lengthLimit(schema)})`;
      const each = fixedSize(schema.element);
      if (each !== undefined) this.move(`p = ${at} + 4 + ${count} * ${each};`);
      else this.move(`{ let n = ${count}; for (p = ${at} + 4; n > 0; n--) ${this.nested(schema.element, 0).block} }`);
    } else {
      throw new Error(`Cannot skip a ${schema.kind}`);
    }
  }

  private composite(schema: Composite): void {
    const { at } = this;
    if (this.collecting && accountTypes.includes(schema.name)) {
      this.lines.push(`if ((v.getInt32(${at}) & 255) === 0) found.push(${at});`);
    }
    const only = schema.kind === "union" && schema.cases.length === 1 ? schema.cases[0] : undefined;
    if (this.collecting && holdsAccounts(schema)) {
      this.move(`p = accountsIn${schema.name}(v, ${at}, found);`);
    } else if (only && (!only.arm.schema || fixedSize(only.arm.schema) !== undefined)) {
      this.lines.push(`if (v.getInt32(${at}) !== ${only.discriminant}) throw unknownArm("${schema.name}", v, ${at});`);
      this.offset += 4;
      if (only.arm.schema) this.step(only.arm.schema);
    } else {
      this.move(`p = skip${schema.name}(v, ${at}${isRecursive(schema) ? this.depth : ""});`);
    }
  }
}

function statements(schema: Composite, body: Body): string[] {
  if (schema.kind === "struct") {
    for (const [, field] of schema.entries) body.step(field);
    return [...body.lines, `return ${body.at};`];
  }
  const labels = new Map<string, string>();
  for (const { discriminant, arm } of schema.cases) {
    const { lines, at } = body.nested(arm.schema, 4);
    const code = [...lines, `return ${at};`].join(" ");
    labels.set(code, `${labels.get(code) ?? ""}case ${discriminant}: `);
  }
  const cases = [...labels].map(([code, label]) => `  ${label}${code}`);
  return ["switch (v.getInt32(p)) {", ...cases, "}", `throw unknownArm("${schema.name}", v, p);`];
}

function declare(name: string, parameters: string, lines: string[]): string {
  return `export function ${name}(v: DataView, p: number${parameters}): number {\n  ${lines.join("\n  ")}\n}\n`;
}

/** A `skipT(view, at)` for every type under `root`, which returns where the value ends. */
export function skippers(root: Schema): string[] {
  return [...below(root).values()].map((schema) => {
    const recursive = isRecursive(schema);
    const lines = statements(schema, new Body(recursive ? ", depth + 1" : "", false));
    if (!recursive) return declare(`skip${schema.name}`, "", lines);
    const guard = "if (depth > MAX_WALK_DEPTH) throw tooDeep(MAX_WALK_DEPTH, p);";
    return declare(`skip${schema.name}`, ", depth = 0", [guard, ...lines]);
  });
}

/** An `accountsInT(view, at, found)` for every type under `root` that holds any: a skipper that notes their offsets. */
export function accountFinders(root: Schema): string[] {
  return [...below(root, withoutAccounts).values()]
    .filter(holdsAccounts)
    .map((schema) => declare(`accountsIn${schema.name}`, ", found: number[]", statements(schema, new Body("", true))));
}
