import type { Match } from "../decode/subscription.js";

/** Ledgers whose matches one sink did not get, because too many were already waiting for it. */
export interface Suspension {
  /** Absent until it is stored. */
  readonly id?: number;
  readonly monitor: string;
  readonly sink: string;
  readonly network: string;
  fromLedger: number;
  toLedger: number;
  /** `ended` awaits a replay. */
  state: "suspended" | "ended" | "replayed";
}

export interface Routing {
  readonly notify: readonly string[];
  readonly maxBacklog: number;
}

export interface Admission {
  /** The matches to store, each with the sinks that take it. */
  readonly accepted: { match: Match; sinks: string[] }[];
  /** The suspensions that began, grew or ended. */
  readonly changed: Suspension[];
}

/**
 * Decides which matches enter the outbox. A monitor is suspended for one sink at a time, so that its other sinks
 * carry on, and only between ledgers, so that the recorded range is exactly what is missing. It resumes once half of
 * the backlog has gone.
 */
export function admit(
  network: string,
  matches: readonly Match[],
  routingOf: (monitor: string) => Routing | undefined,
  backlogs: readonly { stream: string; sink: string; pending: number; dead: number }[],
  suspended: readonly Suspension[],
): Admission {
  const key = (monitor: string, sink: string) => `${monitor}\n${sink}`;
  const lanes = new Map(
    backlogs.map((lane) => [key(lane.stream, lane.sink), { size: lane.pending + lane.dead, at: 0 }]),
  );
  const open = new Map<string, Suspension>();
  const changed = new Set<Suspension>();
  for (const suspension of suspended) {
    const name = key(suspension.monitor, suspension.sink);
    const limit = routingOf(suspension.monitor)?.maxBacklog ?? Infinity;
    if ((lanes.get(name)?.size ?? 0) <= limit / 2) changed.add({ ...suspension, state: "ended" });
    else open.set(name, { ...suspension });
  }

  const takes = (monitor: string, sink: string, ledger: number, limit: number): boolean => {
    const name = key(monitor, sink);
    const lane = lanes.get(name) ?? { size: 0, at: 0 };
    if (!open.has(name) && (lane.size < limit || lane.at === ledger)) {
      lanes.set(name, { size: lane.size + 1, at: ledger });
      return true;
    }
    const range = open.get(name) ?? {
      monitor,
      sink,
      network,
      fromLedger: ledger,
      toLedger: ledger,
      state: "suspended",
    };
    range.toLedger = ledger;
    open.set(name, range);
    changed.add(range);
    return false;
  };

  const accepted: Admission["accepted"] = [];
  for (const match of matches) {
    const routing = routingOf(match.subscriptionId);
    if (!routing) continue;
    const ledger = match.occurrence.block.number;
    const sinks = routing.notify.filter((sink) => takes(match.subscriptionId, sink, ledger, routing.maxBacklog));
    if (sinks.length > 0 || routing.notify.length === 0) accepted.push({ match, sinks });
  }
  return { accepted, changed: [...changed] };
}
