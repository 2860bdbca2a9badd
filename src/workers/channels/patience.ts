import { getOrAdd } from "../../base/get-or-add.js";
import { leaderOf } from "../definition/after.js";
import { DEFAULT_LATENCY_BOUND_LEDGERS } from "../definition/revision.js";
import type { Worker } from "../definition/worker-schema.js";

export type TimedWorker = Pick<Worker, "id" | "trigger" | "latencyBoundLedgers" | "after" | "activeUntil">;

/** What decides how long a queue a worker's window can stand in. */
export interface Patience {
  readonly bound: number;
  /** The workers that go before it through `after`. Each takes a ledger, however many accounts there are. */
  readonly leaders: number;
  /** The workers before and behind it through `after` that come due with it. They never compete with it. */
  readonly relatives: number;
}

/** The share of its bound within which a window is to land. */
export type Aim = "half" | "whole";

/**
 * The longest queue, the window itself included, that lets it land in time whatever its place. With 5 accounts and 6
 * ledgers that is 30. A worker that goes after two others has 4 of those ledgers, so 20 places and those two.
 */
export function longestQueue({ bound, leaders, relatives }: Patience, accounts: number, aim: Aim): number {
  const allowed = aim === "half" ? Math.floor(bound / 2) : bound;
  // No number of accounts lands a call sooner than a ledger after its last leader's.
  const ledgers = Math.max(allowed, leaders + 1);
  return Math.max(ledgers, (ledgers - leaders) * accounts + relatives);
}

/** `triggerOf` is equal for workers that always come due together. `after` must not run in a circle. */
export function patienceOf(
  workers: readonly TimedWorker[],
  triggerOf: (worker: TimedWorker) => string,
): Map<TimedWorker, Patience> {
  const nodes = workers.map((worker) => ({ worker, leaders: 0, before: 0, behind: 0 }));
  const ids = new Set(workers.map(({ id }) => id));
  const followers = new Map<string | undefined, typeof nodes>();
  for (const node of nodes) {
    const after = leaderOf(node.worker);
    const leader = after !== undefined && ids.has(after) ? after : undefined;
    getOrAdd(followers, leader, () => []).push(node);
  }

  const leadersFirst = followers.get(undefined) ?? [];
  const dueTogether: { leader: (typeof nodes)[number]; follower: (typeof nodes)[number] }[] = [];
  for (const leader of leadersFirst) {
    for (const follower of followers.get(leader.worker.id) ?? []) {
      follower.leaders = leader.leaders + 1;
      leadersFirst.push(follower);
      if (triggerOf(follower.worker) !== triggerOf(leader.worker)) continue;
      follower.before = leader.before + 1;
      dueTogether.push({ leader, follower });
    }
  }
  for (const { leader, follower } of dueTogether.toReversed()) leader.behind += follower.behind + 1;

  return new Map(
    nodes.map(({ worker, leaders, before, behind }) => {
      const bound = worker.latencyBoundLedgers ?? DEFAULT_LATENCY_BOUND_LEDGERS;
      return [worker, { bound, leaders, relatives: before + behind }];
    }),
  );
}
