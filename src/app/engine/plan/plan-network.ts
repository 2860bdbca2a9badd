import type { Monitor } from "../../../watch/monitors/monitor-schema.js";
import type { NetworkContext } from "../context.js";
import type { NetworkMonitors } from "../monitors/network-monitors.js";
import type { DesiredState } from "../resources/desired-state.js";
import { Faults } from "../resources/faults.js";
import { byId, onNetwork } from "../resources/resources.js";
import type { NetworkWorkers } from "../workers/network-workers.js";
import type { Step } from "./plan.js";
import type { Proposal } from "./proposal.js";
import type { PlanRequest } from "./worker-planner.js";

/** What runs on one network. */
export interface NetworkParts {
  readonly context: NetworkContext;
  readonly workers: NetworkWorkers;
  readonly monitors: NetworkMonitors;
}

export function planRequest(network: string, desired: DesiredState): PlanRequest {
  return {
    resources: onNetwork(network, desired.resources),
    faults: new Faults((name) => !desired.declares(name.kind, name.id) || desired.isFetched(name)),
    originOf: (id) => desired.originOf(id),
  };
}

/** Checks against the chain the workers, backstops and monitors that a proposal bears on. Throws to refuse it. */
export async function planNetwork(proposal: Proposal, { context, workers, monitors }: NetworkParts): Promise<Step[]> {
  const request = planRequest(context.network, proposal.next);
  const { resources, faults } = request;
  const steps: Step[] = [];
  const isAffected = (kind: "workers" | "backstops") =>
    [...byId(resources, kind).keys()].some((id) => proposal.bearsOn({ kind, id }));
  if (isAffected("workers") || isAffected("backstops")) {
    const plan = await workers.planner.plan({
      ...request,
      originOf: (id) => proposal.originOf(id),
      proposes: (id, edited) => proposal.proposesWorker(id, edited),
    });
    steps.push(plan.step);
  }
  proposal.refuseFor(faults.all);

  const isProposed = ({ id }: Monitor) => proposal.bearsOn({ kind: "monitors", id });
  if (resources.monitors.some(isProposed)) {
    const together = resources.monitors.filter((monitor) => isProposed(monitor) || monitors.runs(monitor));
    // A paused monitor is not compiled, so a mistake in its edit would otherwise show only on resuming.
    const tried = together.map((monitor) => (monitors.runs(monitor) ? monitor : { ...monitor, paused: false }));
    await monitors.compile({ monitors: tried, specs: resources.specs });
  }
  return steps;
}
