import { InputError } from "../../../base/errors.js";
import { followLedgers } from "../../../chain/feed/follow-ledgers.js";
import { matchMessage } from "../../../notify/outbox/message.js";
import { OutboxHistory } from "../../../store/notify/outbox-history.js";
import { OutboxStore } from "../../../store/notify/outbox-store.js";
import { type StoredSuspension, SuspensionStore } from "../../../store/notify/suspension-store.js";
import { sourceStore } from "../../../store/watch/source-store.js";
import { conditionOf } from "../../../watch/conditions/condition-schema.js";
import { admit } from "../../../watch/monitors/backlog.js";
import { keepToStoredChain } from "../../../watch/source/landmarks.js";
import type { Config, Resources } from "../../config/config-schema.js";
import { connect } from "../connect.js";
import type { EngineContext } from "../context.js";
import { LiveLists } from "../lists/live-lists.js";
import { MonitorPlan } from "./monitor-plan.js";

/**
 * Reads a suspended range again and queues its matches for the sink that missed them, under the ids they would have had.
 * If the backlog fills up again, the suspension stays `ended`, with what is left of its range.
 *
 * @example
 * await replaySuspension(daemon.context, daemon.desired.config.networks, daemon.desired.resources, 1);
 */
export async function replaySuspension(
  context: Pick<EngineContext, "database" | "components" | "logger" | "signal"> & Partial<Pick<EngineContext, "lists">>,
  networks: Config["networks"],
  { monitors, specs }: Resources,
  id: number,
): Promise<{ queued: number; suspension: StoredSuspension }> {
  const { database, signal } = context;
  let [suspension] = await new SuspensionStore(database).find({ id });
  if (!suspension) throw new InputError("not_found", `There is no suspension ${id}`);
  const { network, sink, state, fromLedger: from, toLedger: to, monitor: monitorId } = suspension;
  if (state !== "ended") {
    const reason =
      state === "suspended" ? "is still in force. Mend the sink, and replay its dead letters" : "has been replayed";
    throw new InputError("not_replayable", `Suspension ${id} ${reason}`);
  }
  const monitor = monitors.find((known) => known.id === monitorId && known.network === network);
  const settings = networks[network];
  if (!settings || !monitor?.notify.includes(sink)) {
    throw new InputError("not_replayable", `${monitorId} no longer notifies ${sink} on ${network}`);
  }
  if (monitor.paused || conditionOf(monitor)) {
    throw new InputError("not_replayable", `${monitorId} sends no matches at present`);
  }

  const { client, archive } = await connect(network, settings);
  keepToStoredChain({ client, archive }, await sourceStore(database).get(network));
  const { lists = new LiveLists(database) } = context;
  const plan = await MonitorPlan.compile(
    { ...context, network, settings, client, lists },
    { monitors: [monitor], specs },
  );
  const { decoder } = plan;
  await lists.refresh(plan.lists);
  const routing = { notify: [sink], maxBacklog: monitor.maxBacklog };
  let queued = 0;
  for await (const batch of followLedgers({ client, archive, needs: decoder.needs, from, to, signal })) {
    const matches = batch.slices.flatMap((slice) => decoder.decode(slice).matches);
    const backlogs = await new OutboxHistory(database).backlogs();
    const { accepted, changed } = admit(network, matches, () => routing, backlogs, []);
    const [overflow] = changed;
    const next = overflow?.fromLedger ?? batch.through + 1;
    const rest: StoredSuspension =
      next > to ? { ...suspension, state: "replayed" } : { ...suspension, fromLedger: next };
    await database.transaction(async (transaction) => {
      const entries = accepted.map(({ match, sinks }) => ({
        message: matchMessage(network, monitorId, match.occurrence, monitor.severity),
        sinks,
      }));
      await new OutboxStore(transaction).append(entries);
      await new SuspensionStore(transaction).save(rest);
    });
    suspension = rest;
    queued += accepted.length;
    if (overflow) break;
  }
  return { queued, suspension };
}
