import { breathe } from "../../base/breathe.js";
import { SiderealError } from "../../base/errors.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import { type RegisteredWorker, withBuilder } from "../definition/registration.js";
import { hasCooldown, rangesOf } from "../definition/revision.js";
import type { Worker } from "../definition/worker-schema.js";
import { Computing } from "../triggers/computing.js";
import { followWindows } from "../windows/follow-windows.js";
import { PresentTerms } from "../windows/present-terms.js";
import { callKey, follows, type Settlement } from "../windows/settlement.js";
import { Timetable } from "../windows/timetable.js";
import { byAge, laneOf, type OwedWindow } from "../windows/window.js";
import { type BookChange, WindowBook } from "../windows/window-book.js";
import type { Mark, StoredWindow, WorkerAccount } from "../worker-store.js";
import { Backlog, leadOf } from "./backlog.js";
import { inDoubt, Review } from "./review.js";
import type { RunnerContext } from "./runner-options.js";

/** A long catch-up is stored in pieces, so that a restart loses little of it. */
const STOPS_AN_UPDATE = 500;
const TRIES_AN_UPDATE = 3;

export interface Standing {
  readonly book: WindowBook;
  /** The book has not reached the tip, so nothing may be fired from it yet. */
  readonly behind: boolean;
  /** A computation's condition is false, or could not be read. */
  readonly withheld?: boolean;
  /** Lanes that must not be fired from this update, since a claim kept them from being set aside. */
  readonly barred?: ReadonlySet<string>;
  /** The hash of the revision that its windows' calls were compared with. */
  readonly reviewedUnder?: string;
}

/** Keeps one worker's stored windows in step with the chain. */
export class Bookkeeper {
  readonly backlog = new Backlog();
  private readonly computing: Computing;
  private review: Review | undefined;
  /** Has the windows that the store has. It is dropped when it may not. */
  private book: WindowBook | undefined;
  /** The book that was last told which windows to watch, and the backlog's edition at that time. */
  private told: { book: WindowBook; edition: number } | undefined;
  private tip = 0;

  private constructor(
    private readonly context: RunnerContext,
    readonly worker: Worker,
    public timetable: Timetable,
  ) {
    this.computing = new Computing(context);
  }

  static async of(context: RunnerContext, { worker, revisions }: RegisteredWorker): Promise<Bookkeeper> {
    return new Bookkeeper(context, worker, await Timetable.of(revisions));
  }

  async update(tip: LedgerStamp, signal?: AbortSignal): Promise<Standing> {
    this.tip = tip.sequence;
    for (let tries = 1; ; tries++) {
      const { account, book } = await this.load();
      this.book = undefined;
      const standing = await this.advance(account, book, tip, signal);
      if (standing) return standing;
      if (tries === TRIES_AN_UPDATE) return { book, behind: true };
    }
  }

  /** Fetches what has changed in the store, and gives the book as it stands there. */
  private async load(): Promise<{ account: WorkerAccount; book: WindowBook }> {
    const { backlog, worker } = this;
    const account = await this.context.store.account(worker.id, backlog.changes);
    if (!account) throw new SiderealError("unknown_worker", `Worker ${worker.id} is no longer in the store`);
    for (const stored of account.windows) {
      backlog.put(stored);
      if (this.book && !this.agrees(this.book, stored)) this.book = undefined;
      await breathe();
    }
    backlog.changes = account.changes;
    await this.revise(account);

    this.book ??= this.newBook(account);
    const { book } = this;
    book.position = account.position;
    book.expectAgain(account.used);
    if (this.told?.book !== book || this.told.edition !== backlog.edition) book.watchOnly(this.watched());
    this.told = { book, edition: backlog.edition };
    return { account, book };
  }

  private async revise({ revisions }: WorkerAccount): Promise<void> {
    if (rangesOf(revisions) !== rangesOf(this.timetable.revisions)) {
      this.timetable = await Timetable.of(withBuilder(revisions, this.worker));
      this.book = undefined;
      this.review = undefined;
    }
    const latest = this.timetable.revisions.at(-1);
    // Its windows would be held, and the process that can build them would not get the chance.
    if (latest?.builderHash && !latest.buildArgs) {
      const message = "Its arguments come from a buildArgs that this process does not have";
      throw new SiderealError("arguments_unavailable", message);
    }
    this.review ??= latest && new Review(this.context, this.backlog, new PresentTerms(this.timetable, latest));
  }

  private newBook({ position }: WorkerAccount): WindowBook {
    const counted = [...this.backlog.windows()].filter((stored) => this.counts(stored));
    const unsettled = counted.map(({ window }) => window).sort(byAge);
    // What is owed is a count, so the oldest window takes a call. One that is held, or about to become unknown, goes
    // last: were it to take the call of a later window, that one would be fired a second time.
    const goesFirst = (window: OwedWindow) => {
      const { state = "owed", landed } = this.backlog.get(window.windowId) ?? {};
      return state !== "held" && (landed !== undefined || !inDoubt(window, this.tip));
    };
    return new WindowBook(this.timetable, { ...position, unsettled }, goesFirst);
  }

  /** Whether a call can settle the window. Under `fire-all` an unknown one would take the next window's. */
  private counts({ window, state }: StoredWindow): boolean {
    if (window.problem !== undefined) return false;
    if (state === "unknown") return window.catchUp === "fire-once" || this.isOneAtATime();
    return state === "owed" || state === "held";
  }

  private isOneAtATime(): boolean {
    const latest = this.timetable.revisions.at(-1);
    return latest?.trigger.kind === "computation" || hasCooldown(latest);
  }

  private agrees(book: WindowBook, stored: StoredWindow): boolean {
    const inBook = book.unsettled.get(stored.window.windowId);
    if (!this.counts(stored)) return inBook === undefined;
    if (!inBook || Boolean(inBook.doubted) !== Boolean(stored.window.doubted)) return false;
    return callKey(inBook) === callKey(stored.window);
  }

  /** Ledgers are read for the lanes that are not resting, and for an unknown window that later ones wait for. */
  private *watched(): Generator<string> {
    for (const lane of this.backlog.lanes()) {
      if (leadOf(lane).refusedLedger === undefined) for (const { window } of lane) yield window.windowId;
    }
    if (!this.isOneAtATime()) return;
    for (const { window, state } of this.backlog.windows()) if (state === "unknown") yield window.windowId;
  }

  /** Undefined if it must begin again, as when another process has changed the worker meanwhile. */
  private async advance(account: WorkerAccount, book: WindowBook, tip: LedgerStamp, signal?: AbortSignal) {
    const { store, onWindow } = this.context;
    const changes = await this.follow(book, tip, signal);
    const disturbed = this.disturbed(changes);
    if (disturbed.length > 0) {
      await store.rouse(disturbed);
      return undefined;
    }
    const read = book.through.sequence;
    const computed = read < tip.sequence ? undefined : await this.computing.run(book, account.clearedLedger, signal);
    if (computed?.opened) changes.push(computed.opened);

    const stored = account.position.through.sequence;
    // An idle computation is looked at in every ledger, and has nothing to store about it.
    const idle = computed && book.unsettled.size === 0 && this.timetable.at(stored) === this.timetable.at(read);
    const { clearedLedger } = computed ?? {};
    if (changes.length > 0 || clearedLedger !== undefined || (read > stored && !idle)) {
      const knows = (windowId: string) => this.backlog.get(windowId) !== undefined;
      const progress = { position: book.position, changes, marks: this.marks(book, changes), clearedLedger, knows };
      if (!(await store.advance(account, progress))) return undefined;
    }
    this.book = book;
    for (const change of changes) if (change.kind === "opened") await onWindow?.(change.window);

    let now = changes.length > 0 ? (await this.load()).book : book;
    if (now.through.sequence < tip.sequence) return { book: now, behind: true };
    const reviewedUnder = this.timetable.revisions.at(-1)?.hash;
    const barred = await this.review?.run(now, computed?.holds, signal);
    if (barred?.size) now = (await this.load()).book;
    const behind = now.through.sequence < tip.sequence;
    return { book: now, behind, withheld: computed && !computed.holds, barred, reviewedUnder };
  }

  private async follow(book: WindowBook, tip: LedgerStamp, signal?: AbortSignal): Promise<BookChange[]> {
    const changes: BookChange[] = [];
    let stops = 0;
    for await (const step of followWindows(book, { history: this.context.history, to: tip.sequence, signal })) {
      for (const change of step) changes.push(change);
      if (++stops === STOPS_AN_UPDATE) break;
    }
    // The journal's word stands in for a landing whose ledger could not be read.
    const { sequence, closeTime } = book.through;
    for (const { window, landed } of this.backlog.windows()) {
      if (!landed || landed.ledger > sequence || !book.unsettled.get(window.windowId)) continue;
      if (await this.isSpent(window, landed, changes)) continue;
      changes.push(...book.settle({ ...window, ...landed, status: "SUCCESS", order: 0, closeTime }));
    }
    return changes;
  }

  /**
   * Whether the call that landed for a window went to an older one. That happens when one joins the lane while the call
   * is in flight: a person releases it, or its event is stored late. The call must not settle both.
   */
  private async isSpent(window: OwedWindow, landed: Settlement, changes: readonly BookChange[]): Promise<boolean> {
    if (window.catchUp !== "fire-all") return false;
    const isJustRead = changes.some((change) => change.kind === "settled" && change.call.txHash === landed.txHash);
    return isJustRead || this.context.store.forgetIfSpent(window, landed);
  }

  /**
   * The leads of the resting lanes in which a window has opened or been settled. The ledgers since their refusal must
   * be read first: a call in those would be lost to the count if the lead took a later one.
   */
  private disturbed(changes: readonly BookChange[]): OwedWindow[] {
    const opened = changes.flatMap((change) => (change.kind === "opened" ? [laneOf(change.window)] : []));
    const settled = changes.flatMap((change) => (change.kind === "settled" ? change.windows : []));
    const lanes = new Set([...opened, ...settled.flatMap(({ windowId }) => this.backlog.get(windowId)?.lane ?? [])]);
    return [...lanes].flatMap((key) => {
      const lane = this.backlog.lane(key);
      return lane && leadOf(lane).refusedLedger !== undefined ? [leadOf(lane).window] : [];
    });
  }

  /** The newest window that a call leaves in its lane remembers it, if it was open by then. */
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
