import { hasCode, isTimeout, RpcError, type RpcErrorCode } from "../rpc-error.js";
import type { RpcRequest } from "../transport/transport.js";
import type { PoolMember } from "./pool-member.js";

/** How long a failing endpoint that may still hold a ledger keeps that ledger from being called missing. */
const PATIENCE_MS: Partial<Record<RpcErrorCode, number>> = {
  rpc_unavailable: 60_000,
  rpc_rate_limited: 600_000,
  rpc_quota_spent: 600_000,
};

/** What a call throws when every endpoint has failed it. A ledger is missing only if none of them may still have it. */
export function summarize(
  errors: ReadonlyMap<PoolMember, RpcError>,
  { method, firstLedger = 0 }: RpcRequest,
  { hasCheaperForm, now }: { hasCheaperForm?: boolean; now: number },
): RpcError {
  const refusal = [...errors.values()].find(({ code }) => code === "rpc_refused");
  // An endpoint that is only away may yet accept what another has refused.
  if (refusal) return [...errors.values()].some(({ retryable }) => retryable) ? unsent([...errors.values()]) : refusal;
  const missing = [...errors.values()].filter((error) => hasCode(error, "ledger_missing"));
  const mayHoldIt = ([member, error]: [PoolMember, RpcError]) => {
    // The range that a node advertises says nothing of how far back its getLedgers goes.
    const mayReachBack =
      method === "getLedgers"
        ? member.servesOlder || !error.details.declined
        : (member.oldestLedger ?? 0) <= firstLedger;
    const mayComeBack = now - member.failingSince < (PATIENCE_MS[error.code] ?? 0);
    return !member.wrongNetwork && mayReachBack && (mayComeBack || (hasCheaperForm && isTimeout(error)));
  };
  if (missing.length === 0 || [...errors].some(mayHoldIt)) return unsent([...errors.values()]);
  const ranges = missing.flatMap(({ details }) => details.range ?? []).sort((a, b) => a.oldest - b.oldest);
  return new RpcError("ledger_missing", missing.map(({ message }) => message).join("; "), {
    range: ranges[0],
    hole: missing.some(({ details }) => details.hole),
  });
}

/** One retryable error for what every endpoint said. */
export function unsent(errors: readonly RpcError[]): RpcError {
  // An endpoint that only asks for patience will answer in the end, whatever is wrong with the others.
  const shared =
    errors.find(({ code }) => code === "rpc_rate_limited") ??
    errors.find(({ code }) => errors.every((other) => other.code === code));
  const retryAfterMs = Math.min(...errors.map(({ details }) => details.retryAfterMs ?? 0));
  return new RpcError(
    shared?.retryable ? shared.code : "rpc_unavailable",
    errors.map(({ message }) => message).join("; "),
    {
      hint: errors.find(({ hint }) => hint)?.hint,
      retryAfterMs,
      reached: false,
      timedOut: errors.some(isTimeout),
      declined: errors.length > 0 && errors.every(({ details }) => details.declined),
    },
  );
}
