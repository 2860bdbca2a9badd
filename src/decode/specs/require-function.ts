import { InputError } from "../../base/errors.js";
import { nearestNames } from "../../base/nearest.js";
import { callable } from "./asset-spec.js";
import type { FunctionPlan, Spec } from "./spec.js";

/** A function of a contract. `owner` names the contract in the error if there is none. */
export function requireFunction(spec: Spec, owner: string, name: string): FunctionPlan {
  const functions = callable(spec)?.functions ?? [];
  const plan = functions.find((candidate) => candidate.name === name);
  if (plan) return plan;
  const names = functions.map((candidate) => candidate.name).filter((other) => !other.startsWith("__"));
  const [nearest] = nearestNames(name, names);
  throw new InputError(
    "undeclared_name",
    `${owner} has no function ${name}${nearest ? `; the nearest is ${nearest}` : ""}`,
  );
}
