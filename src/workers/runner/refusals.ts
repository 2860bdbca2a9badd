import type { LedgerStamp } from "../../chain/ledger/views.js";
import { callable } from "../../decode/specs/asset-spec.js";
import { simulateCall } from "../../submit/simulation/simulate.js";
import type { ContractRejected } from "../../submit/submitter.js";
import type { Worker } from "../definition/worker-schema.js";
import { afterSetback, isNotDue, type Setback } from "../firing/retries.js";
import { groupByCall } from "../windows/same-calls.js";
import { graceEnd, type OwedWindow } from "../windows/window.js";
import type { StoredWindow } from "../worker-store.js";
import { Lookout } from "./lookout.js";
import type { Offer } from "./offers.js";
import type { Excuse, RunnerContext } from "./runner-options.js";

const PROBES_AN_UPDATE = 20;
/** An error's name is too weak a reason to clear a window or to hold back an alert. It can only make a call wait. */
const SOUNDS_EARLY = /not_?(yet|due|ready)|too_?(soon|early)|cool_?down/i;

/** Asks contracts whether they would take a window's call, without claiming it, and hears what they refuse. */
export class Refusals {
  private readonly rechecking = new Set<string>();
  private readonly lookout: Lookout;

  constructor(private readonly context: RunnerContext) {
    this.lookout = new Lookout(context.client);
  }

  /** Alerts unless the refusal only means "not yet". `tip` is no later than the ledger in which it was given. */
  async hear(worker: Pick<Worker, "notDueErrors">, window: OwedWindow, refusal: ContractRejected, tip: LedgerStamp) {
    const { specs, alerts } = this.context;
    const { code, raisedBy, reason } = refusal;
    const target = raisedBy ? await specs.get(window.contractId).then(callable, () => undefined) : undefined;
    const notDue = isNotDue(worker, refusal, target);
    const isEarly = notDue || SOUNDS_EARLY.test(refusal.name ?? "");
    const advice = isEarly ? `. If that means "not yet", give the worker \`notDueErrors: [${code}]\`` : "";
    if (!notDue) await alerts.rejected(window, code, `${reason}${advice}`, tip.sequence);
    return {
      outcome: "contract_rejected",
      reason,
      ...(notDue && { notDue }),
      ...(isEarly && { earlyAt: tip.closeTime }),
    } as const;
  }

  /** Simulates a resting lane's call. Gives whether the lane has been roused, so that its ledgers are read. */
  async recheck(worker: Worker, operator: string, offer: Offer, tip: LedgerStamp, signal?: AbortSignal) {
    const { store, specs } = this.context;
    const { window } = offer;
    if (this.rechecking.has(window.windowId)) return false;
    this.rechecking.add(window.windowId);
    try {
      const spec = await specs.get(window.contractId).then(callable, () => undefined);
      const simulation = await this.simulate(window, tip.sequence, { source: operator, spec, signal });
      if (simulation.status === "failed" && simulation.retryable) return false;
      const unread = { from: (offer.refusedLedger ?? tip.sequence) + 1, to: tip.sequence };
      if (simulation.status !== "contract_rejected" || (await this.lookout.mayBeCalled(window, unread, signal))) {
        await store.rouse([window]);
        return true;
      }
      const setback: Setback = { ...(await this.hear(worker, window, simulation, tip)), paid: false };
      await store.refuse(
        window,
        operator,
        afterSetback(offer.tries, setback, offer.newest, tip.sequence),
        tip.sequence,
      );
      return false;
    } finally {
      this.rechecking.delete(window.windowId);
    }
  }

  /** Simulates the windows that have reached their deadline unsettled. A refusal there is not the operator's fault. */
  async excuse(windows: Iterable<StoredWindow>, tip: number, signal?: AbortSignal): Promise<void> {
    const { store, onExcuses } = this.context;
    const unprobed = ({ window, state, excused, landed }: StoredWindow) => {
      if (excused !== undefined || landed || (state !== "owed" && state !== "unknown")) return undefined;
      return window.deadlineLedger <= tip && tip <= graceEnd(window) ? window : undefined;
    };
    const excuses: Excuse[] = [];
    const [refused, accepted]: [OwedWindow[], OwedWindow[]] = [[], []];
    for (const group of groupByCall(windows, PROBES_AN_UPDATE, unprobed)) {
      const simulation = await this.simulate(group[0], tip, { source: group[0].operator, signal });
      if (simulation.status === "failed" && simulation.unconfirmed) continue;
      if (simulation.status === "failed" && simulation.retryable) break;
      if (simulation.status !== "contract_rejected") {
        for (const window of group) accepted.push(window);
        continue;
      }
      const { latestLedger: ledger, code, reason } = simulation;
      // In a later ledger the refusal may be of a window that someone has just settled.
      if (ledger > tip) break;
      for (const window of group) {
        excuses.push({ windowId: window.windowId, ledger, code, reason });
        refused.push(window);
      }
    }
    if (refused.length > 0) {
      await onExcuses?.(excuses);
      await store.excuse(refused, true);
    }
    if (accepted.length > 0) await store.excuse(accepted, false);
  }

  private simulate(
    { contractId, functionName, args: encodedArgs }: OwedWindow,
    minLedger: number,
    options: Pick<Parameters<typeof simulateCall>[1], "source" | "spec" | "signal">,
  ) {
    return simulateCall(this.context.client, { contractId, functionName, encodedArgs, minLedger, ...options });
  }
}
