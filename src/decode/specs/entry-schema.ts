// A contract's spec entries in XDR-JSON: the form in which specs are compiled, stored and published.
import { z } from "zod";
import { SCALAR_TYPES, type TypeDef } from "./values/type-text.js";

const MAX_ENTRIES = 5000;

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** A union that picks its member by looking at the value, so that an error is about the member that was meant. */
export function pick<S extends z.ZodType>(choose: (value: unknown) => S | string): z.ZodType<z.output<S>> {
  return z.unknown().transform((value, context) => {
    const schema = choose(value);
    const result = typeof schema === "string" ? undefined : schema.safeParse(value);
    if (result?.success) return result.data;
    if (typeof schema === "string") context.addIssue({ code: "custom", message: schema });
    for (const issue of result?.error.issues ?? []) context.addIssue({ ...issue });
    return z.NEVER;
  });
}

type OneOf<Members> = { [Key in keyof Members]: Record<Key, z.output<Members[Key]>> }[keyof Members];

/** An XDR union: an object with one key. */
export function arms<Members extends Record<string, z.ZodType>>(members: Members, expected: string) {
  const schemas = new Map(Object.entries(members).map(([key, member]) => [key, z.strictObject({ [key]: member })]));
  return (value: unknown) => {
    const keys = isObject(value) ? Object.keys(value) : [];
    const found = keys.map((key) => schemas.get(key)).find(Boolean) as z.ZodType<OneOf<Members>> | undefined;
    return found ?? `Expected ${expected}${keys.length > 0 ? `, not ${keys.slice(0, 3).join(", ")}` : ""}`;
  };
}

// Stellar's Rust tools write `type_` for `type`.
function typed<Shape extends z.ZodRawShape>(shape: Shape) {
  return z.preprocess((value) => {
    if (!isObject(value) || !("type_" in value)) return value;
    const { type_: type, ...rest } = value;
    return { type, ...rest };
  }, z.object(shape));
}

// YAML is read with its integers as bigint.
const u32 = z.preprocess((value) => (typeof value === "bigint" ? Number(value) : value), z.uint32());
const symbol = z.string().regex(/^\w{1,32}$/, "A name has 1 to 32 letters, digits and underscores");
const named = { name: z.string(), doc: z.string().optional() };
const declared = { ...named, lib: z.string().optional() };

const type: z.ZodType<TypeDef> = pick((value) => (typeof value === "string" ? z.enum(SCALAR_TYPES) : compound(value)));
const compound = arms(
  {
    option: z.object({ value_type: type }),
    result: z.object({ ok_type: type, error_type: type }),
    vec: z.object({ element_type: type }),
    map: z.object({ key_type: type, value_type: type }),
    tuple: z.object({ value_types: z.array(type) }),
    bytes_n: z.object({ n: u32 }),
    udt: z.object({ name: z.string() }),
  },
  "a type, such as i128, or one of option, result, vec, map, tuple, bytes_n and udt",
);

const fields = z.array(typed({ ...named, type }));
const numbered = z.object({ ...declared, cases: z.array(z.object({ ...named, value: u32 })) });
const caseArms = { void_v0: z.object(named), tuple_v0: typed({ ...named, type: z.array(type) }) };
const unionCase = pick(arms(caseArms, "void_v0 or tuple_v0"));
const event = z.object({
  ...declared,
  prefix_topics: z.array(z.string()),
  params: z.array(typed({ ...named, type, location: z.enum(["topic_list", "data"]) })),
  data_format: z.enum(["single_value", "vec", "map"]),
});
export const entryArms = {
  function_v0: z.object({ ...named, name: symbol, inputs: fields, outputs: z.array(type).max(1) }),
  event_v0: event,
  udt_struct_v0: z.object({ ...declared, fields }),
  udt_union_v0: z.object({ ...declared, cases: z.array(unionCase) }),
  udt_enum_v0: numbered,
  udt_error_enum_v0: numbered,
};
export const entries = z
  .array(pick(arms(entryArms, "a spec entry, such as function_v0")))
  .min(1, "It declares nothing")
  .max(MAX_ENTRIES);

export type SpecEntry = z.output<typeof entries>[number];
export type TypeEntry = Exclude<SpecEntry, { function_v0: unknown } | { event_v0: unknown }>;
export type FunctionEntry = z.output<typeof entryArms.function_v0>;
export type EventEntry = z.output<typeof event>;
export type EnumEntry = z.output<typeof numbered>;
export type UnionCase = z.output<typeof unionCase>;
export type Field = z.output<typeof fields>[number];
