import { ScType, scValsAt } from "../../xdr/scval.js";
import { skipScVal } from "../../xdr/skip.generated.js";
import { present, UnknownXdrError, viewOf, walk } from "../../xdr/walk.js";
import type { ContractCall, OperationView } from "../views.js";
import type { TracedCall } from "./call-trace.js";
import { invocationOf } from "./calls.js";

export type CallArguments = Pick<ContractCall, "args" | "otherArgs">;

/** Lists of where each argument's ScVal starts, the likelier first. */
export type Readings = readonly [likely: readonly number[], other?: readonly number[]];

/** Those of the call that an operation makes itself. Undefined if one is of a later protocol. */
export function operationArguments(operation: OperationView): CallArguments | undefined {
  const call = unlessNewer(() => invocationOf(operation));
  return call && { args: inBase64(operation.bytes, call.argsAt, call.end) };
}

/**
 * The ways to read the arguments of a `fn_call` event, each as where they start, and where the last ends. Throws XdrError.
 *
 * The host records no arguments as void, one as itself, and several as a vec. So `f()` and `f(void)` leave the same
 * event, as do `f(a, b)` and `f([a, b])`, and nothing else in a ledger tells them apart. Both readings are returned.
 * A function takes a fixed number of arguments, so only one of them can be a call that it accepts.
 */
export function argumentReadings({ bytes, call: { dataAt } }: TracedCall): { readings: Readings; end: number } {
  const end = walk(bytes, dataAt, skipScVal);
  const view = viewOf(bytes);
  const type = view.getInt32(dataAt);
  if (type === ScType.void) return { readings: [[], [dataAt]], end };
  const holdsSeveral = type === ScType.vec && present(view, dataAt + 4) && view.getInt32(dataAt + 8) > 1;
  return { readings: holdsSeveral ? [scValsAt(bytes, dataAt + 8).starts, [dataAt]] : [[dataAt]], end };
}

/** Those of a call that is known from its `fn_call` event. Undefined if one is of a later protocol. */
export function tracedArguments(call: TracedCall): CallArguments | undefined {
  const found = unlessNewer(() => argumentReadings(call));
  if (!found) return undefined;
  const [likely, other] = found.readings;
  const args = inBase64(call.bytes, likely, found.end);
  return other ? { args, otherArgs: inBase64(call.bytes, other, found.end) } : { args };
}

function inBase64(bytes: Buffer, starts: readonly number[], end: number): string[] {
  return starts.map((at, index) => bytes.toString("base64", at, starts[index + 1] ?? end));
}

/** No window has an argument of a later protocol, since none can be encoded. */
function unlessNewer<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof UnknownXdrError) return undefined;
    throw error;
  }
}
