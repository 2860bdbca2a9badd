import { InputError } from "../../base/errors.js";
import type { ContractSpec } from "../../decode/specs/spec.js";

interface ScValLike {
  toXDR(format: "base64"): string;
}

/** By shape, because the caller's copy of the Stellar SDK may not be ours. */
function isScVal(value: unknown): value is ScValLike {
  return value instanceof Object && "toXDR" in value && typeof value.toXDR === "function";
}

/** Gives each argument's ScVal in base64. The spec is asked for only if some argument is not an ScVal already. */
export async function encodeArgs(
  functionName: string,
  args: unknown,
  loadSpec: () => Promise<ContractSpec | undefined>,
): Promise<string[]> {
  if (args === undefined || args === null) return [];
  if (Array.isArray(args) && args.every(isScVal)) return args.map((arg) => arg.toXDR("base64"));
  if (typeof args !== "object" || isScVal(args)) {
    throw new InputError("invalid_arguments", "Arguments are a list, or an object keyed by parameter name");
  }
  const plan = (await loadSpec())?.functions.find(({ name }) => name === functionName);
  if (plan) return plan.encode(Array.isArray(args) ? args : { ...args });
  throw new InputError("unknown_function", `The contract's spec has no function ${functionName}`, {
    hint: "Pass the arguments as a list of ScVals to call a function that the contract does not declare.",
  });
}
