import { SiderealError } from "../../errors.js";

export type RpcErrorCode =
  /** No usable answer: a timeout, a broken connection, an HTTP error or trouble inside the node. */
  | "rpc_unavailable"
  | "rpc_rate_limited"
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
  /** The request itself is at fault. */
  | "rpc_refused";

interface Details {
  hint?: string;
  retryAfterMs?: number;
  /** False when the node cannot have acted on the request. */
  reached?: boolean;
  range?: { oldest: number; latest: number };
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

const OUT_OF_RANGE = /ledger range: (\d+) - (\d+)|oldest ledger: (\d+) and the latest ledger: (\d+)/;

/** Sorts a JSON-RPC error. Nodes reuse a few codes for everything, so the text decides. */
export function classify(
  { code, message }: { code: number; message: string },
  shown: string,
  firstLedger: number | undefined,
): RpcError {
  const bounds = OUT_OF_RANGE.exec(message);
  if (bounds && firstLedger !== undefined) {
    const range = { oldest: Number(bounds[1] ?? bounds[3]), latest: Number(bounds[2] ?? bounds[4]) };
    return new RpcError(firstLedger < range.oldest ? "ledger_missing" : "rpc_behind", shown, { range });
  }
  if (message.includes("does not contain metadata for ledger")) return new RpcError("ledger_missing", shown);
  if (message.includes("since last known ledger closed is too high")) return new RpcError("rpc_stale", shown);
  if (message.includes("limit must not exceed")) return new RpcError("rpc_too_large", shown);
  if (code === -32098 || code === 429) return new RpcError("rpc_rate_limited", shown, { reached: false });
  if (code === -32602) return new RpcError("rpc_refused", shown, { reached: false });
  // -32600 also stands for a failure of the node's database, and -32601 for a provider that hides a method.
  return new RpcError("rpc_unavailable", shown, { reached: code !== -32600 && code !== -32601 });
}
