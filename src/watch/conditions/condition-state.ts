import type { LedgerStamp } from "../../chain/ledger/views.js";
import type { Value } from "../../chain/xdr/value.js";
import { ALARM, RESOLVED, type Severity } from "../../notify/outbox/message.js";
import type { Condition } from "./condition-schema.js";

/** What is said of an alarm's beginning or its end. */
export interface Word {
  readonly at: LedgerStamp;
  readonly message: string;
  readonly result?: Value;
}

export interface Alarm extends Word {
  /** Those that have been told, and so are owed its end. */
  readonly sinks: string[];
}

/** What is known under one key of a condition. Only a rate with `by` has more than one. */
export interface Tally {
  readonly key?: string;
  /** The latest matches, oldest first, as close times with how many each had. */
  times: [closeTime: number, count: number][];
  alarm?: Alarm;
  /** Set where it would have an alarm, if the monitor did not have too many. */
  isWaiting?: boolean;
}

export interface Head {
  readonly condition: Condition;
  /** Stands for what the monitor watched. What has been counted does not hold under other terms. */
  readonly terms: string;
  /** Goes into its alerts' ids, so that one which begins afresh within a ledger is not taken for a repeat. */
  readonly generation: string;
  /** The ledger of the last read that changed anything. */
  changedIn?: number;
  severity?: Severity;
  /** How many gaps the source had recorded when this was last judged. */
  gaps: number;
  /** The ledger since which no running daemon has declared the monitor. */
  missingFrom?: number;
  /** Set while its read fails. */
  failure?: { readonly since: number; readonly reason: string; readonly isTold: boolean };
}

export interface Transition {
  readonly type: typeof ALARM | typeof RESOLVED;
  readonly state: ConditionState;
  readonly key: string | undefined;
  readonly alarm: Alarm;
  readonly word: Word;
}

export const lastTime = ({ times }: Tally) => times.at(-1)?.[0] ?? 0;

/** What is remembered of one monitor's condition, and what of that has yet to be stored. */
export class ConditionState {
  /** The tallies without an alarm, the one that matched longest ago first. */
  readonly quiet = new Map<string | undefined, Tally>();
  readonly alarmed = new Map<string | undefined, Tally>();
  /** Those of `quiet` that are waiting. */
  readonly waiting = new Map<string | undefined, Tally>();
  readonly unsavedKeys = new Set<string | undefined>();
  isHeadUnsaved = false;

  constructor(
    readonly monitor: string,
    readonly head: Head,
    tallies: readonly Tally[],
    private readonly onTransition: (transition: Transition) => void,
  ) {
    for (const tally of tallies.toSorted((a, b) => lastTime(a) - lastTime(b))) this.place(tally);
  }

  get(key?: string): Tally | undefined {
    return this.alarmed.get(key) ?? this.quiet.get(key);
  }

  put(tally: Tally): void {
    this.drop(tally.key);
    this.place(tally);
  }

  drop(key: string | undefined): void {
    this.quiet.delete(key);
    this.alarmed.delete(key);
    this.waiting.delete(key);
    this.unsavedKeys.add(key);
  }

  amend(change: Partial<Head>): void {
    Object.assign(this.head, change);
    this.isHeadUnsaved = true;
  }

  raise(tally: Tally, word: Word): void {
    const alarm = { ...word, sinks: [] };
    this.put({ ...tally, alarm, isWaiting: undefined });
    this.onTransition({ type: ALARM, state: this, key: tally.key, alarm, word });
  }

  resolve({ alarm, ...tally }: Tally, word: Word): void {
    if (!alarm) return;
    this.put(tally);
    this.onTransition({ type: RESOLVED, state: this, key: tally.key, alarm, word });
  }

  private place(tally: Tally): void {
    (tally.alarm ? this.alarmed : this.quiet).set(tally.key, tally);
    if (tally.isWaiting) this.waiting.set(tally.key, tally);
  }
}
