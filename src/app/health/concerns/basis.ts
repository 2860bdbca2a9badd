import type { RegisteredWorker } from "../../../workers/definition/registration.js";
import { hashOf } from "../../../workers/definition/revision.js";
import type { MonitorPlan } from "../../engine/monitors/monitor-plan.js";
import { type Finding, monitorOf } from "./finding.js";

interface InForce {
  readonly monitors: { readonly plan: MonitorPlan | undefined };
  readonly workers: { readonly registered: readonly RegisteredWorker[] };
}

/**
 * Gives the function that stands for what a finding's monitor selects, or what its worker promises, so that an edit of
 * that shows and one of its sinks does not. It gives undefined for one that is not in force.
 */
export function basisFinder({ monitors, workers }: InForce): (finding: Finding) => string | undefined {
  let revisions: Map<string, string | undefined> | undefined;
  return (finding) => {
    const { workerId } = finding;
    if (workerId !== undefined) {
      revisions ??= new Map(workers.registered.map((one) => [one.worker.id, one.revisions.at(-1)?.hash]));
      return revisions.get(workerId);
    }
    const monitor = monitors.plan?.monitors.get(monitorOf(finding));
    if (!monitor) return undefined;
    const { select, where, rate, spec, incarnation } = monitor;
    return hashOf([
      incarnation,
      select,
      where,
      rate,
      (typeof spec === "string" && monitors.plan?.input.specs[spec]) || spec,
    ]);
  };
}
