import type { SpecEntry } from "../specs/entry-schema.js";
import type { TypeDef } from "../specs/values/type-text.js";

function declare(name: string, params: Record<string, TypeDef>, ...outputs: TypeDef[]): SpecEntry {
  const inputs = Object.entries(params).map(([name, type]) => ({ name, type }));
  return { function_v0: { name, inputs, outputs } };
}

const functions = [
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

const errorNames = new Map([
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

const cases = Array.from(errorNames, ([value, name]) => ({ name, value }));

/** The functions and errors of the Stellar Asset Contract. */
export const assetEntries: SpecEntry[] = [...functions, { udt_error_enum_v0: { name: "ContractError", cases } }];
