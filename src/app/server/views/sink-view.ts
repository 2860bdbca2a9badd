import type { SinkConfig } from "../../../notify/sinks/sink-schema.js";
import { backlogsBy, NO_BACKLOG } from "../../../store/notify/outbox-counts.js";
import type { Daemon } from "../../engine/daemon.js";
import type { DesiredState } from "../../engine/resources/desired-state.js";
import type * as View from "../schemas/index.js";
import { redacted } from "../sink-secrets.js";
import { faultsOf } from "./faults.js";

export async function sinkViewer(daemon: Daemon, desired: DesiredState) {
  const faultOf = faultsOf(daemon, desired, "sinks");
  const backlogs = await backlogsBy(daemon.context.database, "sink");
  return (sink: SinkConfig, id: string) => {
    const status: View.Sink["status"] = { ...(backlogs.get(id) ?? NO_BACKLOG), fault: faultOf(id) };
    return { ...redacted(sink), id, status };
  };
}
