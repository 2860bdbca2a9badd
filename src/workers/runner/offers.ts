import type { Worker } from "../definition/worker-schema.js";
import { DEFAULT_PAID_ATTEMPTS, isPaused } from "../firing/retries.js";
import { kindOf } from "../triggers/kinds.js";
import { graceEnd, inDoubt, type OwedWindow } from "../windows/window.js";
import type { StoredWindow, Tries } from "../worker-store.js";
import { leadOf, newestOf, type Queue } from "./backlog.js";

/** What a call that is sent now can still achieve for its queue, best first. */
export const URGENCIES = ["in-time", "late", "arrears"] as const;
export type Urgency = (typeof URGENCIES)[number];

/** The next call of one queue. */
export interface Offer {
  /** The window whose arguments the call takes: the oldest, or under `fire-once` the newest. */
  readonly window: OwedWindow;
  readonly oldest: OwedWindow;
  readonly newest: OwedWindow;
  readonly urgency: Urgency;
  readonly tries: Tries | undefined;
  /** Over the whole queue, since under `fire-once` a newer window takes over the call of one that fell short. */
  readonly shortfalls: number;
  /** Set if the queue rests. */
  readonly refusedLedger?: number;
  readonly reviewedUnder?: string;
  /** No other call of its worker may be under way. */
  readonly serial: boolean;
}

export interface Offers {
  /** Calls that can be made now, in the order in which they want an account. */
  readonly offers: Offer[];
  /** Queues that rest after a refusal, and are due to be simulated again. */
  readonly rechecks: Offer[];
  /** The leads of the queues that have used up their paid attempts. */
  readonly exhausted: StoredWindow[];
  readonly owed: number;
  /** It has a call to make that its contract has not refused. */
  readonly ahead: boolean;
}

/** How many tries after the first a worker has had in this ledger. */
export interface Retried {
  inGrace: number;
  arrears: number;
}

export interface Planning {
  readonly worker: Worker;
  readonly operator: string;
  readonly tip: number;
  readonly retried: Retried;
  /** The hash of the revision that the queues' calls were compared with. */
  readonly reviewedUnder?: string;
  /** Its calls have been found to spoil each other. */
  readonly goesAlone?: boolean;
  /** Whether the queue may be called for at all in this ledger. */
  wants(queue: Queue): boolean;
}

/** More than any daemon has accounts for. The rest are offered as these land. */
const FIRST_TRIES = 64;
/** For each ledger, so that a great backlog that keeps failing costs no more than a small one. */
export const RETRIES: Retried = { inGrace: 20, arrears: 8 };

/** Keeps the queues with the lowest keys, without sorting the others. */
class Shortlist {
  private readonly entries: { key: number; queue: Queue }[] = [];

  constructor(private readonly size: number) {}

  get queues(): Queue[] {
    return this.entries.map(({ queue }) => queue);
  }

  add(key: number, queue: Queue): void {
    const { entries, size } = this;
    if (entries.length >= size && key >= (entries.at(-1)?.key ?? -Infinity)) return;
    entries.splice(entries.findLastIndex((entry) => entry.key <= key) + 1, 0, { key, queue });
    if (entries.length > size) entries.pop();
  }
}

/** The call is credited to a window in grace if the queue has one, so the newest says how urgent it is. */
function urgencyOf(newest: OwedWindow, tip: number): Urgency {
  if (tip < newest.deadlineLedger) return "in-time";
  return tip < graceEnd(newest) ? "late" : "arrears";
}

function offerOf(queue: Queue, { worker, operator, tip, reviewedUnder, goesAlone = false }: Planning): Offer {
  const lead = leadOf(queue);
  const newest = newestOf(queue).window;
  return {
    window: lead.window,
    oldest: queue[0].window,
    newest,
    urgency: urgencyOf(newest, tip),
    tries: lead.tries[operator],
    refusedLedger: lead.refusedLedger,
    shortfalls: queue.reduce((sum, stored) => sum + (stored.tries[operator]?.shortfalls ?? 0), 0),
    reviewedUnder,
    serial: goesAlone || kindOf(worker.trigger).serial,
  };
}

/**
 * The one call of a worker that makes one at a time. It keeps to the order of its windows, which its contract may
 * expect, unless a newer one would then be missed. While the newer one can still make its deadline, older calls may use
 * only half of the ledgers left until its grace ends.
 */
function nextInOrder(offers: readonly Offer[], tip: number): Offer[] {
  const [first] = offers;
  if (!first) return [];
  const older = offers.filter(({ oldest }) => oldest.conditionLedger < first.oldest.conditionLedger);
  const needed = (older.length + 1) * (first.urgency === "in-time" ? 2 : 1);
  if (older.length === 0 || needed > graceEnd(first.newest) - tip) return [first];
  const oldest = older.reduce((a, b) => (b.oldest.conditionLedger < a.oldest.conditionLedger ? b : a));
  return [{ ...oldest, urgency: first.urgency }];
}

/** What a worker has to do about its owed windows in one ledger. */
export function offersOf(queues: Iterable<Queue>, planning: Planning): Offers {
  const { worker, operator, tip, retried } = planning;
  const attempts = worker.limits?.paidAttemptsPerWindow ?? DEFAULT_PAID_ATTEMPTS;
  const untried = {
    "in-time": new Shortlist(FIRST_TRIES),
    late: new Shortlist(FIRST_TRIES),
    arrears: new Shortlist(FIRST_TRIES),
  };
  const inGrace = new Shortlist(RETRIES.inGrace - retried.inGrace);
  const arrears = new Shortlist(RETRIES.arrears - retried.arrears);
  const exhausted: StoredWindow[] = [];
  let [owed, ahead] = [0, false];
  for (const queue of queues) {
    const lead = leadOf(queue);
    const newest = newestOf(queue).window;
    const tries = lead.tries[operator];
    owed += queue.length;
    ahead ||= tries?.outcome !== "contract_rejected" || newest.conditionLedger > (tries.at ?? Infinity);
    // Any call in this queue would be taken for its oldest window, so those behind it lend it their attempts.
    if (tries && tries.paid >= attempts * (lead.window.catchUp === "fire-all" ? queue.length : 1)) {
      exhausted.push(lead);
      continue;
    }
    if (inDoubt(lead.window, tip) || isPaused(tries, newest, tip) || !planning.wants(queue)) continue;
    const urgency = urgencyOf(newest, tip);
    if (!tries) untried[urgency].add(queue[0].window.conditionLedger, queue);
    // Those that have waited longest go first, or the oldest few would take every retry.
    else (urgency === "arrears" ? arrears : inGrace).add(tries.retryAt, queue);
  }

  const chosen = [...Object.values(untried), inGrace, arrears].flatMap((list) => list.queues);
  const isResting = (queue: Queue) => leadOf(queue).refusedLedger !== undefined;
  const offers = chosen.filter((queue) => !isResting(queue)).map((queue) => offerOf(queue, planning));
  offers.sort(
    (a, b) =>
      URGENCIES.indexOf(a.urgency) - URGENCIES.indexOf(b.urgency) ||
      a.oldest.conditionLedger - b.oldest.conditionLedger,
  );
  return {
    offers: kindOf(worker.trigger).serial ? nextInOrder(offers, tip) : offers.slice(0, FIRST_TRIES),
    rechecks: chosen.filter(isResting).map((queue) => offerOf(queue, planning)),
    exhausted,
    owed,
    ahead,
  };
}
