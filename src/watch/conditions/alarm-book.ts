import { hash } from "node:crypto";
import { getOrAdd } from "../../base/get-or-add.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import { ALARM, alarmMessage, type Message } from "../../notify/outbox/message.js";
import { isMutedAt, type Monitor } from "../monitors/monitor-schema.js";
import { conditionOf } from "./condition-schema.js";
import { type Alarm, ConditionState, type Head, type Tally, type Transition } from "./condition-state.js";

/** A monitor whose daemon has stopped keeps its alarms for this long, so that a restart neither ends nor repeats them. */
const RETURN_LEDGERS = 120;

export interface StoredCondition {
  readonly monitor: string;
  readonly head: Head;
  readonly tallies: readonly Tally[];
}

export interface Surroundings {
  /** All of the network's, paused ones too. */
  readonly monitors: ReadonlyMap<string, Monitor>;
  /** Whether a monitor's condition is one that this book judges. */
  readonly isOwn: (monitor: Monitor) => boolean;
  /** Those that are absent because the daemon that declared them has stopped. */
  readonly mayReturn: ReadonlySet<string>;
  /** How many gaps the source has recorded. */
  readonly gaps: number;
}

export interface Audience {
  /** Whether a sink has as much of this monitor's waiting as it may have. */
  isFull(monitor: Monitor, sink: string): boolean;
  exists(sink: string): boolean;
}

/** A selector may have thousands of addresses, so each monitor is hashed once. */
const knownTerms = new WeakMap<Monitor, string>();

/** Stored state whose `terms` differ from this is that of another condition, and ends with the next ledger. */
export function termsOf(monitor: Monitor): string {
  const { select, where, includeFailed, absentFor, rate, read, when, incarnation } = monitor;
  const terms = [select, where, includeFailed, absentFor, rate, read, when, incarnation];
  return getOrAdd(knownTerms, monitor, () => hash("sha256", JSON.stringify(terms)));
}

/** The state of some conditions on one network. Whoever judges them stores its changes together with its messages. */
export class AlarmBook {
  readonly states = new Map<string, ConditionState>();
  /** The monitors whose stored state is to be deleted, before any is written. */
  readonly ended = new Set<string>();
  private transitions: Transition[] = [];

  constructor(
    protected readonly network: string,
    stored: readonly StoredCondition[],
    private readonly newGeneration: () => string,
  ) {
    for (const { monitor, head, tallies } of stored) this.open(monitor, head, tallies);
  }

  /**
   * Ends what was kept for monitors that are gone, paused or changed, and begins afresh for new ones. Gives the states
   * of those that have not seen every ledger since they were last judged.
   */
  reconcile({ monitors, isOwn, mayReturn, gaps }: Surroundings, at: LedgerStamp): ConditionState[] {
    for (const state of this.states.values()) {
      const monitor = monitors.get(state.monitor);
      const { missingFrom = at.sequence, terms } = state.head;
      if (monitor?.paused) this.end(state, at, "paused");
      else if (monitor && termsOf(monitor) !== terms) this.end(state, at, "changed");
      else if (monitor) continue;
      else if (!mayReturn.has(state.monitor) || at.sequence - missingFrom >= RETURN_LEDGERS)
        this.end(state, at, "removed");
      else if (state.head.missingFrom === undefined) state.amend({ missingFrom });
    }
    const interrupted: ConditionState[] = [];
    for (const monitor of monitors.values()) {
      const condition = conditionOf(monitor);
      if (monitor.paused || !condition || !isOwn(monitor)) continue;
      const { id, severity } = monitor;
      const known = this.states.get(id);
      const state =
        known ?? this.open(id, { condition, terms: termsOf(monitor), generation: this.newGeneration(), gaps }, []);
      const isInterrupted = state.head.gaps !== gaps || state.head.missingFrom !== undefined;
      if (isInterrupted) interrupted.push(state);
      if (!known || isInterrupted || severity !== state.head.severity)
        state.amend({ gaps, severity, missingFrom: undefined });
    }
    return interrupted;
  }

  /**
   * The messages for what has happened since the last call. An alarm that a sink has not heard of, since the monitor
   * was muted or the sink is new or full, is sent once it can be, if it still holds. Its end goes to whoever heard of it.
   */
  takeMessages(monitors: ReadonlyMap<string, Monitor>, audience: Audience, now: LedgerStamp) {
    const tell = (state: ConditionState, key: string | undefined, alarm: Alarm, at: LedgerStamp) => {
      const monitor = monitors.get(state.monitor);
      if (!monitor || isMutedAt(monitor, at.closeTime)) return [];
      const sinks = monitor.notify.filter((sink) => !alarm.sinks.includes(sink) && !audience.isFull(monitor, sink));
      alarm.sinks.push(...sinks);
      if (sinks.length > 0) state.unsavedKeys.add(key);
      return sinks;
    };
    const entries = this.transitions.map((transition) => {
      const { type, state, key, alarm } = transition;
      const sinks =
        type === ALARM ? tell(state, key, alarm, alarm.at) : alarm.sinks.filter((sink) => audience.exists(sink));
      return { message: this.messageOf(transition), sinks };
    });
    this.transitions = [];
    for (const state of this.states.values()) {
      for (const { key, alarm } of state.alarmed.values()) {
        const sinks = alarm ? tell(state, key, alarm, now) : [];
        if (alarm && sinks.length > 0)
          entries.push({ message: this.messageOf({ type: ALARM, state, key, alarm, word: alarm }), sinks });
      }
    }
    return entries;
  }

  private messageOf({ type, state: { monitor, head }, key, alarm, word }: Transition): Message {
    const { severity, condition } = head;
    const { at, result, message } = word;
    const when = { raisedIn: alarm.at.sequence, ledger: at.sequence };
    const data = { monitor, network: this.network, severity, condition, key, ...when, result, message };
    return alarmMessage(type, data, at.closeTime, head.generation);
  }

  private open(monitor: string, head: Head, tallies: readonly Tally[]): ConditionState {
    const state = new ConditionState(monitor, head, tallies, (transition) => this.transitions.push(transition));
    this.states.set(monitor, state);
    return state;
  }

  private end(state: ConditionState, at: LedgerStamp, how: "paused" | "changed" | "removed"): void {
    const message = `The monitor was ${how}, which ends this alarm. Its cause may remain`;
    for (const tally of [...state.alarmed.values()]) state.resolve(tally, { at, message });
    this.states.delete(state.monitor);
    this.ended.add(state.monitor);
  }
}
