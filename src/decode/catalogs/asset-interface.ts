import { XdrReader } from "../../chain/xdr/reader.js";
import { ScType, takeScVal } from "../../chain/xdr/scval.js";
import type { AddressFormat, Args, Value } from "../../chain/xdr/value.js";
import type { FunctionPlan, Param } from "../specs/spec.js";

const scalars = {
  address: { tag: ScType.address, kind: "address", label: "Address" },
  muxed_address: { tag: ScType.address, kind: "address", label: "MuxedAddress" },
  bool: { tag: ScType.bool, kind: "bool", label: "bool" },
  i128: { tag: ScType.i128, kind: "integer", label: "i128" },
  u32: { tag: ScType.u32, kind: "integer", label: "u32" },
  string: { tag: ScType.string, kind: "string", label: "String" },
} as const;

/** Spelled as in a spec's XDR-JSON. */
export type Scalar = keyof typeof scalars;

export function scalarParam(name: string, type: Scalar): Param {
  const { kind, label } = scalars[type];
  return { name, shape: type === "address" ? { kind: "address", unmuxed: true } : { kind }, type: label };
}

/** The value under the reader, if it has this type. */
export function takeScalar(reader: XdrReader, type: Scalar): Value | undefined {
  return reader.int32() === scalars[type].tag ? takeScVal(reader.rewind()) : undefined;
}

export interface AssetFunction {
  readonly name: string;
  readonly inputs: readonly { readonly name: string; readonly type: Scalar }[];
  readonly outputs: readonly Scalar[];
}

function declare(name: string, inputs: Record<string, Scalar>, ...outputs: Scalar[]): AssetFunction {
  return { name, inputs: Object.entries(inputs).map(([name, type]) => ({ name, type })), outputs };
}

/** The functions of the Stellar Asset Contract, in the shape of a spec's `function_v0` entries. */
export const assetFunctions: readonly AssetFunction[] = [
  declare("admin", {}, "address"),
  declare("allowance", { from: "address", spender: "address" }, "i128"),
  declare("approve", { from: "address", spender: "address", amount: "i128", expiration_ledger: "u32" }),
  declare("authorized", { id: "address" }, "bool"),
  declare("balance", { id: "address" }, "i128"),
  declare("burn", { from: "address", amount: "i128" }),
  declare("burn_from", { spender: "address", from: "address", amount: "i128" }),
  declare("clawback", { from: "address", amount: "i128" }),
  declare("decimals", {}, "u32"),
  declare("mint", { to: "address", amount: "i128" }),
  declare("name", {}, "string"),
  declare("set_admin", { new_admin: "address" }),
  declare("set_authorized", { id: "address", authorize: "bool" }),
  declare("symbol", {}, "string"),
  declare("transfer", { from: "address", to: "muxed_address", amount: "i128" }),
  declare("transfer_from", { spender: "address", from: "address", to: "address", amount: "i128" }),
  declare("trust", { addr: "address" }),
];

/** The names of `Error(Contract, #n)`. */
export const assetErrors: ReadonlyMap<number, string> = new Map([
  [1, "InternalError"],
  [2, "OperationNotSupportedError"],
  [3, "AlreadyInitializedError"],
  [4, "UnauthorizedError"],
  [5, "AuthenticationError"],
  [6, "AccountMissingError"],
  [7, "AccountIsNotClassic"],
  [8, "NegativeAmountError"],
  [9, "AllowanceError"],
  [10, "BalanceError"],
  [11, "BalanceDeauthorizedError"],
  [12, "OverflowError"],
  [13, "TrustlineMissingError"],
  [14, "InsufficientAccountReserve"],
  [15, "TooManyAccountSubentries"],
]);

/** The part of a function's plan that watching needs. */
export type CallPlan = Pick<FunctionPlan, "name" | "params" | "decode">;

export const assetCallPlans: readonly CallPlan[] = assetFunctions.map(({ name, inputs }) => ({
  name,
  params: inputs.map((input) => scalarParam(input.name, input.type)),
  decode(bytes: Buffer, argsAt: readonly number[], format: AddressFormat): Args | undefined {
    if (argsAt.length !== inputs.length) return undefined;
    const args: Record<string, Value> = {};
    for (const [index, input] of inputs.entries()) {
      const value = takeScalar(new XdrReader(bytes, argsAt[index], format), input.type);
      if (value === undefined) return undefined;
      args[input.name] = value;
    }
    return args;
  },
}));
