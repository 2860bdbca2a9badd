import { InputError, SiderealError } from "../../base/errors.js";
import type { Value } from "../../chain/xdr/value.js";
import { compileExpression } from "../../decode/expressions/expression.js";
import { callable } from "../../decode/specs/asset-spec.js";
import { requireFunction } from "../../decode/specs/require-function.js";
import { ANY, type ContractSpec, type Shape, type Spec } from "../../decode/specs/spec.js";
import type { Read } from "./condition-schema.js";
import { balanceRead, type EntryRead, type GetEntries, storedValueRead, ttlRead } from "./entry-reads.js";

export interface ViewCall {
  readonly contractId: string;
  readonly functionName: string;
  readonly encodedArgs: readonly string[];
  /** Names the contract's errors. */
  readonly spec?: ContractSpec;
}

/** The chain's present state. */
export interface StateReader {
  readonly entries: GetEntries;
  /** Gives the ScVal that the call returns, or throws. */
  call(call: ViewCall): Promise<Buffer>;
}

/** Throws if the value cannot be read or tested. */
export type CompiledRead = (reader: StateReader) => Promise<{ result: Value; holds: boolean }>;

interface Source {
  readonly shape: Shape;
  read(reader: StateReader): ReturnType<EntryRead>;
}

const INTEGER: Shape = { kind: "integer" };

function viewCall(
  { contractId, functionName, args = [] }: Extract<Read, { functionName: string }>,
  spec?: Spec,
): Source {
  if (!spec) {
    const hint = "Check the contract's id and the network, or give the monitor a spec.";
    throw new InputError("no_spec", `${contractId} is not deployed, or declares no functions`, { hint });
  }
  const plan = requireFunction(spec, contractId, functionName);
  const call = { contractId, functionName, encodedArgs: plan.encode(args), spec: callable(spec) };
  return { shape: plan.result.shape, read: async (reader) => ({ value: plan.decodeResult(await reader.call(call)) }) };
}

function sourceOf(read: Read, spec: Spec | undefined, networkPassphrase: string): Source {
  const ofEntries = (shape: Shape, entryRead: EntryRead): Source => ({
    shape,
    read: ({ entries }) => entryRead(entries),
  });
  if ("functionName" in read) return viewCall(read, spec);
  if ("ttl" in read) return ofEntries({ kind: "option", of: INTEGER }, ttlRead(read.ttl));
  if ("contractId" in read) return ofEntries(ANY, storedValueRead(read.contractId, read.key));
  return ofEntries(
    { kind: "option", of: INTEGER },
    balanceRead(read.balance, read.asset ?? "native", networkPassphrase),
  );
}

/** `spec` is that of a view call's contract. Throws an InputError for what does not fit it. */
export function compileRead(read: Read, when: string, spec: Spec | undefined, networkPassphrase: string): CompiledRead {
  const source = sourceOf(read, spec, networkPassphrase);
  const test = compileExpression(when, { result: source.shape }, { expect: "bool", asMeant: true });
  const [mistake] = test.mistakes;
  if (mistake) throw new InputError("cannot_match", mistake);
  // Under a mistyped key, `result == "paused"` would be false for ever. So only a test that speaks of null is given one.
  const expectsNull = /\bnull\b/.test(when.replace(/"[^"]*"|'[^']*'/g, ""));
  return async (reader) => {
    const found = await source.read(reader);
    if ("missing" in found && !expectsNull) throw new SiderealError("not_found", found.missing);
    const result = "value" in found ? found.value : null;
    return { result, holds: test({ result }) === true };
  };
}
