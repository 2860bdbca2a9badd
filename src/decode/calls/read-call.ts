import { argumentReadings, type Readings } from "../../chain/ledger/calls/call-arguments.js";
import type { TracedCall } from "../../chain/ledger/calls/call-trace.js";
import { functionNameAt, type Invocation } from "../../chain/ledger/calls/calls.js";
import { baseAccountAt } from "../../chain/ledger/envelope.js";
import type { OperationView, XdrPlace } from "../../chain/ledger/views.js";
import { addressAt, baseAddress } from "../../chain/xdr/address.js";
import { XdrReader } from "../../chain/xdr/reader.js";
import { readScVal } from "../../chain/xdr/scval.js";
import type { AddressFormat, Args } from "../../chain/xdr/value.js";
import type { HostFunctionPlan } from "../catalogs/classic.js";
import { rawCallArgs } from "../catalogs/raw.js";
import type { OccurrenceOf } from "../kinds/record.js";
import type { SelectedPlans } from "../selecting/selected-plans.js";
import type { FunctionPlan } from "../specs/spec.js";

/** A contract call that is still XDR, from an envelope or from a diagnostic event. */
export interface EncodedCall {
  readonly bytes: Buffer;
  /** A length, then the function's name. */
  readonly nameAt: number;
  readonly readings: Readings;
  address(format: AddressFormat): string;
}

export type CallReading = Pick<OccurrenceOf, "name" | "schema" | "address" | "args" | "result">;

export function signedCall({ bytes }: OperationView, { addressAt: at, nameAt, argsAt }: Invocation): EncodedCall {
  return { bytes, nameAt, readings: [argsAt], address: (format) => new XdrReader(bytes, at, format).address() };
}

/** Throws XdrError if the arguments cannot be walked. */
export function tracedCall(traced: TracedCall): EncodedCall {
  const { bytes, contractAt, call } = traced;
  const { readings } = argumentReadings(traced);
  return {
    bytes,
    nameAt: call.nameAt,
    readings,
    address: (format) => addressAt("contract", bytes, contractAt, format),
  };
}

/** The arguments by the plan's names, if some reading of them fits it. */
export function argumentsBy(plan: FunctionPlan, call: EncodedCall, format: AddressFormat): Args | undefined {
  const [likely, other] = call.readings;
  return plan.decode(call.bytes, likely, format) ?? (other && plan.decode(call.bytes, other, format));
}

/**
 * Reads a call by the first plan that fits, or else raw if that is wanted. `known` is the function's name, if some
 * selection mentions it. `returned` is asked for only once the call is known to be wanted.
 */
export function readCall(
  calls: SelectedPlans<FunctionPlan>,
  call: EncodedCall,
  known: string | undefined,
  returned: () => XdrPlace | undefined,
  format: AddressFormat,
): CallReading | undefined {
  const callee = call.address("strkey");
  const address = format === "hex" ? call.address(format) : callee;
  for (const plan of calls.plansFor(baseAddress(callee), known)) {
    const args = plan.name === known ? argumentsBy(plan, call, format) : undefined;
    if (args) return withResult({ name: plan.name, schema: plan.name, address, args }, returned(), format, plan);
  }
  if (!calls.acceptsRaw(known)) return undefined;
  const name = known ?? functionNameAt(call.bytes, call.nameAt);
  const args = rawCallArgs(call.bytes, call.readings[0], format);
  return withResult({ name, schema: null, address, args }, returned(), format);
}

export function readHostFunction(
  plan: HostFunctionPlan,
  { bytes, bodyAt, sourceAt }: OperationView,
  returned: XdrPlace | undefined,
  format: AddressFormat,
): CallReading {
  const args = plan.read(new XdrReader(bytes, bodyAt + 8, format));
  const address = baseAccountAt(bytes, sourceAt, format);
  return withResult({ name: plan.name, schema: plan.name, address, args }, returned, format);
}

function withResult(reading: CallReading, returned: XdrPlace | undefined, format: AddressFormat, plan?: FunctionPlan) {
  if (!returned) return reading;
  const { bytes, at } = returned;
  const { name, schema, address, args } = reading;
  const result = plan ? plan.decodeResult(bytes, at, format) : readScVal(bytes, at, format);
  return { name, schema, address, args, result };
}
