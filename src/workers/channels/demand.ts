import type { LedgerStamp } from "../../chain/ledger/views.js";
import { kindOf } from "../triggers/kinds.js";
import { scheduleOf } from "../triggers/time.js";
import { type DueLedgers, dueLedgers, LEDGER_MS, type Scheduled, workersIn } from "./due-ledgers.js";
import { type Aim, longestQueue, type Patience, patienceOf, type TimedWorker } from "./patience.js";

/** The worst moment for some number of accounts. */
export interface Crowding {
  /** In Unix milliseconds. Undefined if no fixed schedule has a part in it. */
  readonly atMs: number | undefined;
  /** The windows that wait for an account then. */
  readonly windows: number;
  /** How many of those have no fixed due time, and so may not be there. */
  readonly unscheduled: number;
  /** How many would not land in time. */
  readonly over: number;
}

/** What a set of workers asks of the accounts that send their calls. */
export interface Demand {
  /** The fewest accounts that land every window within half its bound. */
  readonly accounts: number;
  /** From then on, in ledger time, a new forecast may find a busier moment. */
  readonly staleAtMs: number;
  /** Undefined if this many accounts are enough for the aim. */
  crowding(accounts: number, aim: Aim): Crowding | undefined;
}

interface Group extends Scheduled {
  readonly patience: readonly Patience[];
}

interface Queues {
  readonly groups: readonly Group[];
  readonly ledgers: DueLedgers<Group>["ledgers"];
  /** The workers with no fixed due time that are taken to be due in every ledger that is looked at. */
  readonly unscheduled: readonly Patience[];
}

const FRESH_FOR_MS = { least: 600_000, most: 86_400_000 };

const triggerOf = ({ trigger }: TimedWorker) => kindOf(trigger).crowdKey(trigger);

function groupsOf(workers: readonly TimedWorker[]): Omit<Queues, "ledgers"> {
  const byTrigger = new Map<string, { trigger: TimedWorker["trigger"]; patience: Patience[] }>();
  for (const [worker, patience] of patienceOf(workers, triggerOf)) {
    const key = triggerOf(worker);
    if (!byTrigger.get(key)?.patience.push(patience)) byTrigger.set(key, { ...worker, patience: [patience] });
  }
  const groups: Group[] = [];
  let afterLast: Patience[] = [];
  // One event or one change of state wakes all who listen for it. Unrelated ones are not taken to coincide.
  let mostListeners: Patience[] = [];
  for (const { trigger, patience } of byTrigger.values()) {
    const schedule = scheduleOf(trigger);
    if (!schedule) mostListeners = patience.length > mostListeners.length ? patience : mostListeners;
    else if (schedule.kind === "after-last") afterLast = patience;
    else groups.push({ schedule, workers: patience.length, patience });
  }
  return { groups, unscheduled: [...afterLast, ...mostListeners] };
}

/** Calls a ledger, for ever. More than there are accounts makes a queue that no bound is long enough for. */
function steadyLoad(workers: readonly TimedWorker[]): number {
  let load = 0;
  for (const { trigger } of workers) {
    const schedule = scheduleOf(trigger);
    if (schedule && "everyMs" in schedule) load += Math.min(1, LEDGER_MS / schedule.everyMs);
  }
  // Twelve twelfths add up to a little over one.
  return Math.ceil(load - 1e-6);
}

/** Windows are taken to be served in the order in which they come due, and those of one ledger in the worst order. */
function crowdingOf({ groups, ledgers, unscheduled }: Queues, accounts: number, aim: Aim): Crowding | undefined {
  const limitOf = (all: readonly Patience[]) =>
    all.reduce((least, patience) => Math.min(least, longestQueue(patience, accounts, aim)), Infinity);
  const limits = new Map(groups.map((group) => [group, limitOf(group.patience)]));
  const unscheduledLimit = limitOf(unscheduled);
  let worst: Crowding | undefined;
  const consider = (atMs: number | undefined, waiting: number, due: readonly Group[]) => {
    const windows = waiting + unscheduled.length;
    let exposed = windows > unscheduledLimit ? unscheduled.length : 0;
    let places = unscheduledLimit;
    for (const group of due) {
      const limit = limits.get(group) ?? Infinity;
      if (windows > limit) exposed += group.workers;
      places = Math.min(places, limit);
    }
    const over = Math.min(exposed, windows - places);
    if (over > (worst?.over ?? 0)) worst = { atMs, windows, unscheduled: unscheduled.length, over };
  };

  consider(undefined, 0, []);
  let [waiting, previous] = [0, 0];
  for (const { ledger, groups: due } of ledgers) {
    waiting = Math.max(0, waiting - (ledger - previous) * accounts) + workersIn(due);
    previous = ledger;
    consider(ledger * LEDGER_MS, waiting, due);
  }
  return worst;
}

/**
 * Works out how many accounts these workers need, given that an account sends one call a ledger. It is pure, and
 * yields after each small step so that its caller can let other work run.
 */
export function* forecastDemand(all: readonly TimedWorker[], tip: LedgerStamp): Generator<void, Demand> {
  const nowMs = tip.closeTime * 1000;
  const workers = all.filter(({ activeUntil = Infinity }) => activeUntil > tip.sequence);
  // A worker makes one call at a time.
  if (workers.length <= 1) return { accounts: 1, staleAtMs: Infinity, crowding: () => undefined };

  const { groups, unscheduled } = groupsOf(workers);
  yield;
  const { ledgers, completeUntilMs } = yield* dueLedgers(groups, nowMs);
  const crowding = (accounts: number, aim: Aim) => crowdingOf({ groups, ledgers, unscheduled }, accounts, aim);
  let [least, most] = [Math.max(1, steadyLoad(workers)), workers.length];
  while (least < most) {
    yield;
    const middle = Math.floor((least + most) / 2);
    if (crowding(middle, "half")) least = middle + 1;
    else most = middle;
  }
  const freshForMs = Math.max(FRESH_FOR_MS.least, Math.min(FRESH_FOR_MS.most, (completeUntilMs - nowMs) / 2));
  return { accounts: least, staleAtMs: nowMs + freshForMs, crowding };
}
