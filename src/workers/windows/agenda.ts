import type { LedgerStamp } from "../../chain/ledger/views.js";
import { NEVER, NOW, type Wake } from "../../chain/rpc/tip/doze.js";
import { defers, type Revision } from "../definition/revision.js";
import type { WindowBook } from "./window-book.js";

export function hasCome({ ledger, timeMs }: Wake, tip: LedgerStamp): boolean {
  return ledger <= tip.sequence || timeMs <= tip.closeTime * 1000;
}

/**
 * When a book next needs attention. `needsEveryLedger` picks the revisions whose windows the book's keeper finds only
 * by looking at each ledger: polled ones for the runner, and those with events for the verifier.
 */
export function nextWake(book: WindowBook, needsEveryLedger: (revision: Revision) => boolean): Wake {
  if (book.watching || book.blind) return NOW;
  const next = book.through.sequence + 1;
  if (book.listening(next, defers)) return NOW;
  const { ledger, timeMs } = nextByTerms(book, next, needsEveryLedger);
  return { ledger, timeMs: Math.min(timeMs, book.waiting.nextDueMs ?? Infinity) };
}

function nextByTerms(book: WindowBook, next: number, needsEveryLedger: (revision: Revision) => boolean): Wake {
  const revision = book.timetable.atOrAfter(next);
  if (!revision) return NEVER;
  // It wakes where a revision starts or ends, while the close time of that ledger can still be looked up.
  if (revision.activeFrom > next) return { ...NEVER, ledger: revision.activeFrom - 1 };
  if (needsEveryLedger(revision)) return NOW;
  return { ledger: revision.activeUntil ?? Infinity, timeMs: book.nextDue(revision) ?? Infinity };
}

/** Knows which workers are due in a ledger. Those that are not cost nothing until the first of them is. */
export class Agenda<Worker extends { readonly wake: Wake }> {
  /** Those whose `wake` may have changed since they were last looked at. */
  private active: Set<Worker>;
  /** The earliest wake among the others. */
  private soonest = NEVER;

  constructor(readonly workers: ReadonlyMap<string, Worker> = new Map()) {
    this.active = new Set(workers.values());
  }

  /** When `due` will next give a worker. Once it has given one, that is now until it has been asked again. */
  get wake(): Wake {
    return this.active.size > 0 ? NOW : this.soonest;
  }

  /** Call it after changing the `wake` of a worker that the last `due` did not give. */
  update(workerId: string): void {
    const worker = this.workers.get(workerId);
    if (worker) this.active.add(worker);
  }

  due(tip: LedgerStamp): Worker[] {
    const isAnyOtherDue = hasCome(this.soonest, tip);
    const candidates = isAnyOtherDue ? this.workers.values() : this.active;
    let { ledger, timeMs } = isAnyOtherDue ? NEVER : this.soonest;
    this.active = new Set();
    for (const worker of candidates) {
      if (hasCome(worker.wake, tip)) this.active.add(worker);
      else [ledger, timeMs] = [Math.min(ledger, worker.wake.ledger), Math.min(timeMs, worker.wake.timeMs)];
    }
    this.soonest = { ledger, timeMs };
    return [...this.active];
  }
}
