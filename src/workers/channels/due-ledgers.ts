import { getOrAdd } from "../../base/get-or-add.js";
import type { FixedSchedule } from "../triggers/schedule.js";
import { nextDue } from "../triggers/schedule.js";

/** The public networks' pace. A network that closes ledgers faster needs fewer accounts, never more. */
export const LEDGER_MS = 5_000;
/** Long enough to hold a yearly schedule's next turn. */
const HORIZON_MS = 400 * 86_400_000;
/** Roughly how many due times each of the two passes works out. A cron's takes 0.1 ms. */
const LOOKUPS = 20_000;
const MOST_TURNS = 500;
/** What may be spent on taking frequent schedules through a whole day. An interval's due time is mere arithmetic. */
const LOOKUPS_FOR_A_DAY = { cron: 40_000, interval: 200_000 };
/** A day, with the hour that daylight saving may add. */
const DAY_LEDGERS = (25 * 3_600_000) / LEDGER_MS;
/** Enough for a schedule of a minute. */
const MOST_TURNS_FOR_A_DAY = 1_500;
const MOST_CLOSER_LOOKS = 20;
/** How far a closer look reaches to either side of a busy ledger. */
const NEARBY_LEDGERS = 12;

/** Workers that come due together, because they have the same schedule. */
export interface Scheduled {
  readonly schedule: FixedSchedule;
  readonly workers: number;
}

export interface DueLedgers<Group> {
  /** In order of time. `ledger` counts periods of `LEDGER_MS` since 1970, and is no network's sequence. */
  readonly ledgers: readonly { readonly ledger: number; readonly groups: readonly Group[] }[];
  /** Every due time until then is listed. After it, those of frequent schedules are listed only near busy ledgers. */
  readonly completeUntilMs: number;
}

/** A worker makes one call a ledger at most, so several due times within a ledger count as one. */
function nextLedger({ schedule }: Scheduled, after: number): number {
  return Math.ceil((nextDue(schedule, after * LEDGER_MS) ?? Infinity) / LEDGER_MS);
}

export function workersIn(groups: readonly Scheduled[]): number {
  return groups.reduce((sum, { workers }) => sum + workers, 0);
}

/**
 * Finds the ledgers in which schedules come due, with a bounded amount of work. It yields after each small step.
 *
 * Every schedule is followed for the same number of turns, which takes a monthly one through a year, and then to the
 * end of the coming day if the work allows. Frequent ones are asked again around the busiest ledgers that they did not reach.
 */
export function* dueLedgers<Group extends Scheduled>(
  groups: readonly Group[],
  nowMs: number,
): Generator<void, DueLedgers<Group>> {
  const now = Math.floor(nowMs / LEDGER_MS);
  const horizon = now + HORIZON_MS / LEDGER_MS;
  const due = new Map<number, Group[]>();
  const add = (ledger: number, group: Group) => getOrAdd(due, ledger, () => []).push(group);

  const turns = shareOfLookups(groups.length, MOST_TURNS);
  const crons = groups.filter(({ schedule }) => schedule.kind === "cron").length;
  const turnsForADay = {
    cron: Math.min(MOST_TURNS_FOR_A_DAY, LOOKUPS_FOR_A_DAY.cron / crons),
    interval: Math.min(MOST_TURNS_FOR_A_DAY, LOOKUPS_FOR_A_DAY.interval / (groups.length - crons)),
  };
  /** The last ledger found for each schedule that ran out of turns before the horizon. */
  const reached = new Map<Group, number>();
  let complete = horizon;
  for (const group of groups) {
    let ledger = now;
    for (let turn = 0; ledger <= horizon; turn++) {
      const finishingTheDay = ledger < now + DAY_LEDGERS && turn < turnsForADay[group.schedule.kind];
      if (turn >= turns && !finishingTheDay) break;
      ledger = nextLedger(group, ledger);
      if (ledger <= horizon) add(ledger, group);
      yield;
    }
    if (ledger < horizon) reached.set(group, ledger);
    complete = Math.min(complete, ledger);
  }

  const looks = shareOfLookups(reached.size * NEARBY_LEDGERS, MOST_CLOSER_LOOKS);
  const busiest = busiestAfter(due, complete, looks);
  for (const [group, last] of reached) {
    let asked = last;
    for (const busy of busiest) {
      const end = busy + NEARBY_LEDGERS;
      for (asked = Math.max(asked, busy - NEARBY_LEDGERS - 1); asked < end; ) {
        const ledger = nextLedger(group, asked);
        if (ledger <= end) add(ledger, group);
        asked = Math.min(ledger, end);
        yield;
      }
    }
  }

  yield;
  const inOrder = Array.from(Float64Array.from(due.keys()).sort());
  const ledgers = inOrder.map((ledger) => ({ ledger, groups: due.get(ledger) ?? [] }));
  return { ledgers, completeUntilMs: complete * LEDGER_MS };
}

function shareOfLookups(sharers: number, most: number): number {
  return Math.max(2, Math.min(most, Math.floor(LOOKUPS / sharers)));
}

/** In order of time. */
function busiestAfter(due: ReadonlyMap<number, readonly Scheduled[]>, after: number, count: number): number[] {
  const later = [...due].filter(([ledger]) => ledger > after);
  const weighed = later.map(([ledger, groups]) => ({ ledger, workers: workersIn(groups) }));
  const busiest = weighed.sort((a, b) => b.workers - a.workers).slice(0, count);
  return busiest.map(({ ledger }) => ledger).sort((a, b) => a - b);
}
