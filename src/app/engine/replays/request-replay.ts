import { systemClock } from "../../../base/clock.js";
import { InputError } from "../../../base/errors.js";
import { resolveStart } from "../../../chain/feed/on-offer.js";
import { type Replay, ReplayStore } from "../../../store/watch/replay-store.js";
import { sourceStore } from "../../../store/watch/source-store.js";
import { conditionOf } from "../../../watch/conditions/condition-schema.js";
import { isMutedAt, type Monitor, UNTIL_UNMUTED } from "../../../watch/monitors/monitor-schema.js";
import type { NetworkContext } from "../context.js";

const MAX_RUNNING = 100;

export interface ReplayRequest {
  readonly from: number;
  /** Default: the last ledger that the source has read. */
  readonly to?: number;
  readonly sink?: string;
}

/** In Unix seconds. A mute ends by the ledger's time, which on a sandbox can be ahead of the host's. */
export function presentTime({ clock = systemClock, tip }: Partial<Pick<NetworkContext, "clock" | "tip">>): number {
  return Math.max(clock.date() / 1000, tip?.latest?.closeTime ?? 0);
}

/** A look-back goes on through a mute, and lists its matches as the source would. A replay is there to send them. */
export function whyNotReplayable(
  monitor: Monitor,
  { sink, toLedger }: Pick<Replay, "sink" | "toLedger">,
  time: number,
) {
  const { id, paused, notify, mutedUntil } = monitor;
  const condition = conditionOf(monitor);
  if (condition) return `${id} has a condition, ${condition}, which is about the present. It sends no matches`;
  if (paused) return `${id} is paused`;
  if (toLedger !== undefined && isMutedAt(monitor, time)) {
    return mutedUntil === UNTIL_UNMUTED ? `${id} is muted` : `${id} is muted until ${mutedUntil}`;
  }
  return sink === undefined || notify.includes(sink) ? undefined : `${id} does not notify ${sink}`;
}

/** Checks a range, and stores it for the replica that holds the source to read again. */
export async function requestReplay(
  context: Pick<NetworkContext, "database" | "client" | "archive" | "signal"> & Parameters<typeof presentTime>[0],
  monitor: Monitor,
  { from, to: givenTo, sink }: ReplayRequest,
): Promise<Replay> {
  const { database, client, signal } = context;
  const { id, network } = monitor;
  const refuse = (reason: string) => new InputError("not_replayable", reason);
  const obstacle = whyNotReplayable(monitor, { sink, toLedger: from }, presentTime(context));
  if (obstacle) throw refuse(obstacle);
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
