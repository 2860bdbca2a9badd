import { INVOKE_HOST_FUNCTION } from "../../chain/ledger/calls/calls.js";
import { readCreateContractArgs, readCreateContractArgsV2 } from "../../chain/xdr/operations.generated.js";
import type { XdrReader } from "../../chain/xdr/reader.js";
import type { Args } from "../../chain/xdr/value.js";
import type { Param, Shape } from "../specs/spec.js";
import { hostFunctionParams, operationTypes } from "./classic.generated.js";

/** Under `functions`, this selects every contract call and host function. */
export const EVERY_FUNCTION = "InvokeHostFunction";

/** The generated tables tell bytes from text only by the type's name. */
function markBytes(param: Param): Param {
  const marked = (shape: Shape): Shape => {
    if (shape.kind === "option" || shape.kind === "list") return { kind: shape.kind, of: marked(shape.of) };
    if (shape.kind === "struct") return { kind: "struct", fields: shape.fields.map(markBytes) };
    return shape.kind === "string" && param.type.includes("Bytes") ? { kind: "string", holds: "bytes" } : shape;
  };
  return { ...param, shape: marked(param.shape) };
}

/** The operation types that are reported as operations. */
export const classicOperations = operationTypes
  .filter(({ type }) => type !== INVOKE_HOST_FUNCTION)
  .map((operation) => ({ ...operation, params: operation.params.map(markBytes) }));

export interface HostFunctionPlan {
  /** The XDR HostFunctionType. */
  readonly type: number;
  readonly name: string;
  readonly params: readonly Param[];
  read(reader: XdrReader): Args;
}

export const hostFunctions: readonly HostFunctionPlan[] = [
  { type: 1, name: "CreateContract", params: hostFunctionParams.create, read: readCreateContractArgs },
  {
    type: 2,
    name: "UploadContractWasm",
    params: [{ name: "wasm", shape: { kind: "string", holds: "bytes" }, type: "Bytes" }],
    read: (reader) => ({ wasm: reader.hex(reader.length()) }),
  },
  { type: 3, name: "CreateContractV2", params: hostFunctionParams.createV2, read: readCreateContractArgsV2 },
];

/** Operation names match in any letter case, with or without underscores. */
export function foldName(name: string): string {
  return name.replaceAll("_", "").toLowerCase();
}

export function operationNamed(name: string) {
  return classicOperations.find((known) => foldName(known.name) === foldName(name));
}
