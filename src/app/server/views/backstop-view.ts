import { noStats } from "../../../backstop/stats.js";
import { SqlBackstopStore } from "../../../store/backstop/backstop-store.js";
import type { BackstopConfig } from "../../config/config-schema.js";
import type { Daemon } from "../../engine/daemon.js";
import type { DesiredState } from "../../engine/resources/desired-state.js";
import type * as View from "../schemas/index.js";
import { faultsOf } from "./faults.js";

const EVERYTHING = { limit: 1_000_000 };

export async function backstopViewer(daemon: Daemon, desired: DesiredState) {
  const faultOf = faultsOf(daemon, desired, "backstops");
  const { items } = await new SqlBackstopStore(daemon.context.database).subscriptions(EVERYTHING);
  const cancelled = new Set(items.filter((row) => row.cancelledAt !== undefined).map((row) => row.subscriptionId));
  const stats = new Map([...daemon.networks.values()].flatMap(({ workers }) => [...workers.backstop.stats()]));
  const objections = new Map(
    [...daemon.networks.values()].flatMap(({ workers }) => [...workers.anchors.standDown.objections]),
  );
  const known = new Set(desired.listed.workers.map(({ id }) => id));
  const statusOf = ({ subscriptionId, workerId, manifestUrl }: BackstopConfig): View.Backstop["status"] => ({
    cancelled: cancelled.has(subscriptionId),
    standingDown: manifestUrl && !known.has(workerId) ? "it has no terms yet" : objections.get(workerId)?.reason,
    manifestError: manifestUrl && daemon.manifests.problems.get(subscriptionId),
    ...(stats.get(subscriptionId) ?? noStats()),
    fault: faultOf(subscriptionId),
  });
  return (backstop: BackstopConfig) => ({ ...backstop, status: statusOf(backstop) });
}
