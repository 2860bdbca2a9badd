import { NOW } from "../../chain/rpc/tip/doze.js";
import type { Revision } from "../definition/revision.js";
import type { Worker } from "../definition/worker-schema.js";
import { kindOf } from "../triggers/kinds.js";
import { hasCome, nextWake } from "../windows/agenda.js";
import type { BookPosition } from "../windows/position.js";
import type { OwedWindow } from "../windows/window.js";
import { WindowBook } from "../windows/window-book.js";
import type { Bookkeeper, BookUpdate } from "./bookkeeper.js";
import type { Offers } from "./offers.js";
import type { FiringPolicy } from "./policy.js";
import { SecondStep } from "./second-step.js";

export interface WorkerStatus {
  readonly workerId: string;
  /** When its schedule next comes due, in Unix milliseconds of ledger time. */
  readonly nextDueMs?: number;
  /** Windows that wait to be fired. */
  readonly owed: number;
  /** Why its windows could not be brought up to date, until they are. */
  readonly error?: string;
  /** Why its windows wait for the worker that goes first. */
  readonly waitingFor?: string;
}

/** How far ledgers are read for a worker's owed windows. */
export interface Reading {
  /** Infinity while that goes on. */
  readonly through: number;
  /** It has stopped because the contract refuses every window that is owed. */
  readonly resting: boolean;
}

const isPolled = ({ trigger }: Revision) => kindOf(trigger).poller !== undefined;

/** One worker that the runner fires, and what it remembers of it between ledgers. */
export class ScheduledWorker {
  readonly worker: Worker;
  status: WorkerStatus;
  reading: Reading;
  wake = NOW;
  /** Its windows are being brought up to date. */
  updating = false;
  /** Its last update did not reach the tip, so the others do not wait for the next. */
  behind = false;
  /** Its last update was overtaken by the tip, and offered nothing. */
  rereading = false;
  /** It has a call to make, which a worker that goes `after` it waits for. */
  ahead = false;
  /** The last ledger in which its overdue windows were simulated. */
  probed = 0;
  retried = { ledger: 0, inGrace: 0, arrears: 0 };
  /** Set if it needs a landed call of the worker that goes first. */
  readonly secondStep: SecondStep | undefined;
  /** Its present wait for the worker that goes first has been announced. */
  hasSaidWaiting = false;
  /** Its windows are stored up to this ledger. */
  private opened = 0;

  /** @param previous What it replaces, whose status stands until its first update. */
  constructor(
    readonly keeper: Bookkeeper,
    readonly policy: FiringPolicy,
    position: BookPosition,
    previous?: ScheduledWorker,
  ) {
    this.worker = keeper.worker;
    this.secondStep = typeof this.worker.after === "object" ? new SecondStep() : undefined;
    this.status = previous?.status ?? { workerId: this.worker.id, owed: 0 };
    this.reading = previous?.reading ?? { through: 0, resting: false };
    this.schedule(new WindowBook(keeper.timetable, { ...position, unsettled: [] }));
    // Only the store knows of its pending windows, which outlast the revision that queued them.
    if (keeper.timetable.deferrals.size > 0) this.wake = NOW;
  }

  updated({ book, behind }: BookUpdate, { owed, ahead }: Offers): void {
    this.status = { workerId: this.worker.id, owed };
    this.behind = behind;
    this.opened = Math.max(this.opened, book.through.sequence);
    this.ahead = behind || ahead;
    const stoppedAt = Math.min(this.reading.through, book.through.sequence);
    const through = behind || book.watching ? Infinity : Math.max(stoppedAt, book.position.lastCall?.ledger ?? 0);
    this.reading = { through, resting: owed > 0 && through < Infinity };
    this.schedule(book);
    if (behind) this.wake = NOW;
  }

  /** Whether its schedule or condition can open no more windows up to the ledger of another worker's window. */
  isLevelWith({ conditionLedger: sequence, conditionTime: closeTime }: OwedWindow): boolean {
    return this.opened >= sequence || !hasCome(this.wake, { sequence, closeTime });
  }

  failed(error: string): void {
    this.status = { ...this.status, error };
    this.ahead = true;
    this.reading = { through: Infinity, resting: false };
    this.wake = NOW;
  }

  private schedule(book: WindowBook): void {
    const revision = book.timetable.at(book.through.sequence + 1);
    const due = book.nextOpening(revision);
    const nextDueMs = due === undefined ? undefined : Math.max(due, book.through.closeTime * 1000);
    this.status = { ...this.status, nextDueMs };
    this.wake = nextWake(book, isPolled);
  }
}
