import { breathe } from "../../base/breathe.js";
import { SiderealError } from "../../base/errors.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import { type RegisteredWorker, withBuilder } from "../definition/registration.js";
import { defers, isOneAtATime, rangesOf } from "../definition/revision.js";
import type { Worker } from "../definition/worker-schema.js";
import { MOST_SHELVED, Shelf } from "../events/shelf.js";
import { Conflicts } from "../items/conflicts.js";
import type { KeyChanges } from "../items/item-keys.js";
import { behindLoneRetry } from "../items/lone-retry.js";
import type { RunnerContext } from "../runner-context.js";
import { PresentTerms } from "../windows/present-terms.js";
import { callKey, follows, type Settlement } from "../windows/settlement.js";
import { Timetable } from "../windows/timetable.js";
import { byAge, inDoubt, isWaiting, type OwedWindow, queueOf } from "../windows/window.js";
import { type BookChange, WindowBook } from "../windows/window-book.js";
import type { Mark, StoredWindow, WorkerSnapshot } from "../worker-store.js";
import { Backlog, leadOf } from "./backlog.js";
import { Closings } from "./closings.js";
import { Polling } from "./polling.js";
import { Review } from "./review.js";

/** A long read is stored in pieces, so that a restart loses little of it. */
const STOPS_AN_UPDATE = 500;
const TRIES_AN_UPDATE = 3;

export interface BookUpdate {
  readonly book: WindowBook;
  /** The book has not reached the tip, so nothing may be fired from it yet. */
  readonly behind: boolean;
  /** A polled condition is false, or could not be read. */
  readonly withheld?: boolean;
  /** Queues that must not be fired from this update, as when a claim kept them from being set aside. */
  readonly barred?: ReadonlySet<string>;
  /** The hash of the revision that its windows' calls were compared with. */
  readonly reviewedUnder?: string;
}

function isAlike(inBook: OwedWindow | undefined, stored: OwedWindow): boolean {
  if (!inBook || !inBook.doubted !== !stored.doubted || inBook.problem !== stored.problem) return false;
  return callKey(inBook) === callKey(stored);
}

/** Keeps one worker's stored windows in step with the chain. */
export class Bookkeeper {
  readonly backlog = new Backlog();
  readonly conflicts: Conflicts;
  private readonly shelf = new Shelf();
  private readonly polling: Polling;
  private review: Review | undefined;
  private closings: Closings | undefined;
  /** Kept between updates while it is known to have the same windows as the store, and otherwise built again. */
  private book: WindowBook | undefined;
  /** The book that was last told which windows to watch, and the backlog's edition at that time. */
  private told: { book: WindowBook; edition: number } | undefined;
  private tip = 0;

  private constructor(
    private readonly context: RunnerContext,
    readonly worker: Worker,
    public timetable: Timetable,
  ) {
    this.polling = new Polling(context, this.backlog);
    this.conflicts = new Conflicts(worker.operator);
  }

  static async of(context: RunnerContext, { worker, revisions }: RegisteredWorker): Promise<Bookkeeper> {
    return new Bookkeeper(context, worker, await Timetable.of(revisions));
  }

  async update(tip: LedgerStamp, signal?: AbortSignal): Promise<BookUpdate> {
    this.tip = tip.sequence;
    for (let tries = 1; ; tries++) {
      const { snapshot, book } = await this.load();
      this.book = undefined;
      const update = await this.advance(snapshot, book, tip, signal);
      if (update) return update;
      if (tries === TRIES_AN_UPDATE) return { book, behind: true };
    }
  }

  /** Fetches what has changed in the store, and gives the book as it stands there. */
  private async load(): Promise<{ snapshot: WorkerSnapshot; book: WindowBook }> {
    const { backlog, worker } = this;
    const snapshot = await this.context.store.snapshot(worker.id, backlog.changes);
    if (!snapshot) throw new SiderealError("unknown_worker", `Worker ${worker.id} is no longer in the store`);
    if (backlog.changes === undefined && snapshot.revisions.some(defers)) {
      for (const stored of await this.context.store.shelved(worker.id, MOST_SHELVED)) this.shelf.put(stored);
    }
    for (const stored of snapshot.windows) {
      backlog.put(stored);
      if (this.book && !this.agrees(this.book, stored)) this.book = undefined;
      this.shelf.put(stored, this.book?.cancellable);
      await breathe();
    }
    backlog.changes = snapshot.changes;
    await this.revise(snapshot);

    this.book ??= this.newBook(snapshot);
    const { book } = this;
    book.position = snapshot.position;
    book.expectAgain(snapshot.used);
    if (this.told?.book !== book || this.told.edition !== backlog.edition) book.watchOnly(this.watched());
    this.told = { book, edition: backlog.edition };
    return { snapshot, book };
  }

  private async revise({ revisions }: WorkerSnapshot): Promise<void> {
    if (rangesOf(revisions) !== rangesOf(this.timetable.revisions)) {
      this.timetable = await Timetable.of(withBuilder(revisions, this.worker));
      this.book = undefined;
      this.review = undefined;
      this.closings = undefined;
    }
    const latest = this.timetable.revisions.at(-1);
    // A process without the newest buildArgs must leave the worker alone. It would hold windows that another can build.
    if (latest?.builderHash && !latest.buildArgs) {
      const message = "Its arguments come from a buildArgs that this process does not have";
      throw new SiderealError("arguments_unavailable", message);
    }
    this.review ??= latest && new Review(this.context, this.backlog, new PresentTerms(this.timetable, latest));
  }

  private newBook({ position }: WorkerSnapshot): WindowBook {
    const counted = [...this.backlog.windows()].filter((stored) => this.counts(stored));
    const unsettled = counted.map(({ window }) => window).sort(byAge);
    // What is owed is a count, so the oldest window takes a call. A window that is held or in doubt goes last. If it
    // took the call that was made for a later window, that later window would be fired a second time.
    const goesFirst = (window: OwedWindow) => {
      const { state = "owed", landed } = this.backlog.get(window.windowId) ?? {};
      return state !== "held" && (landed !== undefined || !inDoubt(window, this.tip));
    };
    const inState = (...states: string[]) =>
      [...this.backlog.windows()].filter(({ state }) => states.includes(state)).map(({ window }) => window);
    const book = new WindowBook(this.timetable, { ...position, unsettled, waiting: inState("pending") }, goesFirst);
    // A person may yet have these fired, which a cancellation must prevent.
    for (const window of [...inState("unknown", "released", "held"), ...this.shelf]) book.cancellable.set(window);
    return book;
  }

  /**
   * Whether the window stays in the book. Under `fire-all` one of unknown fate may already have had its call, and
   * would then take the next window's.
   */
  private counts({ window, state }: StoredWindow): boolean {
    if (window.problem !== undefined || isWaiting(window)) return false;
    if (state === "unknown") return window.catchUp === "fire-once" || isOneAtATime(this.timetable.revisions.at(-1));
    return state === "owed" || state === "held";
  }

  private agrees(book: WindowBook, stored: StoredWindow): boolean {
    const waiting = book.waiting.find(stored.window);
    if (stored.state === "pending") return isAlike(waiting, stored.window);
    if (waiting || (stored.window.cancelKey !== undefined && ["unknown", "released"].includes(stored.state)))
      return false;
    const inBook = book.unsettled.get(stored.window.windowId);
    if (!this.counts(stored)) return inBook === undefined && !(stored.state === "held" && isWaiting(stored.window));
    return isAlike(inBook, stored.window);
  }

  /** Ledgers are read for the queues that are not resting, and for an unknown window that later ones wait for. */
  private *watched(): Generator<string> {
    for (const queue of this.backlog.queues()) {
      if (leadOf(queue).refusedLedger === undefined) for (const { window } of queue) yield window.windowId;
    }
    if (!isOneAtATime(this.timetable.revisions.at(-1))) return;
    for (const { window, state } of this.backlog.windows()) if (state === "unknown") yield window.windowId;
  }

  /** Undefined if it must begin again, as when another process has changed the worker meanwhile. */
  private async advance(snapshot: WorkerSnapshot, book: WindowBook, tip: LedgerStamp, signal?: AbortSignal) {
    const { store, onWindow } = this.context;
    const changes = await this.follow(book, tip, signal);
    const disturbed = this.disturbed(changes);
    if (disturbed.length > 0) {
      await store.rewind(disturbed);
      return undefined;
    }
    const read = book.through.sequence;
    const polled = read < tip.sequence ? undefined : await this.polling.run(book, snapshot, changes, signal);
    changes.push(...(polled?.opened ?? []));

    const stored = snapshot.position.through.sequence;
    // An idle polled worker is looked at in every ledger, and has nothing to store about it.
    const idle = polled && book.unsettled.size === 0 && this.timetable.at(stored) === this.timetable.at(read);
    const { clearedLedger, keys } = polled ?? {};
    if (changes.length > 0 || clearedLedger !== undefined || (read > stored && !idle)) {
      const knows = (windowId: string) => this.backlog.get(windowId) !== undefined;
      const marks = this.marks(book, changes);
      const progress = { position: book.position, changes, marks, clearedLedger, keys, knows };
      // A book in which nothing happened is still sound if another replica stores its position first.
      if (changes.length === 0) this.book = book;
      if (!(await store.advance(snapshot, progress))) return undefined;
    }
    this.book = book;
    for (const change of changes) if (change.kind === "opened") await onWindow?.(change.window);

    let loaded = changes.length > 0 || keys ? await this.load() : { snapshot, book };
    if (loaded.snapshot.areClosingsDue && loaded.book.through.sequence >= tip.sequence) {
      this.closings ??= new Closings(this.context, this.worker.id, this.timetable);
      await this.closings.examine(loaded.book.through.sequence, signal);
      loaded = await this.load();
    }
    let now = loaded.book;
    if (now.through.sequence < tip.sequence) return { book: now, behind: true };
    const reviewedUnder = this.timetable.revisions.at(-1)?.hash;
    const barred = await this.review?.run(now, polled?.holds, signal);
    if (barred?.size) now = (await this.load()).book;
    if (polled?.isList) for (const queue of this.waitingItems(keys, now)) barred?.add(queue);
    const behind = now.through.sequence < tip.sequence;
    return { book: now, behind, withheld: polled && !polled.holds, barred, reviewedUnder };
  }

  /** A window whose item has left stays while its call is in flight. If that call fails, it is not sent again. */
  private waitingItems(keys: KeyChanges | undefined, { through, position }: WindowBook): string[] {
    const left = (keys?.left ?? []).flatMap((windowId) => this.backlog.get(windowId)?.queue ?? []);
    const leads = [...this.backlog.queues()].map(leadOf);
    const listed = leads.filter(({ queue }) => !left.includes(queue));
    this.conflicts.observe(listed, position.lastCall?.ledger ?? 0, through.sequence);
    return [...left, ...behindLoneRetry(leads, this.worker, through.sequence)];
  }

  private async follow(book: WindowBook, tip: LedgerStamp, signal?: AbortSignal): Promise<BookChange[]> {
    const changes: BookChange[] = [];
    let stops = 0;
    for await (const step of this.context.reader.steps(book, tip, signal)) {
      for (const change of step) changes.push(change);
      if (++stops === STOPS_AN_UPDATE) break;
    }
    // If the ledger in which our call landed could not be read, the journal's record of it settles the window.
    const { sequence, closeTime } = book.through;
    for (const { window, landed } of this.backlog.windows()) {
      if (!landed || landed.ledger > sequence || !book.unsettled.get(window.windowId)) continue;
      if (await this.isSpent(window, landed, changes)) continue;
      changes.push(...book.settle({ ...window, ...landed, status: "SUCCESS", order: 0, closeTime }));
    }
    return changes;
  }

  /**
   * Whether the call that landed for a window went to an older one. That happens when one joins the queue while the call
   * is in flight: a person releases it, or its event is stored late. The call must not settle both.
   */
  private async isSpent(window: OwedWindow, landed: Settlement, changes: readonly BookChange[]): Promise<boolean> {
    if (window.catchUp !== "fire-all") return false;
    const isJustRead = changes.some((change) => change.kind === "settled" && change.call.txHash === landed.txHash);
    if (isJustRead) return true;
    const { store } = this.context;
    const isTaker = (other: StoredWindow) =>
      other.window.windowId !== window.windowId && other.settlement?.txHash === landed.txHash;
    if (!(await store.settledIn(window.workerId, landed.ledger)).some(isTaker)) return false;
    await store.forgetLanding(window, landed);
    return true;
  }

  /**
   * The leads of the resting queues in which a window has opened or ended. No ledger has been read for them since
   * their refusal, so the worker is rewound first. Otherwise the lead could take a later call, and a call in the unread
   * ledgers would never be counted.
   */
  private disturbed(changes: readonly BookChange[]): OwedWindow[] {
    const opened = changes.flatMap((change) => (change.kind === "opened" ? [queueOf(change.window)] : []));
    const settled = changes.flatMap((change) =>
      change.kind === "settled" || change.kind === "cancelled" ? change.windows : [],
    );
    const queues = new Set([...opened, ...settled.flatMap(({ windowId }) => this.backlog.get(windowId)?.queue ?? [])]);
    return [...queues].flatMap((key) => {
      const queue = this.backlog.queue(key);
      return queue && leadOf(queue).refusedLedger !== undefined ? [leadOf(queue).window] : [];
    });
  }

  /** Notes each queue's last call on its newest window, so that a later "not due" is known to come after a call. */
  private marks(book: WindowBook, changes: readonly BookChange[]): Mark[] {
    const settlements = changes.flatMap((change) => (change.kind === "settled" ? [change] : []));
    const lastCalls = new Map(settlements.map(({ call }) => [callKey(call), call]));
    const marks: Mark[] = [];
    for (const call of lastCalls.values()) {
      const newest = [...book.unsettled.withCall(call)].at(-1);
      if (newest && follows(call, newest)) marks.push({ window: newest, calledLedger: call.ledger });
    }
    return marks;
  }
}
