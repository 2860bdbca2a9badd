import { getOrAdd } from "../../base/get-or-add.js";
import { type Frame, type TracedCall, traceCalls } from "../../chain/ledger/calls/call-trace.js";
import { functionNameAt, INVOKE_HOST_FUNCTION, invocationOf } from "../../chain/ledger/calls/calls.js";
import { contractRunOf, indirectlyReachable } from "../../chain/ledger/calls/contract-run.js";
import { errorOf } from "../../chain/ledger/calls/transaction-error.js";
import type { TransactionView } from "../../chain/ledger/views.js";
import type { AddressFormat } from "../../chain/xdr/value.js";
import { viewOf } from "../../chain/xdr/walk.js";
import { hostFunctions } from "../catalogs/classic.js";
import type { TxError } from "../kinds/record.js";
import { SelectedPlans } from "../selecting/selected-plans.js";
import { assetContractSpec, callable } from "../specs/asset-spec.js";
import type { FunctionPlan, Spec } from "../specs/spec.js";
import { errorNamer, txErrorOf } from "./error-names.js";
import { type CallReading, type EncodedCall, readCall, readHostFunction, signedCall, tracedCall } from "./read-call.js";

/** One call, with the members that its occurrence would have. It has a `result` if it returned. */
export interface CallNode extends CallReading {
  /** `ROLLED_BACK` returned, and was undone by a failure above it. `UNKNOWN` has no recorded end. */
  readonly status: "SUCCESS" | "FAILED" | "ROLLED_BACK" | "UNKNOWN";
  readonly error?: TxError;
  /** The calls that it made, in order. */
  readonly calls: readonly CallNode[];
}

export interface CallTree {
  /** The operation's call or host function. Absent if the transaction has neither. */
  readonly call?: CallNode;
  /** Why the transaction failed, whatever its operations. */
  readonly error?: TxError;
  /** False if there may have been more calls than the source's diagnostic events show. */
  readonly isComplete: boolean;
}

export interface CallTreeOptions {
  /** Tried on every contract, before the asset catalog. What fits none is read raw. */
  readonly specs?: readonly Spec[];
  /** By contract id. Each is tried first, and only for its own contract. */
  readonly contractSpecs?: ReadonlyMap<string, Spec>;
  readonly addressFormat?: AddressFormat;
}

/**
 * Every call of one transaction, failed and undone ones too. Pure. Throws XdrError if a value cannot be read.
 *
 * @example
 * const { call, error } = callTreeOf(ledger.transactions[0], { specs: [await loadSpec("pool.wasm")] });
 */
export function callTreeOf(transaction: TransactionView, options: CallTreeOptions = {}): CallTree {
  const { specs = [], contractSpecs = new Map<string, Spec>(), addressFormat: format = "strkey" } = options;
  const plans = everyFunction(specs, contractSpecs);
  const nameError = errorNamer(plans.supplied, contractSpecs);
  const { status, envelope } = transaction;
  const failure = errorOf(transaction);
  const withError = failure && { error: txErrorOf(failure, format, nameError) };
  const operation = envelope.operations.findLast(({ type }) => type === INVOKE_HOST_FUNCTION);
  if (!operation) return { ...withError, isComplete: true };

  const read = (call: EncodedCall, returned: Frame["returned"]) =>
    readCall(plans, call, functionNameAt(call.bytes, call.nameAt), () => returned, format);
  const invocation = invocationOf(operation);
  const trace = traceCalls(transaction);
  const nested = invocation ? trace.calls.filter(({ depth }) => depth > 0) : trace.calls;
  const byCaller = new Map<Frame | undefined, TracedCall[]>();
  for (const call of nested) getOrAdd(byCaller, recordedCaller(call, invocation ? 1 : 0), () => []).push(call);

  const callsOf = (caller: Frame | undefined): CallNode[] =>
    (byCaller.get(caller) ?? []).flatMap((call) => {
      const reading = read(tracedCall(call), call.returned);
      const error = call.hasFailed && call.error ? { error: txErrorOf(call.error, format, nameError) } : undefined;
      return reading ? { ...reading, status: statusOf(call, status === "FAILED"), ...error, calls: callsOf(call) } : [];
    });

  const returned = status === "SUCCESS" ? transaction.returnValue : undefined;
  const hosted = hostFunctions.find(({ type }) => type === viewOf(operation.bytes).getInt32(operation.bodyAt + 4));
  const own = invocation
    ? read(signedCall(operation, invocation), returned)
    : hosted && readHostFunction(hosted, operation, returned, format);
  const run = contractRunOf(envelope);
  const couldNest = nested.length > 0 || (run !== undefined && indirectlyReachable(run).length > 0);
  const hasEnded = trace.isComplete || trace.error !== undefined;
  const isWhole =
    hasEnded && nested.every((call) => (call.returned || call.hasFailed) && (!call.parent || call.parent.call));
  const call = own && { ...own, status, ...withError, calls: callsOf(undefined) };
  return { ...(call && { call }), ...withError, isComplete: isWhole || !couldNest };
}

/** The nearest caller whose own call was recorded. Undefined for the operation, whose frames are above `firstDepth`. */
function recordedCaller({ parent }: Frame, firstDepth: number): Frame | undefined {
  if (!parent || parent.depth < firstDepth) return undefined;
  return parent.call ? parent : recordedCaller(parent, firstDepth);
}

/** A transaction can fail after the host has finished, as over a fee, and then its events do not show it. */
function statusOf({ returned, isUndone, hasFailed }: Frame, hasTransactionFailed: boolean): CallNode["status"] {
  if (returned) return isUndone || hasTransactionFailed ? "ROLLED_BACK" : "SUCCESS";
  return hasFailed ? "FAILED" : "UNKNOWN";
}

function everyFunction(specs: readonly Spec[], contractSpecs: ReadonlyMap<string, Spec>): SelectedPlans<FunctionPlan> {
  const supplied = specs.flatMap((spec) => ("catalog" in spec ? [] : spec.functions));
  const ofAssets = assetContractSpec.functions;
  const general = [...supplied, ...ofAssets];
  const imported = new Map(Array.from(contractSpecs, ([id, spec]) => [id, callable(spec)?.functions ?? []]));
  const all = general.concat(...imported.values());
  return new SelectedPlans({ general, imported, all, supplied: new Set(supplied), ofAssets }, () => true, "any");
}
