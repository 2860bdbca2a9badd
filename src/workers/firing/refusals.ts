import type { LedgerStamp } from "../../chain/ledger/views.js";
import { callable } from "../../decode/specs/asset-spec.js";
import type { ContractRejected } from "../../submit/call-result.js";
import { simulateCall } from "../../submit/simulation/simulate.js";
import type { Worker } from "../definition/worker-schema.js";
import type { Offer } from "../runner/offers.js";
import type { RunnerContext } from "../runner-context.js";
import type { OwedWindow } from "../windows/window.js";
import { RestingCalls } from "./resting-calls.js";
import { isFinal, isNotDue, triesAfter } from "./retries.js";

/** An error's name is too weak a reason to clear a window or to hold back an alert. It can only make a call wait. */
const SOUNDS_EARLY = /not_?(yet|due|ready)|too_?(soon|early)|cool_?down/i;

const UNTRACED = ". It is not given up, since the node does not say which contract raised that";

/** Makes sense of contracts' refusals, and asks again about the queues that rest after one. */
export class Refusals {
  private readonly rechecking = new Set<string>();
  private readonly restingCalls: RestingCalls;

  constructor(private readonly context: RunnerContext) {
    this.restingCalls = new RestingCalls(context.client);
  }

  /** Alerts unless the refusal only means "not yet". `tip` is no later than the ledger in which it was given. */
  async hear(
    worker: Worker,
    window: OwedWindow,
    refusal: ContractRejected,
    tip: LedgerStamp,
  ): Promise<ContractRejected> {
    // Its one notice is sent when the window is given up.
    if (isFinal(worker, refusal)) return { ...refusal, givesUp: true };
    const { specs, alerts } = this.context;
    const { code, raisedBy, reason } = refusal;
    const target = raisedBy ? await specs.get(window.contractId).then(callable, () => undefined) : undefined;
    const notDue = isNotDue(worker, refusal, target);
    const isEarly = notDue || SOUNDS_EARLY.test(refusal.name ?? "");
    const advice = isEarly ? `. If that means "not yet", give the worker \`notDueErrors: [${code}]\`` : "";
    const isInDoubt = refusal.untraced && worker.giveUpErrors?.includes(code);
    if (!notDue) await alerts.rejected(window, code, `${reason}${isInDoubt ? UNTRACED : advice}`, tip.sequence);
    return { ...refusal, notDue: notDue || undefined, earlyAt: isEarly ? tip.closeTime : undefined };
  }

  /** Simulates a resting queue's call. Gives whether its rest is over, so that the ledgers since its refusal are read. */
  async recheck(worker: Worker, operator: string, offer: Offer, tip: LedgerStamp, signal?: AbortSignal) {
    const { store, specs, client } = this.context;
    const { window } = offer;
    if (this.rechecking.has(window.windowId)) return false;
    this.rechecking.add(window.windowId);
    try {
      const spec = await specs.get(window.contractId).then(callable, () => undefined);
      const { contractId, functionName, args: encodedArgs } = window;
      const call = { source: operator, contractId, functionName, encodedArgs, spec };
      const simulation = await simulateCall(client, { ...call, minLedger: tip.sequence, signal });
      if (simulation.status === "failed" && simulation.retryable) return false;
      const unread = { from: (offer.refusedLedger ?? tip.sequence) + 1, to: tip.sequence };
      const hasChanged = simulation.status !== "contract_rejected" || isFinal(worker, simulation);
      if (hasChanged || (await this.restingCalls.mayBeCalled(window, unread, signal))) {
        await store.rewind([window]);
        return true;
      }
      const result = await this.hear(worker, window, simulation, tip);
      await store.refuse(window, operator, triesAfter(offer.tries, result, offer.newest, tip.sequence), tip.sequence);
      return false;
    } finally {
      this.rechecking.delete(window.windowId);
    }
  }
}
