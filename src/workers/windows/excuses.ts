import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import { callable } from "../../decode/specs/asset-spec.js";
import type { SpecTracker } from "../../decode/specs/spec-tracker.js";
import { simulateCall } from "../../submit/simulation/simulate.js";
import type { Settlement } from "./settlement.js";
import { callKey } from "./settlement.js";
import type { OwedWindow } from "./window.js";

/** The contract's refusal, in simulation, of a window that was unsettled at its deadline. */
export interface Excuse {
  /** The ledger that the simulation ran on. */
  readonly ledger: number;
  readonly code: number;
  readonly reason: string;
}

export interface ExcuseStore {
  /** The first excuse of a window stands. It may come before the window's verdict. */
  excuse(excuses: readonly (Excuse & { readonly windowId: string })[]): Promise<void>;
}

/** A contract also refuses work that is already done, and that excuses nobody. */
export function isExcusedBy(refusalLedger: number, settlement: Settlement | undefined): boolean {
  return refusalLedger < (settlement?.ledger ?? Infinity);
}

/** Each costs a request, so a burst of different calls is simulated over several ledgers. */
const SIMULATIONS_AT_ONCE = 20;
const LEAST_GRACE_LEDGERS = 2;

/** After grace, the contract's answer says too little about the deadline. */
const lastLedgerOf = (window: OwedWindow) => window.deadlineLedger + Math.max(window.graceLedgers, LEAST_GRACE_LEDGERS);

/**
 * Asks contracts about the windows that have reached their deadline unsettled. A refusal there is not the operator's
 * fault. The runner and the verifier share one probe, so whichever reaches the deadline first asks, and only once.
 */
export class ExcuseProbe {
  /** The windows that have been asked about, each with the last ledger in which it could be. */
  private readonly asked = new Map<string, number>();
  private prunedAt = 0;

  constructor(
    private readonly client: SorobanRpcClient,
    private readonly store: ExcuseStore,
    /** Gives a refusal its name. */
    private readonly specs?: Pick<SpecTracker, "get">,
  ) {}

  async probe(unsettled: Iterable<OwedWindow>, tip: number, signal?: AbortSignal): Promise<void> {
    this.prune(tip);
    const unanswered = new Set(this.takeOverdue(unsettled, tip));
    try {
      for (const group of unanswered) {
        const [{ operator: source, contractId, functionName, args: encodedArgs }] = group;
        const spec = await this.specs?.get(contractId).then(callable, () => undefined);
        const call = { source, contractId, functionName, encodedArgs, spec };
        const answer = await simulateCall(this.client, { ...call, minLedger: tip, signal });
        if (answer.status === "failed" && answer.unconfirmed) continue;
        if (answer.status === "failed" && answer.retryable) break;
        if (answer.status === "contract_rejected") {
          const { latestLedger: ledger, code, reason } = answer;
          await this.store.excuse(group.map(({ windowId }) => ({ windowId, ledger, code, reason })));
        }
        unanswered.delete(group);
      }
    } finally {
      for (const { windowId } of [...unanswered].flat()) this.asked.delete(windowId);
    }
  }

  /** Marks windows as asked about, and gives them in groups that one simulation answers for. */
  private takeOverdue(unsettled: Iterable<OwedWindow>, tip: number) {
    const groups = new Map<string, [OwedWindow, ...OwedWindow[]]>();
    for (const window of unsettled) {
      if (tip < window.deadlineLedger || tip > lastLedgerOf(window) || this.asked.has(window.windowId)) continue;
      const key = `${window.operator} ${callKey(window)}`;
      const group = groups.get(key);
      if (group) group.push(window);
      else if (groups.size < SIMULATIONS_AT_ONCE) groups.set(key, [window]);
      else break;
      this.asked.set(window.windowId, lastLedgerOf(window));
    }
    return groups.values();
  }

  private prune(tip: number): void {
    if (tip <= this.prunedAt) return;
    this.prunedAt = tip;
    for (const [windowId, lastLedger] of this.asked) if (lastLedger < tip) this.asked.delete(windowId);
  }
}
