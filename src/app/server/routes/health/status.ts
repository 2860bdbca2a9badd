import { version } from "../../../../base/version.js";
import { backlogsBy } from "../../../../store/notify/outbox-counts.js";
import { type Api, type App, currentDesiredState } from "../../api.js";
import { networkView } from "../../network-view.js";
import { MAX_CONCERNS } from "../../schemas/concerns.js";
import { type Status, statusSchema } from "../../schemas/status.js";
import { backstopViewer } from "../../views/backstop-view.js";
import { countConcerns } from "../../views/concern-counts.js";
import { monitorViewer } from "../../views/monitor-view.js";
import { sinkViewer } from "../../views/sink-view.js";
import { workerViewer } from "../../views/worker-view.js";
import { answers } from "../route-options.js";

/** The driver's account of a store that is away names its host and user. */
export function problemsOf({ daemon }: Api): string[] {
  return daemon.problems().map((problem) => (problem.startsWith("store: ") ? "store: cannot be reached" : problem));
}

export async function statusOf(api: Api): Promise<Status> {
  const { daemon, calls, startedAt } = api;
  const desired = await currentDesiredState(daemon);
  const { listed } = desired;
  const monitors = listed.monitors.map(await monitorViewer(daemon, desired));
  const viewSink = await sinkViewer(daemon, desired);
  const workers = listed.workers.map(await workerViewer(daemon, desired));
  const backstops = listed.backstops.map(await backstopViewer(daemon, desired));
  const backlogs = await backlogsBy(daemon.context.database, "sink");
  const concerns = await daemon.concerns();
  const problems = problemsOf(api);
  return {
    version,
    startedAt,
    demoReceiver: api.config.demoReceiver,
    ready: problems.length === 0,
    concerns: concerns.slice(0, MAX_CONCERNS),
    concernCounts: countConcerns(concerns).filter(({ count }) => count > 0),
    problems,
    faults: daemon.faults(desired).map(({ kind, id, setAside, reason }) => ({ kind, id, setAside, reason })),
    networks: [...daemon.networks.values()].map((network) => networkView(network, calls)),
    monitors: monitors.map(({ id, network, status }) => ({ id, network, status })),
    sinks: Object.entries(listed.sinks).map(([id, sink]) => ({
      id,
      type: sink.type,
      status: viewSink(sink, id).status,
    })),
    deadLetters: [...backlogs.values()].reduce((sum, { dead }) => sum + dead, 0),
    workers: workers.map(({ id, network, role, operator, functionName, status }) => {
      return { id, network, role, operator, functionName, status };
    }),
    backstops: backstops.map(({ subscriptionId, workerId, status }) => ({ subscriptionId, workerId, status })),
  };
}

export function statusRoute(app: App, api: Api): void {
  app.get("/status", answers("daemon", "See all that the daemon is doing", statusSchema), () => statusOf(api));
}
