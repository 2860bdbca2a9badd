import { InputError } from "../../../base/errors.js";
import { resolveStart } from "../../../chain/feed/on-offer.js";
import { type Replay, ReplayStore } from "../../../store/watch/replay-store.js";
import { sourceStore } from "../../../store/watch/source-store.js";
import { conditionOf } from "../../../watch/conditions/condition-schema.js";
import type { Monitor } from "../../../watch/monitors/monitor-schema.js";
import type { NetworkContext } from "../context.js";

const MAX_RUNNING = 100;

export interface ReplayRequest {
  readonly from: number;
  /** Default: the last ledger that the source has read. */
  readonly to?: number;
  readonly sink?: string;
}

/** Checks a range, and stores it for the replica that holds the source to read again. */
export async function requestReplay(
  context: Pick<NetworkContext, "database" | "client" | "archive" | "signal">,
  monitor: Monitor,
  { from, to: givenTo, sink }: ReplayRequest,
): Promise<Replay> {
  const { database, client, signal } = context;
  const { id, network } = monitor;
  const refuse = (reason: string) => new InputError("not_replayable", reason);
  const condition = conditionOf(monitor);
  if (condition) throw refuse(`${id} has a condition, ${condition}, which is about the present. It sends no matches`);
  if (monitor.paused) throw refuse(`${id} is paused`);
  if (sink !== undefined && !monitor.notify.includes(sink)) throw refuse(`${id} does not notify ${sink}`);
  const cursor = (await sourceStore(database).get(network))?.cursor ?? 0;
  const to = givenTo ?? cursor;
  if (Math.max(from, to) > cursor)
    throw refuse(`Only ledgers up to ${cursor} have been read, and the monitor will see the later ones`);
  if (from > to) throw new InputError("invalid_range", `The range is empty: from ${from} is after to ${to}`);
  await resolveStart(context, from, await client.bounds(signal));
  const store = new ReplayStore(database);
  const running = (await store.running(network)).filter(({ toLedger }) => toLedger !== undefined);
  if (running.length >= MAX_RUNNING) throw refuse(`${MAX_RUNNING} replays are already running on ${network}`);
  return store.add({ network, monitor: id, sink, fromLedger: from, toLedger: to });
}
