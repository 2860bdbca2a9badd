import { SiderealError } from "../../base/errors.js";

export type RpcErrorCode =
  /** No usable answer: a timeout, a broken connection, an HTTP error or trouble inside the node. */
  | "rpc_unavailable"
  | "rpc_rate_limited"
  /** The provider's allowance for the day or the month is used up. */
  | "rpc_quota_spent"
  /** The node says that its last ledger is old. */
  | "rpc_stale"
  /** The node has not reached the ledger that was asked for. */
  | "rpc_behind"
  /** The node no longer has the ledger that was asked for. */
  | "ledger_missing"
  /** The answer contradicts itself or the request. */
  | "rpc_inconsistent"
  /** The answer is over our limit, or the page over the node's. */
  | "rpc_too_large"
  /** The node leaves out the events of classic operations. */
  | "rpc_no_classic_events"
  /** The node has the store's passphrase, and another chain. */
  | "network_reset"
  /** The request itself is at fault. */
  | "rpc_refused";

interface Details {
  hint?: string;
  retryAfterMs?: number;
  /** False when the node cannot have acted on the request. */
  reached?: boolean;
  range?: { oldest: number; latest: number };
  /** The node, a gateway or the client ran out of time, so asking for less may help. */
  timedOut?: boolean;
  /** The endpoint does not offer the method, or not to this key. */
  declined?: boolean;
  /** An archive node lacks a ledger of the page, and may have others on either side of it. */
  hole?: boolean;
  /** An archive node could not reach its store. */
  inDatastore?: boolean;
}

const FINAL: readonly RpcErrorCode[] = ["ledger_missing", "rpc_too_large", "rpc_refused"];

/** Names endpoints and never has a `cause`, since the errors of fetch quote URLs and headers. */
export class RpcError extends SiderealError {
  declare readonly code: RpcErrorCode;

  constructor(
    code: RpcErrorCode,
    message: string,
    readonly details: Details = {},
  ) {
    super(code, message, { hint: details.hint, retryable: !FINAL.includes(code) });
  }
}

/** Whether a transaction may have reached the network although `sendTransaction` threw this. */
export function mayBeInFlight(error: unknown): boolean {
  if (error instanceof RpcError) return error.details.reached ?? true;
  return !(error instanceof SiderealError && error.code === "wrong_network");
}

export function hasCode(error: unknown, code: RpcErrorCode): error is SiderealError {
  return error instanceof SiderealError && error.code === code;
}

export function isTimeout(error: unknown): error is RpcError {
  return error instanceof RpcError && error.details.timedOut === true;
}
