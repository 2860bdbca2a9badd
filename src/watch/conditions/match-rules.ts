// The conditions that are judged by when a monitor's matches came. All times are ledgers' close times.
import type { LedgerStamp } from "../../chain/ledger/views.js";
import { secondsIn } from "./condition-schema.js";
import { type ConditionState, lastTime, type Tally } from "./condition-state.js";

/** Strangers choose the values of `by`, so there is a limit to how many are counted, and to how many can alarm. */
export const MAX_KEYS = 50_000;
export const MAX_ALARMS = 1_000;

/** How many matches a ledger has under each key. */
export type Counts = ReadonlyMap<string | undefined, number>;

export interface MatchRule {
  /** Judges as if the time were `now`, and dates what follows from that at `at`. */
  pass(state: ConditionState, now: number, at: LedgerStamp): void;
  /** Takes one ledger's matches. Says what it had to leave out, if anything. */
  count(state: ConditionState, counts: Counts, at: LedgerStamp): string | void;
  /** Ledgers have gone unread, and may have had matches. */
  doubt(state: ConditionState): void;
}

const instant = (closeTime: number) => new Date(closeTime * 1000).toISOString().replace(".000Z", "Z");

export function absenceRule(absentFor: string): MatchRule {
  const seconds = secondsIn(absentFor);
  return {
    pass(state, now, at) {
      const tally = state.get();
      if (!tally) return state.put({ times: [[now, 0]] });
      const since = lastTime(tally);
      if (tally.alarm || now - since < seconds) return;
      state.raise(tally, { at, message: `Nothing has matched for ${absentFor}, since ${instant(since)}` });
    },
    count(state, _counts, at) {
      const tally: Tally = { ...state.get(), times: [[at.closeTime, 1]] };
      state.put(tally);
      state.resolve(tally, { at, message: `Something has matched again, at ${instant(at.closeTime)}` });
    },
    doubt(state) {
      if (!state.get()?.alarm) state.drop(undefined);
    },
  };
}

export function rateRule({ count, within }: { count: number; within: string }): MatchRule {
  const seconds = secondsIn(within);
  const rate = `${count === 1 ? "once" : `${count} times`} within ${within}`;
  const about = (key: string | undefined) => (key === undefined ? rate : `${rate} for ${key}`);

  /** The fewest of the latest times that still tell whether it holds, now or later. */
  const recent = (times: Tally["times"], now: number) => {
    let total = 0;
    let start = times.length;
    while (start > 0 && total < count && times[start - 1]![0] > now - seconds) total += times[--start]![1];
    return { times: times.slice(start), holds: total >= count };
  };

  return {
    pass(state, now, at) {
      // An alarm's times are just enough, so it ends with the oldest.
      const lapsed = [...state.alarmed.values()].filter(({ times }) => (times[0]?.[0] ?? 0) <= now - seconds);
      for (const tally of lapsed) {
        state.resolve(tally, { at, message: `It no longer matches ${about(tally.key)}` });
        if (lastTime(tally) <= now - seconds) state.drop(tally.key);
      }
      for (const tally of state.waiting.values()) {
        if (state.alarmed.size >= MAX_ALARMS) break;
        if (recent(tally.times, now).holds) state.raise(tally, { at, message: `It has matched ${about(tally.key)}` });
        else state.put({ ...tally, isWaiting: undefined });
      }
      for (const tally of state.quiet.values()) {
        if (lastTime(tally) > now - seconds) break;
        state.drop(tally.key);
      }
    },
    count(state, counts, at) {
      let leftOut: string | undefined;
      for (const [key, added] of counts) {
        const before = state.get(key);
        const { times, holds } = recent([...(before?.times ?? []), [at.closeTime, added]], at.closeTime);
        const isWaiting = (holds && !before?.alarm && state.alarmed.size >= MAX_ALARMS) || undefined;
        const tally = { ...before, key, times, isWaiting };
        state.put(tally);
        if (!holds) state.resolve(tally, { at, message: `It no longer matches ${about(key)}` });
        if (!holds || tally.alarm) continue;
        if (!isWaiting) state.raise(tally, { at, message: `It has matched ${about(key)}` });
        else leftOut = `It has ${MAX_ALARMS} open alarms, and raises no more until some have ended`;
      }
      for (const key of state.quiet.keys()) {
        if (state.quiet.size <= MAX_KEYS) break;
        state.drop(key);
        leftOut ??= `Its by has had more than ${MAX_KEYS} values within ${within}, so the oldest counts are forgotten`;
      }
      return leftOut;
    },
    // What it has counted did happen.
    doubt() {},
  };
}
