import { XdrError } from "../../xdr/walk.js";
import type { TransactionView } from "../views.js";
import { type TracedError, traceCalls } from "./call-trace.js";

export interface TransactionError extends TracedError {
  /** Set for a trap whose diagnostic events do not tell its cause. */
  readonly unexplained?: "not-recorded" | "incomplete";
}

/** The result code that a contract's refusal, a panic, a failed authorization and a miss of the footprint all share. */
function isTrap({ type, name }: TracedError): boolean {
  return type === "invoke_host_function" && name === "trapped";
}

/**
 * Why a transaction failed: its result code, or for a trap what its diagnostic events say, if it has them.
 * Undefined if it succeeded, or if its result cannot be read, as when it is of a later protocol.
 */
export function errorOf(transaction: TransactionView): TransactionError | undefined {
  if (transaction.status === "SUCCESS") return undefined;
  let code: TracedError | undefined;
  try {
    code = transaction.resultCode;
    if (!isTrap(code)) return code;
    const { error, isRecorded } = traceCalls(transaction);
    return error ?? { ...code, unexplained: isRecorded ? "incomplete" : "not-recorded" };
  } catch (error) {
    // That it failed is known all the same.
    if (error instanceof XdrError) return code;
    throw error;
  }
}
