import { readOperationResult } from "../../xdr/operations.generated.js";
import { XdrReader } from "../../xdr/reader.js";

/** `code` is the number in the XDR, which means something only within its `type`. */
export interface ErrorCode {
  readonly type: string;
  readonly code: number;
  /** As XDR-JSON spells it. Null for a contract's own error, which only its spec can name. */
  readonly name: string | null;
}

/** The arms of ScError. */
export const HOST_ERROR_TYPES = [
  "contract",
  "wasm_vm",
  "context",
  "storage",
  "object",
  "crypto",
  "events",
  "budget",
  "value",
  "auth",
];

/** The codes of a TransactionResult, which count down from 1. */
const TRANSACTION_CODES = [
  "tx_fee_bump_inner_success",
  "tx_success",
  "tx_failed",
  "tx_too_early",
  "tx_too_late",
  "tx_missing_operation",
  "tx_bad_seq",
  "tx_bad_auth",
  "tx_insufficient_balance",
  "tx_no_account",
  "tx_insufficient_fee",
  "tx_bad_auth_extra",
  "tx_internal_error",
  "tx_not_supported",
  "tx_fee_bump_inner_failed",
  "tx_bad_sponsorship",
  "tx_bad_min_seq_age_or_gap",
  "tx_malformed",
  "tx_soroban_invalid",
  "tx_frozen_key_accessed",
];

/** Our readers give a union as the name of its arm, or as an object with that one key. */
export function armOf<Value>(union: string | Readonly<Record<string, Value>>): [name: string, value?: Value] {
  return typeof union === "string" ? [union] : (Object.entries(union)[0] ?? [""]);
}

function takeTransactionCode(reader: XdrReader) {
  const code = reader.int32();
  const name = TRANSACTION_CODES[1 - code];
  if (name === undefined) throw reader.unknown("TransactionResultCode");
  return { type: "transaction", code, name };
}

function takeOperationCode(reader: XdrReader) {
  const words = new XdrReader(reader.bytes, reader.at);
  const result = readOperationResult(reader);
  if (typeof result === "string") return { type: "operation", code: words.int32(), name: result };
  // The arm `op_inner` and the operation's type come before the code.
  words.take(8);
  const [type, outcome = ""] = armOf<string | Record<string, unknown>>(result.op_inner);
  return { type, code: words.int32(), name: armOf(outcome)[0] };
}

/**
 * The most specific code of a TransactionResult, read from after its fee: the first failed operation's, or else the
 * transaction's. A fee bump is unwrapped.
 */
export function takeResultCode(reader: XdrReader): ErrorCode & { readonly name: string } {
  let own = takeTransactionCode(reader);
  if (own.name.startsWith("tx_fee_bump_inner")) {
    // The inner hash and the inner fee.
    reader.take(40);
    own = takeTransactionCode(reader);
  }
  const ofOperations = own.name === "tx_failed" ? reader.list(undefined, takeOperationCode) : [];
  return ofOperations.find(({ code }) => code !== 0) ?? own;
}
