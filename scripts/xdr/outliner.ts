// Writes the WebAssembly text of a walker that accepts what the skippers accept, and notes where chosen parts start.
// It gives no reasons: it traps, and the skipper is then asked what is wrong.
import { MAX_WALK_DEPTH } from "../../src/chain/xdr/walk.js";
import {
  below,
  type Composite,
  fixedSize,
  isComposite,
  isRecursive,
  resolve,
  type Schema,
  type UnionSchema,
} from "./schema.js";

/** The number to note at the start of a `Type`, of a `Struct.field`, or of each element of a `Struct.field[]`. */
export type Marks = ReadonlyMap<string, number>;

/** Memory is at most 2 GiB and one step at most this, so a position never wraps around. */
const MAX_STEP = 2 ** 30;
/** Node 20 does not inline WebAssembly calls, so a type whose code has fewer characters than this is written in place. */
const INLINE_BELOW = 2500;

const P = "(local.get $p)";
const constant = (value: number) => `(i32.const ${value})`;
const plus = (value: string, offset: number) => (offset === 0 ? value : `(i32.add ${value} ${constant(offset)})`);
const trapIf = (condition: string) => `(if ${condition} (then unreachable))`;

// XDR is big-endian, and WebAssembly little-endian with no instruction to swap.
const rawWord = (offset: number) => `(i32.load offset=${offset} ${P})`;
const swapped = (value: number) => constant(Buffer.from(Int32Array.of(value).buffer).readInt32BE());
/** Right for a word below 256. Any other gives 256 or more. */
const smallWord = (offset: number) => `(i32.rotl ${rawWord(offset)} ${constant(8)})`;
const word = (offset: number) =>
  `(i32.or (i32.and ${smallWord(offset)} ${constant(0x00ff00ff)}) (i32.and (i32.rotr ${rawWord(offset)} ${constant(8)}) ${constant(0xff00ff00)}))`;

/** What the statements of one function share. */
interface Scope {
  readonly marks: Marks;
  readonly used: Set<string>;
  readonly inlined: ReadonlySet<string>;
  /** How many lists it has, each with a counter. */
  lists: number;
}

/** A run of statements. As in the skippers, fixed-size fields fold into one constant offset from `$p`. */
class Block {
  private readonly lines: string[] = [];

  /** `depth` is what a type that holds itself is called with. */
  constructor(
    private readonly scope: Scope,
    private depth: string,
    private offset = 0,
  ) {}

  /** The statements, which leave `$p` at the end of what they walked. */
  get code(): string {
    return [...this.lines, this.offset === 0 ? "" : `(local.set $p ${plus(P, this.offset)})`].join("\n");
  }

  private nested(schema: Schema | undefined, offset: number, place?: string): string {
    const block = new Block(this.scope, this.depth, offset);
    if (schema) block.step(schema, place);
    return block.code;
  }

  private move(...statements: string[]): void {
    this.lines.push(...statements);
    this.offset = 0;
  }

  private mark(place: string): void {
    const mark = this.scope.marks.get(place);
    if (mark === undefined) return;
    this.scope.used.add(place);
    this.lines.push(
      `(i32.store (global.get $marks) ${constant(mark)})`,
      `(i32.store offset=4 (global.get $marks) ${plus(P, this.offset)})`,
      `(global.set $marks ${plus("(global.get $marks)", 8)})`,
    );
  }

  private readLength(into: string, limit: number): void {
    const value = limit < 256 ? smallWord(this.offset) : word(this.offset);
    this.lines.push(trapIf(`(i32.gt_u (local.tee ${into} ${value}) ${constant(limit)})`));
  }

  private step(unresolved: Schema, place = ""): void {
    const schema = resolve(unresolved);
    const size = fixedSize(schema);
    const next = this.offset + 4;
    this.mark(place);
    if (size !== undefined) {
      this.offset += size;
    } else if (isComposite(schema)) {
      this.composite(schema);
    } else if (schema.kind === "varOpaque" || schema.kind === "string") {
      this.readLength("$length", Math.min(schema.maxLength, MAX_STEP));
      const padded = `(i32.and ${plus("(local.get $length)", 3)} ${constant(~3)})`;
      this.move(`(local.set $p (i32.add ${plus(P, next)} ${padded}))`);
    } else if (schema.kind === "option") {
      const arms = [undefined, schema.element].map((arm, flag) => ({ values: [flag], code: this.nested(arm, next) }));
      this.move(comparisons(arms, this.offset));
    } else if (schema.kind === "array") {
      this.list(schema.element, schema.maxLength, `${place}[]`);
    } else {
      throw new Error(`Cannot walk a ${schema.kind}`);
    }
  }

  private list(element: Schema, maxLength: number, place: string): void {
    const first = plus(P, this.offset + 4);
    const each = fixedSize(element);
    const left = `$left${this.scope.lists++}`;
    this.readLength(left, Math.min(maxLength, Math.floor(MAX_STEP / (each ?? 4))));
    if (each !== undefined) {
      this.move(`(local.set $p (i32.add ${first} (i32.mul (local.get ${left}) ${constant(each)})))`);
      return;
    }
    const again = `(br_if 0 (local.tee ${left} ${plus(`(local.get ${left})`, -1)}))`;
    const loop = `(loop ${this.nested(element, 0, place)} ${again})`;
    this.move(`(local.set $p ${first})`, `(if (local.get ${left}) (then ${loop}))`);
  }

  private composite(schema: Composite): void {
    if (!this.scope.inlined.has(schema.name)) {
      this.move(
        `(local.set $p (call $${schema.name} ${plus(P, this.offset)} ${isRecursive(schema) ? this.depth : ""}))`,
      );
      return;
    }
    const { depth } = this;
    this.depth = constant(0);
    this.inside(schema);
    this.depth = depth;
  }

  inside(schema: Composite): void {
    this.mark(schema.name);
    if (schema.kind === "union") this.union(schema);
    else for (const [name, field] of schema.entries) this.step(field, `${schema.name}.${name}`);
  }

  private union({ cases }: UnionSchema): void {
    const [only] = cases;
    if (only && cases.length === 1) {
      this.lines.push(trapIf(`(i32.ne ${rawWord(this.offset)} ${swapped(only.discriminant)})`));
      this.offset += 4;
      if (only.arm.schema) this.step(only.arm.schema);
      return;
    }
    const values = new Map<string, number[]>();
    for (const { discriminant, arm } of cases) {
      const code = this.nested(arm.schema, this.offset + 4);
      values.set(code, [...(values.get(code) ?? []), discriminant]);
    }
    const arms = [...values].map(([code, each]) => ({ values: each, code }));
    this.move(cases.length <= 5 ? comparisons(arms, this.offset) : jumpTable(arms, this.offset));
  }
}

interface Arm {
  readonly values: readonly number[];
  readonly code: string;
}

function comparisons(arms: readonly Arm[], offset: number): string {
  return arms.reduceRight((otherwise, { values, code }) => {
    const tests = values.map((value) => `(i32.eq ${rawWord(offset)} ${swapped(value)})`);
    return `(if ${tests.reduce((either, test) => `(i32.or ${either} ${test})`)} (then ${code}) (else ${otherwise}))`;
  }, "unreachable");
}

/** Leaving the nth block from the inside runs the nth arm. One more block is for a value that no arm has. */
function jumpTable(arms: readonly Arm[], offset: number): string {
  const all = arms.flatMap(({ values }) => values);
  const [lowest, highest] = [Math.min(0, ...all), Math.max(...all)];
  const index = lowest === 0 && highest < 256 ? smallWord(offset) : plus(word(offset), -lowest);
  const targets = Array.from({ length: highest - lowest + 1 }, (_, at) => {
    const arm = arms.findIndex(({ values }) => values.includes(lowest + at));
    return arm < 0 ? arms.length : arm;
  });
  const jump = `(br_table ${targets.join(" ")} ${arms.length} ${index})`;
  const known = arms.reduce((inner, { code }, at) => `(block ${inner}) ${code} (br ${arms.length - at})`, jump);
  return `(block (block ${known}) unreachable)`;
}

function declare(schema: Composite, shared: Omit<Scope, "lists">): string {
  const scope = { ...shared, lists: 0 };
  const recursive = isRecursive(schema);
  const body = new Block(scope, recursive ? plus("(local.get $depth)", 1) : constant(0));
  body.inside(schema);
  const counters = Array.from({ length: scope.lists }, (_, index) => `(local $left${index} i32)`);
  return [
    `(func $${schema.name} (param $p i32) ${recursive ? "(param $depth i32)" : ""} (result i32)`,
    `(local $length i32) ${counters.join(" ")}`,
    recursive ? trapIf(`(i32.gt_u (local.get $depth) ${constant(MAX_WALK_DEPTH)})`) : "",
    `${body.code} ${P})`,
  ].join("\n");
}

const equalWords = (offset: number) => `(i32x4.eq (v128.load offset=${offset} ${P}) (local.get $words))`;

const MEMORY = '(import "host" "memory" (memory 1 32768))';

/**
 * A module whose `holds` says whether a word lies between `$p` and `$end`. It reads 64 bytes a step, and so may find one
 * just beyond the end. It stands apart because it needs SIMD, which the processors of some virtual machines lack.
 */
export const wordSearch = `(module ${MEMORY}
  (func (export "holds") (param $word i32) (param $p i32) (param $end i32) (result i32) (local $words v128)
  (local.set $words (i32x4.splat (local.get $word)))
  (loop
    (if (v128.any_true ${[0, 16, 32, 48].map(equalWords).reduce((either, test) => `(v128.or ${either} ${test})`)})
      (then (return ${constant(1)})))
    (br_if 0 (i32.lt_u (local.tee $p ${plus(P, 64)}) (local.get $end))))
  ${constant(0)}))`;

/**
 * A module whose `walk(at)` gives where the `root` at `at` ends, which may lie beyond the data. It writes a pair of
 * words for each mark, its number and its position, from the address in `marks`, and leaves `marks` after the last.
 */
export function outliner(root: Composite, marks: Marks): string {
  const shared = { marks, used: new Set<string>(), inlined: new Set<string>() };
  const functions = [];
  // A type holds more types than any of its parts does, so this order has parts first.
  const parts = [...below(root).values()].map((schema) => ({ schema, holds: below(schema).size }));
  for (const { schema } of parts.sort((a, b) => a.holds - b.holds)) {
    const code = declare(schema, shared);
    if (!isRecursive(schema) && code.length < INLINE_BELOW) shared.inlined.add(schema.name);
    functions.push(code);
  }
  functions.push(declare(root, shared));
  const unused = [...marks.keys()].find((place) => !shared.used.has(place));
  if (unused) throw new Error(`A ${root.name} has no ${unused}`);
  return `(module
    ${MEMORY}
    (global $marks (export "marks") (mut i32) ${constant(0)})
    (export "walk" (func $${root.name}))
    ${functions.join("\n")})`;
}
