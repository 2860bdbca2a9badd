import type { ContractCall } from "../../chain/ledger/views.js";
import type { OwedWindow } from "./window.js";

export interface Settlement {
  readonly ledger: number;
  readonly txHash: string;
  /** The account that made the call. */
  readonly by: string;
}

type Target = Pick<OwedWindow, "contractId" | "functionName">;

export function sameTarget(a: Target, b: Target): boolean {
  return a.contractId === b.contractId && a.functionName === b.functionName;
}

/** Whether a call did this window's work, leaving aside when it was made. */
export function isCallFor(window: OwedWindow, call: ContractCall): boolean {
  return (
    call.status === "SUCCESS" &&
    sameTarget(window, call) &&
    window.args.length === call.args.length &&
    window.args.every((arg, index) => arg === call.args[index])
  );
}

/**
 * The windows that a call settles, of one worker's unsettled ones, oldest first.
 *
 * An event's window can be stored after the calls that followed it were read. Those are then read again, and one
 * that has `alreadyUsed` its turn settles only what it would have taken along.
 */
export function settledBy(call: ContractCall, unsettled: readonly OwedWindow[], alreadyUsed = false): OwedWindow[] {
  const precedes = (window: OwedWindow) => window.conditionLedger < call.ledger;
  const backlog = () =>
    unsettled.filter((window) => precedes(window) && window.catchUp === "fire-once" && sameTarget(window, call));
  if (alreadyUsed) return backlog();
  const oldest = unsettled.find((window) => precedes(window) && isCallFor(window, call));
  if (!oldest) return [];
  return oldest.catchUp === "fire-all" ? [oldest] : backlog();
}
