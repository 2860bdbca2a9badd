import type { Monitor } from "../../../watch/monitors/monitor-schema.js";
import type { NetworkContext } from "../context.js";
import { Faults } from "../faults.js";
import type { Inventory } from "../inventory.js";
import type { Keeping } from "../keeping.js";
import type { NetworkMonitors } from "../monitors/network-monitors.js";
import { byId, onNetwork } from "../resources.js";
import type { PlanRequest, WorkerPlan } from "../worker-planner.js";
import type { Step } from "./plan.js";
import type { Proposal } from "./proposal.js";

/** What runs on one network. */
export interface NetworkParts {
  readonly context: NetworkContext;
  readonly keeping: Keeping;
  readonly watching: NetworkMonitors;
}

export function planRequest(network: string, inventory: Inventory): PlanRequest {
  return {
    resources: onNetwork(network, inventory.resources),
    faults: new Faults(({ kind, id }) => !inventory.declares(kind, id)),
    originOf: (id) => ({ stored: !inventory.declares("workers", id) }),
  };
}

/** Stores the workers' new revisions. */
export function workerStep({ keeping: { planner } }: NetworkParts, plan: WorkerPlan): Step {
  return { write: (transaction) => planner.write(transaction, plan), stored: () => planner.stored(plan) };
}

/** Checks against the chain the workers, backstops and monitors that a proposal bears on. Throws to refuse it. */
export async function planNetwork(proposal: Proposal, network: NetworkParts): Promise<Step[]> {
  const { context, keeping, watching } = network;
  const request = planRequest(context.network, proposal.next);
  const { resources, faults } = request;
  const steps: Step[] = [];
  const isAffected = (kind: "workers" | "backstops") =>
    [...byId(resources, kind).keys()].some((id) => proposal.bearsOn({ kind, id }));
  if (isAffected("workers") || isAffected("backstops")) {
    const plan = await keeping.planner.plan({
      ...request,
      originOf: (id) => proposal.originOf(id),
      proposes: (id, edited) => proposal.proposesWorker(id, edited),
    });
    steps.push(workerStep(network, plan));
  }
  proposal.refuseFor(faults.all);

  const isProposed = ({ id }: Monitor) => proposal.bearsOn({ kind: "monitors", id });
  if (resources.monitors.some(isProposed)) {
    const together = resources.monitors.filter((monitor) => isProposed(monitor) || watching.runs(monitor));
    await watching.compile({ monitors: together, specs: resources.specs });
  }
  return steps;
}
