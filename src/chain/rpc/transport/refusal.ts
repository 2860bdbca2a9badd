import { RpcError, type RpcErrorCode } from "../rpc-error.js";

/** What a node, or a gateway in front of it, said in place of a result. */
export interface Refusal {
  readonly status: number;
  /** The JSON-RPC error code, if there is one. */
  readonly code?: number;
  /** As it came, so it may quote a secret. */
  readonly text: string;
  readonly retryAfterMs?: number;
}

const CODES = {
  invalidRequest: -32600,
  unknownMethod: -32601,
  invalidParams: -32602,
  /** A node's full queue, and the HTTP status that some gateways repeat as a code. */
  turnedAway: [-32098, 429],
  gatewayLimit: [-32005, -32090],
  timedOut: [-32001, -32096],
  failedInNode: [-32001, -32003, -32096, -32097, -32603],
};
const STATUSES = { denied: [401, 403], noSuchMethod: [404, 405, 501], timedOut: [408, 504, 524] };

const OUT_OF_RANGE = /ledger range: (\d+) - (\d+)|oldest ledger: (\d+) and the latest ledger: (\d+)/;
const DATASTORE_FAILED = "error fetching ledgers from datastore";
const NOT_STORED = /containing sequence \d+ is missing|file does not exist|outside datastore range/i;
const METHOD_BLOCKED =
  /\bmethod\b.{0,40}\b(not (allowed|supported|available|enabled)|disabled)|unsupported method|\b(paid|free|your) (plan|tier)\b/i;
const TOO_LARGE = /\b(response|result)s? (size |body )?(is )?(too (large|big)|exceed)|\bmore than [\d,]+ results/i;
const TIMED_OUT = /\btime(d)?[ -]?out\b|deadline exceeded|exceeded processing limit/i;
const TOO_FAST = /\brate[ -]?limit|too many requests|\bthrottl/i;
const SHORT_PERIOD = /(\bper |\/)(sec|second|min|minute)\b/i;
/** An endpoint that asks for no longer a pause than this has not run out for the day, whatever else it says. */
const SHORT_PAUSE_MS = 60_000;
const ALLOWANCE = /\b(quota|credits?|compute units?|billing)\b/i;
const LONG_PERIOD = /\b(daily|monthly|per (day|month))\b/i;

const HINTS = {
  quota: "Raise the provider's plan, wait for the quota to renew, or add another endpoint.",
  access: "Check the endpoint's URL and key. Redirects are not followed.",
};

const isOneOf = (value: number | undefined, values: readonly number[]) => value !== undefined && values.includes(value);

/**
 * Whether the node may have acted on the request. Words never lower this, and neither does a code under a 5xx status:
 * a gateway may have passed the request on before it complained.
 */
function mayHaveReached({ status, code }: Refusal): boolean {
  if (status >= 500 || status === 408) return true;
  if (status >= 300) return isOneOf(code, CODES.failedInNode);
  return !isOneOf(code, [CODES.invalidRequest, CODES.unknownMethod, CODES.invalidParams, ...CODES.turnedAway]);
}

/** A rate limit passes in seconds and is waited out. A spent quota may last for a month. */
function limitOf({ status, code, text, retryAfterMs = Infinity }: Refusal): RpcErrorCode | undefined {
  // No wait mends a key that is refused.
  if (status === 401) return undefined;
  const slowDown = status === 429 || isOneOf(code, [...CODES.turnedAway, ...CODES.gatewayLimit]) || TOO_FAST.test(text);
  if (SHORT_PERIOD.test(text) || (slowDown && retryAfterMs <= SHORT_PAUSE_MS)) return "rpc_rate_limited";
  const usedUp = status < 500 && ALLOWANCE.test(text);
  const spentForLong = LONG_PERIOD.test(text) && (usedUp || /\b(limit|exceed)/i.test(text));
  if (status === 402 || spentForLong) return "rpc_quota_spent";
  if (slowDown) return "rpc_rate_limited";
  return usedUp ? "rpc_quota_spent" : undefined;
}

/** Sorts a refusal. Nodes reuse a few codes for everything and gateways use any status, so the text comes first. */
export function classify(refusal: Refusal, shown: string, firstLedger: number | undefined): RpcError {
  const { status, code, text, retryAfterMs } = refusal;
  const error = (kind: RpcErrorCode, details: RpcError["details"] = {}) =>
    new RpcError(kind, shown, { reached: mayHaveReached(refusal), retryAfterMs, ...details });

  if (firstLedger !== undefined) {
    const bounds = OUT_OF_RANGE.exec(text);
    if (bounds) {
      const range = { oldest: Number(bounds[1] ?? bounds[3]), latest: Number(bounds[2] ?? bounds[4]) };
      return error(firstLedger < range.oldest ? "ledger_missing" : "rpc_behind", { range });
    }
    if (text.includes(DATASTORE_FAILED)) {
      if (NOT_STORED.test(text)) return error("ledger_missing", { hole: true });
      return error("rpc_unavailable", { inDatastore: true, timedOut: TIMED_OUT.test(text) });
    }
    if (status === 413 || TOO_LARGE.test(text)) return error("rpc_too_large");
  }
  if (text.includes("does not contain metadata for ledger")) return error("ledger_missing");
  if (text.includes("since last known ledger closed is too high")) return error("rpc_stale");

  const limit = limitOf(refusal);
  if (limit) return error(limit, { hint: limit === "rpc_quota_spent" ? HINTS.quota : undefined });
  if (text.includes("limit must not exceed")) return error("rpc_too_large");
  if (code === CODES.invalidParams && (status < 300 || status === 400)) return error("rpc_refused");

  // -32600 also stands for a failure of the node's database, and -32601 for a provider that hides a method.
  const blocked =
    code === CODES.unknownMethod ||
    METHOD_BLOCKED.test(text) ||
    isOneOf(status, [...STATUSES.denied, ...STATUSES.noSuchMethod]);
  const timedOut =
    !blocked && (isOneOf(status, STATUSES.timedOut) || isOneOf(code, CODES.timedOut) || TIMED_OUT.test(text));
  const byGateway = status >= 300 && status < 500 && !timedOut;
  const declined = blocked || (byGateway && !isOneOf(code, CODES.failedInNode));
  const hint = byGateway ? HINTS.access : undefined;
  return error("rpc_unavailable", { declined, timedOut, hint });
}
