import type { SharedHistory } from "../chain/feed/shared-history.js";
import { targetKey } from "../chain/ledger/calls/call-finder.js";
import { unlessUnreadable } from "../chain/ledger/history.js";
import type { ContractCall } from "../chain/ledger/views.js";
import type { Queue } from "../workers/runner/backlog.js";
import { isCallFor } from "../workers/windows/settlement.js";

/** Long enough for a caller's transaction to expire and its next to land. */
export const RIVAL_LEDGERS = 6;

/** The successful calls in the last ledgers that did the work of a queue's windows. The runner has just read them. */
export async function recentCalls(history: SharedHistory, [{ window }]: Queue, tip: number, signal?: AbortSignal) {
  const calls: ContractCall[] = [];
  const span = { from: Math.max(window.conditionLedger, tip - RIVAL_LEDGERS + 1), to: tip };
  try {
    for await (const { found } of history.calls(span, [window], signal)) {
      calls.push(...(found.get(targetKey(window))?.calls.filter((call) => isCallFor(window, call)) ?? []));
    }
  } catch (error) {
    unlessUnreadable(error);
  }
  return calls;
}

/**
 * Whether someone else is landing the same backlog. The worker's operator always goes first. Of two others that have
 * called in the same ledger, the one whose account sorts first goes on, or both would wait and then call together again.
 */
export function hasRival(calls: readonly ContractCall[], self: string, operator: string): boolean {
  const own = new Set(calls.filter(({ by }) => by === self).map(({ ledger }) => ledger));
  return calls.some(({ by, ledger }) => by !== self && (by === operator || by < self || !own.has(ledger)));
}
