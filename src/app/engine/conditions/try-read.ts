import type { SorobanRpcClient } from "../../../chain/rpc/client.js";
import { describeReading } from "../../../watch/conditions/read-rule.js";
import type { MonitorPlan } from "../monitors/monitor-plan.js";
import { readingOf } from "./read-conditions.js";
import { stateReader } from "./state-reader.js";

/** Says what the `read` of a plan's one monitor gives now. Undefined if it has none. */
export async function tryRead({ input, conditions }: MonitorPlan, client: SorobanRpcClient, signal?: AbortSignal) {
  const [read] = conditions.reads.values();
  if (!read) return undefined;
  const reading = await readingOf(read, stateReader(client, { signal }));
  if ("failure" in reading) return { fails: true, text: `Its read fails: ${reading.failure}` };
  return { fails: false, text: describeReading(input.monitors[0]?.when ?? "", reading) };
}
