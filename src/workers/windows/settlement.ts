import type { CallTarget } from "../../chain/ledger/calls/call-finder.js";
import type { ContractCall } from "../../chain/ledger/views.js";
import { kindOf } from "../triggers/kinds.js";
import type { OwedWindow } from "./window.js";

export interface Settlement {
  readonly ledger: number;
  readonly txHash: string;
  /** The account that made the call. */
  readonly by: string;
}

export type Call = Pick<ContractCall, "contractId" | "functionName" | "args">;

export function sameTarget(a: CallTarget, b: CallTarget): boolean {
  return a.contractId === b.contractId && a.functionName === b.functionName;
}

/** The same for a window and for each call that does its work. */
export function callKey({ contractId, functionName, args }: Call): string {
  return `${contractId} ${functionName} ${args.join(" ")}`;
}

/** Whether a transaction came late enough to count for a window. */
export function follows({ ledger, order }: Pick<ContractCall, "ledger" | "order">, window: OwedWindow): boolean {
  if (ledger !== window.conditionLedger) return ledger > window.conditionLedger;
  return order > kindOf(window).countsAfter(window);
}

/** The first ledger in which a call can count for a window. */
export function firstLedgerOf(window: OwedWindow): number {
  const { conditionLedger: ledger } = window;
  return follows({ ledger, order: Number.MAX_SAFE_INTEGER }, window) ? ledger : ledger + 1;
}

/** Whether a call does this window's work, by either reading of its arguments, and came late enough. */
export function isCallFor(window: OwedWindow, call: ContractCall): boolean {
  const readings = call.otherArgs ? [call.args, call.otherArgs] : [call.args];
  return follows(call, window) && readings.some((args) => callKey({ ...call, args }) === callKey(window));
}
