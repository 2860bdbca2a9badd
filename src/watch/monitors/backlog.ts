import type { Match } from "../../decode/subscription.js";
import { isMutedAt } from "./monitor-schema.js";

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
  readonly mutedUntil?: string;
}

export interface Backlog {
  readonly stream: string;
  readonly sink: string;
  readonly pending: number;
  readonly dead: number;
}

const key = (monitor: string, sink: string) => `${monitor}\n${sink}`;

/**
 * Decides which matches enter the outbox. A monitor is suspended for one sink at a time, so that its other sinks
 * carry on, and only between ledgers, so that the recorded range is exactly what is missing. It resumes once half of
 * the backlog has gone.
 */
export class Admission {
  /** The suspensions that began, grew or ended. */
  readonly changed = new Set<Suspension>();
  private readonly open = new Map<string, Suspension>();
  /** How much waits in each lane, and the last ledger that it took a match of. */
  private readonly lanes = new Map<string, { size: number; at: number }>();

  constructor(
    private readonly network: string,
    private readonly routingOf: (monitor: string) => Routing | undefined,
    backlogs: readonly Backlog[],
    suspended: readonly Suspension[],
  ) {
    for (const { stream, sink, pending, dead } of backlogs) {
      this.lanes.set(key(stream, sink), { size: pending + dead, at: 0 });
    }
    for (const suspension of suspended) {
      const name = key(suspension.monitor, suspension.sink);
      const limit = routingOf(suspension.monitor)?.maxBacklog ?? Infinity;
      if ((this.lanes.get(name)?.size ?? 0) <= limit / 2) this.changed.add({ ...suspension, state: "ended" });
      else this.open.set(name, { ...suspension });
    }
  }

  /** Of the next matches, those to store, each with the sinks that take it. */
  accept(matches: readonly Match[]): { match: Match; sinks: string[] }[] {
    return matches.flatMap((match) => {
      const routing = this.routingOf(match.subscriptionId);
      if (!routing) return [];
      const { number: ledger, timestamp } = match.occurrence.block;
      if (isMutedAt(routing, timestamp)) return { match, sinks: [] };
      const sinks = routing.notify.filter((sink) => this.takes(match.subscriptionId, sink, ledger, routing.maxBacklog));
      return sinks.length > 0 || routing.notify.length === 0 ? { match, sinks } : [];
    });
  }

  private takes(monitor: string, sink: string, ledger: number, limit: number): boolean {
    const name = key(monitor, sink);
    const lane = this.lanes.get(name) ?? { size: 0, at: 0 };
    if (!this.open.has(name) && (lane.size < limit || lane.at === ledger)) {
      this.lanes.set(name, { size: lane.size + 1, at: ledger });
      return true;
    }
    const range = this.open.get(name) ?? {
      monitor,
      sink,
      network: this.network,
      fromLedger: ledger,
      toLedger: ledger,
      state: "suspended",
    };
    // A replay brings ledgers out of their order.
    range.fromLedger = Math.min(range.fromLedger, ledger);
    range.toLedger = Math.max(range.toLedger, ledger);
    this.open.set(name, range);
    this.changed.add(range);
    return false;
  }
}

/** An admission of matches that are few enough to hold at once. */
export function admit(
  network: string,
  matches: readonly Match[],
  routingOf: (monitor: string) => Routing | undefined,
  backlogs: readonly Backlog[],
  suspended: readonly Suspension[],
) {
  const admission = new Admission(network, routingOf, backlogs, suspended);
  return { accepted: admission.accept(matches), changed: [...admission.changed] };
}
