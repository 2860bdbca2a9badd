import type { Frame, TracedError } from "../../chain/ledger/calls/call-trace.js";
import { functionNameAt } from "../../chain/ledger/calls/calls.js";
import { addressAt } from "../../chain/xdr/address.js";
import type { AddressFormat } from "../../chain/xdr/value.js";
import { XdrError } from "../../chain/xdr/walk.js";
import type { TxError } from "../kinds/record.js";
import { assetContractSpec, callable } from "../specs/asset-spec.js";
import type { FunctionPlan, Spec } from "../specs/spec.js";
import { argumentsBy, tracedCall } from "./read-call.js";

/** Gives the name of a contract's own error, if the spec of the contract that raised it is known. */
export type ErrorNamer = (error: TracedError) => string | undefined;

export function txErrorOf(error: TracedError, format: AddressFormat, nameError?: ErrorNamer): TxError {
  const { type, code, raisedIn } = error;
  const name = type === "contract" ? (nameError?.(error) ?? null) : error.name;
  return { type, code, name, contract: raisedIn ? contractOf(raisedIn, format) : null };
}

export function contractOf({ bytes, contractAt }: Frame, format?: AddressFormat): string {
  return addressAt("contract", bytes, contractAt, format);
}

/**
 * Every contract numbers its errors in its own way, so no name is better than another contract's. The asset catalog
 * types the `transfer` of any token, but its errors are used only where the host shows that an asset raised one.
 */
export function errorNamer(supplied: Iterable<FunctionPlan>, imported: ReadonlyMap<string, Spec>): ErrorNamer {
  const plans = [...supplied];
  return ({ code, raisedIn, isBuiltIn }) => {
    if (!raisedIn) return undefined;
    if (isBuiltIn) return assetContractSpec.errors.get(code);
    const own = imported.get(contractOf(raisedIn));
    if (own) return callable(own)?.errors.get(code);
    // A supplied spec names no contract. If it fits a caller it is that one's, and a pool's `transfer` is not a token's.
    const ofCallers = new Set<FunctionPlan["errors"]>();
    for (let above = raisedIn.parent; above; above = above.parent) {
      for (const { errors } of fitting(plans, above)) ofCallers.add(errors);
    }
    return fitting(plans, raisedIn)
      .find(({ errors }) => !ofCallers.has(errors))
      ?.errors.get(code);
  };
}

function fitting(plans: readonly FunctionPlan[], frame: Frame): FunctionPlan[] {
  const { bytes, call } = frame;
  if (!call) return [];
  const name = functionNameAt(bytes, call.nameAt);
  try {
    return plans.filter((plan) => plan.name === name && argumentsBy(plan, tracedCall({ ...frame, call }), "strkey"));
  } catch (error) {
    if (error instanceof XdrError) return [];
    throw error;
  }
}
