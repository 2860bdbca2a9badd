import { sinkFailures } from "../../../store/app/trouble-queries.js";
import { EpisodeStore } from "../../../store/notify/episode-store.js";
import { backlogsBy } from "../../../store/notify/outbox-counts.js";
import type { Finding } from "../concerns/finding.js";
import { counted, type DaemonParts, firstNetwork, hasSink } from "./parts.js";

/** Sinks that fail, that have dead letters, or that are gone while alerts wait for them. */
export async function sinkFindings(parts: DaemonParts): Promise<Finding[]> {
  const { database } = parts.context;
  const backlogs = await backlogsBy(database, "sink");
  if (backlogs.size === 0) return [];
  const store = new EpisodeStore(database);
  const [stateOf, failures] = [await store.states(), await sinkFailures(database)];
  const found: Finding[] = [];
  for (const [sink, backlog] of backlogs) {
    const about = { network: firstNetwork(parts), data: { sink } };
    if (!hasSink(parts, sink)) {
      const alerts = counted(backlog.pending + backlog.dead, "undelivered alert");
      const data = { sink, state: backlog.pending > 0 ? "pending" : "dead" };
      const message = `There is no sink named ${sink} any more, and it has ${alerts}`;
      found.push({ ...about, type: "sink.stranded", message, data });
      continue;
    }
    const { pending, dead, failure, isRetrying } = stateOf(sink);
    const reason = failure?.reason ?? failures.get(sink);
    if (pending > 0 && (failure || isRetrying)) {
      const message = `The sink ${sink} is failing, with ${counted(pending, "alert")} waiting: ${reason}`;
      found.push({ ...about, type: "sink.failing", message, severity: failure ? "critical" : "warning" });
    }
    if (dead > 0) {
      const error = (await store.example(sink, "dead"))?.error;
      const message = `The sink ${sink} has ${counted(dead, "dead letter")}${error ? `: ${error}` : ""}`;
      // While nothing has been delivered since, the next alert is likely to be lost too.
      found.push({ ...about, type: "delivery.dead", message, severity: reason === undefined ? "warning" : "critical" });
    }
  }
  return found;
}
