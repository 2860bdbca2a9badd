import { SiderealError } from "../../errors.js";
import { findCalls } from "./calls.js";
import type { ContractCall, LedgerSlice } from "./views.js";

/** One function of one contract. */
export type CallTarget = Pick<ContractCall, "contractId" | "functionName">;

/** A successful transaction that reached a contract through another, on a source that did not record what it called. */
export type UnseenCall = Pick<ContractCall, "ledger" | "order" | "txHash" | "contractId">;

/** What one ledger holds for one target. It keeps none of the ledger's bytes alive. */
export interface TargetCalls {
  /** Successful ones only, at any depth, in the order in which they were made. */
  readonly calls: readonly ContractCall[];
  readonly unseen: readonly UnseenCall[];
  /** `ledger_undecodable`, if a transaction that may have called this target cannot be read. */
  readonly error?: SiderealError;
}

export function targetKey({ contractId, functionName }: CallTarget): string {
  return `${contractId} ${functionName}`;
}

/** Finds the calls of any number of targets in one pass over a ledger. */
export class CallFinder {
  private readonly targets = new Map<string, CallTarget>();

  add(target: CallTarget): void {
    this.targets.set(targetKey(target), target);
  }

  /** By `targetKey`, leaving out targets that the ledger has nothing for. Throws `ledger_undecodable` for damage. */
  find(slice: LedgerSlice): Map<string, TargetCalls> {
    const found = new Map<string, TargetCalls>();
    for (const [key, target] of this.targets) {
      try {
        const calls = findCalls(slice, target).filter(({ status }) => status === "SUCCESS");
        if (calls.length > 0) found.set(key, { calls, unseen: [] });
      } catch (error) {
        if (!(error instanceof SiderealError)) throw error;
        found.set(key, { calls: [], unseen: [], error });
      }
    }
    return found;
  }
}
