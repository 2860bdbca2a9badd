import type { LedgerStamp } from "../../chain/ledger/views.js";
import type { WindowBook } from "../windows/window-book.js";
import type { Bookkeeper } from "./bookkeeper.js";
import type { Retried } from "./offers.js";

export interface WorkerStatus {
  readonly workerId: string;
  /** When its schedule next comes due, in Unix milliseconds of ledger time. */
  readonly nextDueMs?: number;
  /** Windows that wait to be fired. */
  readonly owed: number;
  /** Why its windows could not be brought up to date, until they are. */
  readonly error?: string;
}

/** How far ledgers are read for a worker's owed windows. */
export interface Reading {
  /** Infinity while that goes on. */
  readonly through: number;
  /** It has stopped because the contract refuses every window that is owed. */
  readonly resting: boolean;
}

export interface Post {
  readonly keeper: Bookkeeper;
  status: WorkerStatus;
  /** Its windows are being brought up to date. */
  updating: boolean;
  /** Its last update did not reach the tip, so the others do not wait for the next. */
  behind?: boolean;
  reading: Reading;
  /** The last ledger in which its overdue windows were simulated. */
  probed?: number;
  retried: Retried & { ledger: number };
  /** Its last update was overtaken by the tip, and offered nothing. */
  rereading?: boolean;
  /** It has a call to make, which a worker that goes `after` it waits for. */
  ahead: boolean;
  /** It needs no attention before one of these. */
  wakeAtMs: number;
  wakeAtLedger: number;
}

/** Knows which workers need attention in a ledger. When none does, that costs two comparisons. */
export class Roster {
  private posts = new Map<string, Post>();
  private soonestMs = Infinity;
  private soonestLedger = Infinity;

  get size(): number {
    return this.posts.size;
  }

  get(workerId: string): Post | undefined {
    return this.posts.get(workerId);
  }

  replace(entries: readonly { keeper: Bookkeeper; book: WindowBook }[]): void {
    const previous = this.posts;
    this.posts = new Map();
    for (const { keeper, book } of entries) {
      const workerId = keeper.worker.id;
      const status = previous.get(workerId)?.status ?? { workerId, owed: 0 };
      const reading = previous.get(workerId)?.reading ?? { through: 0, resting: false };
      const retried = { ledger: 0, inGrace: 0, arrears: 0 };
      const post = { keeper, status, reading, retried, updating: false, ahead: false, wakeAtMs: 0, wakeAtLedger: 0 };
      this.posts.set(workerId, post);
      this.schedule(post, book);
    }
  }

  /** Works out when a worker next needs attention. */
  schedule(post: Post, book: WindowBook): void {
    const next = book.through.sequence + 1;
    const revision = book.timetable.atOrAfter(next);
    const due = revision && revision.activeFrom <= next ? book.nextDue(revision) : undefined;
    const restless = book.watching || book.blind || revision?.trigger.kind === "computation";
    // It wakes where a revision starts or ends, while the close time of that ledger can still be looked up.
    const boundary = revision && revision.activeFrom > next ? revision.activeFrom - 1 : revision?.activeUntil;
    post.status = {
      ...post.status,
      nextDueMs: due === undefined ? undefined : Math.max(due, book.through.closeTime * 1000),
    };
    post.wakeAtMs = due ?? Infinity;
    post.wakeAtLedger = restless ? 0 : (boundary ?? Infinity);
    this.note(post);
  }

  /** Has a worker looked at in the next pass, whatever its schedule. */
  rouse(post: Post): void {
    post.wakeAtLedger = 0;
    this.note(post);
  }

  /** The workers that have come due, with those that the store says owe a window. */
  due(tip: LedgerStamp, owing: readonly string[]): Post[] {
    const due = new Set(owing.flatMap((workerId) => this.posts.get(workerId) ?? []));
    const nowMs = tip.closeTime * 1000;
    if (this.soonestMs > nowMs && this.soonestLedger > tip.sequence) return [...due];
    this.soonestMs = Infinity;
    this.soonestLedger = Infinity;
    for (const post of this.posts.values()) {
      if (post.wakeAtMs <= nowMs || post.wakeAtLedger <= tip.sequence) due.add(post);
      else this.note(post);
    }
    return [...due];
  }

  private note({ wakeAtMs, wakeAtLedger }: Post): void {
    this.soonestMs = Math.min(this.soonestMs, wakeAtMs);
    this.soonestLedger = Math.min(this.soonestLedger, wakeAtLedger);
  }
}
