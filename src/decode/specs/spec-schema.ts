import { z } from "zod";
import { SCALAR_TYPES, type SpecEntry, type TypeDef } from "./entries.js";
import { shortFields, withListedTopics } from "./short-events.js";
import type { SpecInput } from "./spec-input.js";
import { parseType } from "./values/type-text.js";

const MAX_ENTRIES = 5000;
const MAX_DEPTH = 64;
const MAX_WASM_BASE64 = 4 * 1024 * 1024;

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** A union that picks its member by looking at the value, so that an error is about the member that was meant. */
function pick<T>(choose: (value: unknown) => z.ZodType | string): z.ZodType<T> {
  return z.unknown().transform((value, context) => {
    const schema = choose(value);
    const result = typeof schema === "string" ? undefined : schema.safeParse(value);
    if (result?.success) return result.data as T;
    if (typeof schema === "string") context.addIssue({ code: "custom", message: schema });
    for (const issue of result?.error.issues ?? []) context.addIssue({ ...issue });
    return z.NEVER;
  });
}

/** An XDR union: an object with one key. */
function arms(members: Record<string, z.ZodType>, expected: string) {
  const schemas = new Map(Object.entries(members).map(([key, member]) => [key, z.strictObject({ [key]: member })]));
  return (value: unknown) => {
    const keys = isObject(value) ? Object.keys(value) : [];
    const found = keys.map((key) => schemas.get(key)).find(Boolean);
    return found ?? `Expected ${expected}${keys.length > 0 ? `, not ${keys.slice(0, 3).join(", ")}` : ""}`;
  };
}

// Stellar's Rust tools write `type_` for `type`.
function typed(shape: z.ZodRawShape): z.ZodType {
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
const unionCase = arms(
  { void_v0: z.object(named), tuple_v0: typed({ ...named, type: z.array(type) }) },
  "void_v0 or tuple_v0",
);
const event = z.object({
  ...declared,
  prefix_topics: z.array(z.string()),
  params: z.array(typed({ ...named, type, location: z.enum(["topic_list", "data"]) })),
  data_format: z.enum(["single_value", "vec", "map"]),
});
const entryArms = {
  function_v0: z.object({ ...named, name: symbol, inputs: fields, outputs: z.array(type).max(1) }),
  event_v0: event,
  udt_struct_v0: z.object({ ...declared, fields }),
  udt_union_v0: z.object({ ...declared, cases: z.array(pick(unionCase)) }),
  udt_enum_v0: numbered,
  udt_error_enum_v0: numbered,
};
const entries = z
  .array(pick<SpecEntry>(arms(entryArms, "a spec entry, such as function_v0")))
  .min(1, "It declares nothing")
  .max(MAX_ENTRIES);

const shortType = z.string().refine((text) => parseType(text) !== undefined, {
  error: ({ input }) => `${JSON.stringify(input)} is not a type. Write it like address, i128, Option<u32> or Vec<Val>`,
});
const shortMap = z.record(z.string().regex(/^[a-zA-Z_]\w*$/), shortType);
const shortList = (value: unknown) => (Array.isArray(value) ? z.array(shortMap) : shortMap);
const shortEvent = z
  .strictObject({
    prefix: z.array(z.string()).min(1).optional(),
    topics: pick<Record<string, string>>(shortList).optional(),
    data: pick<string>((value) => (typeof value === "string" ? shortType : shortList(value))).optional(),
  })
  .superRefine(({ topics, data = "val" }, context) => {
    const names = [...shortFields(topics), ...shortFields(data)].map(({ name }) => name);
    const repeated = names.find((name, index) => names.indexOf(name) < index);
    if (repeated) context.addIssue({ code: "custom", message: `The name ${repeated} is used twice` });
  });

const form = arms(
  {
    catalog: z
      .string()
      .toLowerCase()
      .pipe(z.enum(["classic", "stellar-asset", "raw"])),
    events: z
      .record(z.string(), shortEvent)
      .refine((events) => Object.keys(events).length > 0, "List at least one event"),
    wasm: z
      .string()
      .overwrite((text) => text.replace(/\s/g, ""))
      .max(MAX_WASM_BASE64)
      .pipe(z.base64()),
    ...entryArms,
  },
  "catalog, events, wasm, or spec entries in XDR-JSON",
);

function tooDeep(value: unknown, depth = 0): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth >= MAX_DEPTH || Object.values(value).some((member) => tooDeep(member, depth + 1));
}

/** Every JSON form of a spec. What it gives is plain JSON again. */
export const specInputSchema: z.ZodType<SpecInput> = pick((value) => {
  if (tooDeep(value)) return `A spec may be nested ${MAX_DEPTH} levels deep`;
  return Array.isArray(value) ? entries : form(value);
});

/** For a spec that is stored and handed out again. A worker's is hashed as it was written, so it is not for that. */
export const orderedSpecSchema: z.ZodType<SpecInput> = specInputSchema.transform(withListedTopics);
