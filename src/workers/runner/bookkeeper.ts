import type { LedgerStamp } from "../../chain/ledger/views.js";
import { messageOf, SiderealError } from "../../errors.js";
import type { ComputationTrigger } from "../definition.js";
import { type RegisteredWorker, withBuilder } from "../registration.js";
import { type Revision, rangesOf } from "../revision.js";
import { simulateCall } from "../submit/simulate.js";
import { type Condition, compileCondition, DEFAULT_COOLDOWN_LEDGERS } from "../triggers/computation.js";
import { followWindows } from "../windows/follow-windows.js";
import { Timetable } from "../windows/timetable.js";
import { graceEnd, type OwedWindow } from "../windows/window.js";
import { type BookChange, WindowBook } from "../windows/window-book.js";
import type { Worker } from "../worker-schema.js";
import type { RunnerContext } from "./runner-options.js";
import type { StoredWindow, WorkerAccount } from "./worker-store.js";

/** A long catch-up is stored in pieces, so that a restart loses little of it. */
const STOPS_AN_UPDATE = 500;
const PROBES_AN_UPDATE = 20;
const TRIES_AN_UPDATE = 3;

export interface Standing {
  readonly book: WindowBook;
  /** Those still owed or unknown, oldest first. */
  readonly windows: readonly StoredWindow[];
  /** The book has not reached the tip, so nothing may be fired from it yet. */
  readonly behind: boolean;
  /** A computation's condition is false, or could not be read. */
  readonly withheld?: boolean;
}

/** It is too late to fire without reading the chain, and part of the chain cannot be read. */
function inDoubt({ doubted = false, deadlineLedger }: OwedWindow, tip: LedgerStamp | undefined): boolean {
  return doubted && tip !== undefined && tip.sequence >= deadlineLedger;
}

/** Keeps one worker's stored windows in step with the chain. */
export class Bookkeeper {
  private condition?: { hash: string; evaluate: Condition };

  private constructor(
    private readonly context: RunnerContext,
    readonly worker: Worker,
    public timetable: Timetable,
  ) {}

  static async of(context: RunnerContext, { worker, revisions }: RegisteredWorker): Promise<Bookkeeper> {
    return new Bookkeeper(context, worker, await Timetable.of(revisions));
  }

  async update(tip: LedgerStamp, signal?: AbortSignal): Promise<Standing> {
    for (let tries = 1; ; tries++) {
      const account = await this.context.store.account(this.worker.id);
      if (!account) throw new SiderealError("unknown_worker", `Worker ${this.worker.id} is no longer in the store`);
      const book = await this.open(account, tip);
      const standing = await this.advance(account, book, tip, signal);
      if (standing) return standing;
      if (tries === TRIES_AN_UPDATE) return { book, windows: account.windows, behind: true };
    }
  }

  /** Simulates the windows that have reached their deadline unsettled. A refusal there is not the operator's fault. */
  async probe({ windows }: Standing, tip: number, signal?: AbortSignal): Promise<void> {
    const { client, store, onExcuse } = this.context;
    const due = windows.filter(
      ({ window, excused, landed }) =>
        excused === undefined && !landed && window.deadlineLedger <= tip && tip <= graceEnd(window),
    );
    for (const { window } of due.slice(0, PROBES_AN_UPDATE)) {
      const { windowId, contractId, functionName, args: encodedArgs, operator: source } = window;
      const simulation = await simulateCall(client, {
        source,
        contractId,
        functionName,
        encodedArgs,
        minLedger: tip,
        signal,
      });
      if (simulation.status === "failed" && simulation.unconfirmed) continue;
      if (simulation.status === "failed" && simulation.retryable) return;
      if (simulation.status === "contract_rejected") {
        // In a later ledger the refusal may be of a window that someone has just settled.
        if (simulation.latestLedger > tip) return;
        await onExcuse?.({
          windowId,
          ledger: simulation.latestLedger,
          code: simulation.code,
          reason: simulation.reason,
        });
      }
      await store.excuse(windowId, simulation.status === "contract_rejected");
    }
  }

  private async open(account: WorkerAccount, tip: LedgerStamp): Promise<WindowBook> {
    if (rangesOf(account.revisions) !== rangesOf(this.timetable.revisions)) {
      this.timetable = await Timetable.of(withBuilder(account.revisions, this.worker));
    }
    const latest = this.timetable.revisions.at(-1);
    // Its windows would be stored as unbuildable, and the process that can build them would not get the chance.
    if (latest?.builderHash && !latest.buildArgs) {
      throw new SiderealError(
        "arguments_unavailable",
        "Its arguments come from a buildArgs that this process does not have",
      );
    }
    const trigger = latest?.trigger;
    const oneAtATime =
      trigger?.kind === "computation" || (trigger?.kind === "time" && trigger.schedule.kind === "after-last");
    // Under fire-all an unknown window would take the next window's call for its own, and so be fired after all.
    const counts = ({ window, state }: StoredWindow) =>
      window.problem === undefined && (state === "owed" || window.catchUp === "fire-once" || oneAtATime);
    const unsettled = account.windows.filter(counts).map(({ window }) => window);
    // So would one that is about to become unknown, and the next window would then be fired a second time.
    const landed = new Set(account.windows.filter((stored) => stored.landed).map(({ window }) => window.windowId));
    const givesWay = (window: OwedWindow) =>
      window.catchUp === "fire-all" && inDoubt(window, tip) && !landed.has(window.windowId);
    return new WindowBook(this.timetable, { ...account.position, unsettled }, account.used, givesWay);
  }

  /** Undefined if another process changed the worker meanwhile. */
  private async advance(account: WorkerAccount, book: WindowBook, tip: LedgerStamp, signal?: AbortSignal) {
    const { history, store, onWindow } = this.context;
    const changes: BookChange[] = [];
    const locate = (unixMs: number, after: LedgerStamp) => history.locate(unixMs, after, signal);
    let stops = 0;
    for await (const step of followWindows(book, { history, to: tip.sequence, locate, signal })) {
      for (const change of step) changes.push(change);
      if (++stops === STOPS_AN_UPDATE) break;
    }
    // The journal's word stands in for a landing whose ledger could not be read.
    for (const { window, landed } of account.windows) {
      if (!landed || landed.ledger > book.through.sequence) continue;
      if (!book.unsettled.some(({ windowId }) => windowId === window.windowId)) continue;
      changes.push(
        ...book.settle({ ...window, ...landed, status: "SUCCESS", order: 0, closeTime: book.through.closeTime }),
      );
    }

    const behind = book.through.sequence < tip.sequence;
    const revision = this.timetable.at(book.through.sequence);
    const computed =
      !behind && revision?.trigger.kind === "computation"
        ? await this.compute(revision, revision.trigger, book, account, signal)
        : undefined;
    if (computed?.opened) changes.push(computed.opened);

    const { unsettled, ...position } = book.state;
    const read = account.position.through.sequence;
    // An idle computation is looked at in every ledger, and has nothing to store about it.
    const idle = computed && unsettled.length === 0 && this.timetable.at(read) === revision;
    const { clearedLedger } = computed ?? {};
    if (changes.length > 0 || clearedLedger !== undefined || (book.through.sequence > read && !idle)) {
      if (!(await store.advance(account, { position, changes, clearedLedger }))) return undefined;
    }
    for (const change of changes) if (change.kind === "opened") await onWindow?.(change.window);
    const windows = await this.sortOut(
      applied(account.windows, changes),
      behind ? undefined : book.through,
      computed?.holds,
    );
    return { book, windows, behind, withheld: computed && !computed.holds };
  }

  private async compute(
    revision: Revision,
    trigger: ComputationTrigger,
    book: WindowBook,
    account: WorkerAccount,
    signal?: AbortSignal,
  ): Promise<{ holds?: boolean; opened?: BookChange; clearedLedger?: number }> {
    const { client, specs, alerts } = this.context;
    const ledger = book.through;
    const landed = book.state.lastCall?.ledger;
    const armed = landed === undefined || account.clearedLedger >= landed;
    try {
      if (this.condition?.hash !== revision.hash) {
        this.condition = {
          hash: revision.hash,
          evaluate: compileCondition(trigger, await specs.get(trigger.contractId)),
        };
      }
      // The book has read every landing up to this ledger, so a simulation from before one is never believed.
      const seen = await this.condition.evaluate(client, {
        source: revision.operator,
        minLedger: ledger.sequence,
        signal,
      });
      if (!seen.holds) return { holds: false, clearedLedger: armed ? undefined : seen.ledger };
    } catch (error) {
      if (signal?.aborted || (error instanceof SiderealError && error.retryable)) throw error;
      const day = Math.floor(ledger.closeTime / 86_400);
      await alerts.send("condition", revision, messageOf(error), `${revision.workerId}:${day}`);
      return {};
    }
    const rested = ledger.sequence >= (landed ?? 0) + (trigger.cooldownLedgers ?? DEFAULT_COOLDOWN_LEDGERS);
    if (book.unsettled.length > 0 || !(armed || rested)) return { holds: true };
    const window = this.timetable.window(revision, { ledger });
    if (window.problem === undefined) return { holds: true, opened: book.add(window) };
    await alerts.send("unbuildable", window, `Cannot build the arguments: ${window.problem}`, revision.hash);
    return { holds: true };
  }

  /** Sets aside the windows that must not be fired, and gives the others. */
  private async sortOut(windows: StoredWindow[], tip: LedgerStamp | undefined, holds: boolean | undefined) {
    const { store, alerts } = this.context;
    const owed = windows.filter(({ state, landed }) => state === "owed" && !landed).map(({ window }) => window);
    const unbuildable = owed.filter((window) => window.problem !== undefined);
    const [first] = unbuildable;
    if (first) {
      await alerts.send("unbuildable", first, `Cannot build the arguments of ${first.windowId}: ${first.problem}`);
      await store.setAside(unbuildable, "unbuildable");
    }
    const lapsed = holds === false ? owed.filter((window) => window.windowId.includes(":c:")) : [];
    if (lapsed.length > 0) await store.setAside(lapsed, "lapsed");

    // A sound fire-once window's call does the work of the doubted ones before it.
    const carried = owed.some((window) => window.catchUp === "fire-once" && !inDoubt(window, tip));
    const unknown = owed.filter((window) => inDoubt(window, tip) && !(carried && window.catchUp === "fire-once"));
    if (unknown.length > 0) {
      await alerts.unknown(unknown);
      await store.setAside(unknown, "unknown");
    }
    const aside = new Set([...unbuildable, ...lapsed, ...unknown]);
    return windows.filter(({ window }) => !aside.has(window));
  }
}

/** The unsettled windows after the changes. */
function applied(windows: readonly StoredWindow[], changes: readonly BookChange[]): StoredWindow[] {
  const byId = new Map(windows.map((stored) => [stored.window.windowId, stored]));
  for (const change of changes) {
    for (const window of change.kind === "opened" ? [change.window] : change.windows) {
      if (change.kind === "settled") byId.delete(window.windowId);
      else byId.set(window.windowId, { state: "owed", tries: {}, ...byId.get(window.windowId), window });
    }
  }
  return [...byId.values()];
}
