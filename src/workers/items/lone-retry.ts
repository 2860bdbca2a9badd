import type { Worker } from "../definition/worker-schema.js";
import { DEFAULT_PAID_ATTEMPTS } from "../firing/retries.js";
import type { StoredWindow } from "../worker-store.js";

/**
 * The queues that must wait while an item's call that failed on chain is sent again. Calls that are simulated on one
 * state can spoil each other, as when each adds to the same list and so writes more bytes than it declared. Side by
 * side they would go on failing until their paid attempts were used up.
 */
export function behindLoneRetry(leads: readonly StoredWindow[], { operator, limits }: Worker, tip: number): string[] {
  const attempts = limits?.paidAttemptsPerWindow ?? DEFAULT_PAID_ATTEMPTS;
  const retry = leads.find(({ tries: { [operator]: tries } }) => {
    if (!tries || tries.outcome === "contract_rejected") return false;
    return tries.paid > 0 && tries.paid < attempts && tries.retryAt <= tip;
  });
  return retry ? leads.filter((lead) => lead !== retry).map(({ queue }) => queue) : [];
}
