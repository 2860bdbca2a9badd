import { z } from "zod";
import { InputError } from "../../base/errors.js";
import { arms, entries, entryArms, pick } from "./entry-schema.js";
import { protocolNamed } from "./protocols/protocol-spec.js";
import { shortFields, withListedTopics } from "./short-events.js";
import type { SpecInput } from "./spec-input.js";
import { parseType } from "./values/type-text.js";

const MAX_DEPTH = 64;
const MAX_WASM_BASE64 = 4 * 1024 * 1024;

const shortType = z.string().refine((text) => parseType(text) !== undefined, {
  error: ({ input }) => `${JSON.stringify(input)} is not a type. Write it like address, i128, Option<u32> or Vec<Val>`,
});
const shortMap = z.record(z.string().regex(/^[a-zA-Z_]\w*$/), shortType);
const shortList = (value: unknown) => (Array.isArray(value) ? z.array(shortMap) : shortMap);
const shortEvent = z
  .strictObject({
    prefix: z.array(z.string()).min(1).optional(),
    topics: pick(shortList).optional(),
    data: pick((value) => (typeof value === "string" ? shortType : shortList(value))).optional(),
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

/** A ready spec may change with a release, and a worker's terms must mean the same to every verifier. */
function refusalOfReady(name: string): string {
  const cause = `${name} is a ready spec, which only a monitor or a scan can name: it may change with a release`;
  return `${cause}. Write out the events that you need, as \`sidereal spec ${name}\` lists them`;
}

/** Every JSON form of a spec. What it gives is plain JSON again. */
export const specInputSchema: z.ZodType<SpecInput> = pick<z.ZodType<SpecInput>>((value) => {
  if (tooDeep(value)) return `A spec may be nested ${MAX_DEPTH} levels deep`;
  const ready = protocolNamed(value);
  if (ready) return refusalOfReady(ready.protocol);
  return Array.isArray(value) ? entries : form(value);
});

/** For a spec that is stored and handed out again. A worker's is hashed as it was written, so it is not for that. */
export const orderedSpecSchema: z.ZodType<SpecInput> = specInputSchema.transform(withListedTopics);

/** Validates a spec's JSON. `subject` starts the error message. */
export function parseSpecInput(value: unknown, subject = "The spec"): SpecInput {
  const { data, error } = specInputSchema.safeParse(value);
  if (data) return data;
  const problems = (error?.issues ?? [])
    .slice(0, 5)
    .map(({ path, message }) => (path.length > 0 ? `at ${z.core.toDotPath(path)}: ${message}` : message));
  throw new InputError("invalid_spec", `${subject} is not valid: ${problems.join("\n")}`);
}
