// The `args` of the catalogs, for TypeScript. test/typed-args.test.ts holds them to the catalogs' definitions.
import type { CreateContractArgs, CreateContractArgsV2, OperationBody } from "../../chain/xdr/operations.generated.js";
import type { Args, Value } from "../../chain/xdr/value.js";
import type { PaymentArgs } from "../payments/payment-record.js";

/** One way in which an occurrence can be read. */
export type Schema<
  Kind extends string,
  Name extends string,
  SchemaName extends string | null,
  Arguments extends Args,
> = {
  readonly kind: Kind;
  readonly name: Name;
  readonly schema: SchemaName;
  readonly args: Readonly<Arguments>;
};

export type AnySchema = Schema<string, string, string | null, Args>;

export type EventSchema<Name extends string, SchemaName extends string, Arguments extends Args> = Schema<
  "event",
  Name,
  SchemaName,
  Arguments
>;

export type CallSchema<Name extends string, Arguments extends Args> = Schema<"function_call", Name, Name, Arguments>;

type Amount = {
  /** `native` or `CODE:ISSUER`. Null for a token that is not an asset's own contract. */
  asset: string | null;
  amount: bigint;
};

type MuxedId = {
  /** The destination's id, or the transaction's memo. */
  to_muxed_id: bigint | string | null;
  to_muxed_id_type: "id" | "text" | "bytes" | null;
  to_muxed_id_encoding: "utf8" | "hex" | null;
};

export type AssetEvent =
  | EventSchema<"transfer", "Transfer", { from: string; to: string } & Amount>
  | EventSchema<"transfer", "TransferMuxed", { from: string; to: string } & Amount & MuxedId>
  | EventSchema<"mint", "Mint", { to: string } & Amount>
  | EventSchema<"mint", "MintMuxed", { to: string } & Amount & MuxedId>
  | EventSchema<"burn", "Burn", { from: string } & Amount>
  | EventSchema<"clawback", "Clawback", { from: string } & Amount>
  | EventSchema<"approve", "Approve", { from: string; spender: string; expiration_ledger: number } & Amount>
  | EventSchema<"set_admin", "SetAdmin", { admin: string; asset: string | null; new_admin: string }>
  | EventSchema<"set_authorized", "SetAuthorized", { id: string; asset: string | null; authorize: boolean }>
  | EventSchema<"fee", "Fee", { from: string; amount: bigint }>;

export type AssetCall =
  | CallSchema<"admin", {}>
  | CallSchema<"allowance", { from: string; spender: string }>
  | CallSchema<"approve", { from: string; spender: string; amount: bigint; expiration_ledger: number }>
  | CallSchema<"authorized", { id: string }>
  | CallSchema<"balance", { id: string }>
  | CallSchema<"burn", { from: string; amount: bigint }>
  | CallSchema<"burn_from", { spender: string; from: string; amount: bigint }>
  | CallSchema<"clawback", { from: string; amount: bigint }>
  | CallSchema<"decimals", {}>
  | CallSchema<"mint", { to: string; amount: bigint }>
  | CallSchema<"name", {}>
  | CallSchema<"set_admin", { new_admin: string }>
  | CallSchema<"set_authorized", { id: string; authorize: boolean }>
  | CallSchema<"symbol", {}>
  | CallSchema<"transfer", { from: string; to: string; amount: bigint }>
  | CallSchema<"transfer_from", { spender: string; from: string; to: string; amount: bigint }>
  | CallSchema<"trust", { addr: string }>;

export type HostFunctionCall =
  | CallSchema<"CreateContract", CreateContractArgs>
  | CallSchema<"CreateContractV2", CreateContractArgsV2>
  | CallSchema<"UploadContractWasm", { wasm: string }>;

type OperationSchema<Body> = Body extends OperationBody
  ? Schema<"operation", Body["name"], Body["name"], Body["args"]>
  : never;

/** These are the types that the generated readers of operations return. */
export type ClassicOperation = OperationSchema<Exclude<OperationBody, { name: "InvokeHostFunction" }>>;

export type PaymentSchema = Schema<"payment", "payment", "Payment", PaymentArgs>;

export type RawEvent = Schema<"event", string, null, { topics: readonly Value[]; data: Value }>;
export type RawCall = Schema<"function_call", string, null, { values: readonly Value[] }>;
