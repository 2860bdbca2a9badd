import { z } from "zod";
import { InputError } from "../../base/errors.js";
import type { SpecInput } from "./spec-input.js";
import { specInputSchema } from "./spec-schema.js";

/** Validates a spec's JSON. `subject` starts the error message. */
export function parseSpecInput(value: unknown, subject = "The spec"): SpecInput {
  const { data, error } = specInputSchema.safeParse(value);
  if (data) return data;
  const problems = (error?.issues ?? [])
    .slice(0, 5)
    .map(({ path, message }) => (path.length > 0 ? `at ${z.core.toDotPath(path)}: ${message}` : message));
  throw new InputError("invalid_spec", `${subject} is not valid: ${problems.join("\n")}`);
}
