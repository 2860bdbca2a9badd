import { version } from "../../../base/version.js";
import { type Api, type App, currentDesiredState } from "../api.js";
import { networkView } from "../network-view.js";
import { backstopStatuses, monitorStatuses, sinkStatuses, workerStatuses } from "../resource-status.js";
import { type Status, statusSchema } from "../schemas/status.js";
import { answers } from "./route-options.js";

/** The driver's account of a store that is away names its host and user. */
export function problemsOf({ daemon }: Api): string[] {
  return daemon.problems().map((problem) => (problem.startsWith("store: ") ? "store: cannot be reached" : problem));
}

export async function statusOf(api: Api): Promise<Status> {
  const { daemon, calls, startedAt } = api;
  const desired = await currentDesiredState(daemon);
  const resources = desired.listed;
  const ofMonitor = await monitorStatuses(daemon, desired);
  const ofSink = await sinkStatuses(daemon, desired);
  const ofWorker = await workerStatuses(daemon, desired);
  const ofBackstop = await backstopStatuses(daemon, desired);
  const problems = problemsOf(api);
  return {
    version,
    startedAt,
    ready: problems.length === 0,
    problems,
    faults: daemon.faults(desired).map(({ kind, id, setAside, reason }) => ({ kind, id, setAside, reason })),
    networks: [...daemon.networks.values()].map((network) => networkView(network, calls)),
    monitors: resources.monitors.map((monitor) => ({
      id: monitor.id,
      network: monitor.network,
      status: ofMonitor(monitor),
    })),
    sinks: Object.entries(resources.sinks).map(([id, { type }]) => ({ id, type, status: ofSink(id) })),
    workers: resources.workers.map((worker) => {
      const { id, network, role, operator, functionName } = worker;
      return { id, network, role, operator, functionName, status: ofWorker(worker) };
    }),
    backstops: resources.backstops.map((backstop) => ({
      subscriptionId: backstop.subscriptionId,
      workerId: backstop.workerId,
      status: ofBackstop(backstop),
    })),
  };
}

export function statusRoute(app: App, api: Api): void {
  app.get("/status", answers("daemon", "See all that the daemon is doing", statusSchema), () => statusOf(api));
}
