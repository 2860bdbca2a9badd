import { breathe } from "../../base/breathe.js";
import type { SharedHistory } from "../../chain/feed/shared-history.js";
import type { LedgerHistory } from "../../chain/ledger/history.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import type { Notify } from "../../notify/notice.js";
import { simulateCall } from "../../submit/simulation/simulate.js";
import type { Revision } from "../../workers/definition/revision.js";
import type { Reading } from "../../workers/runner/roster.js";
import { groupByCall, type SameCalls } from "../../workers/windows/same-calls.js";
import { Timetable } from "../../workers/windows/timetable.js";
import type { OwedWindow } from "../../workers/windows/window.js";
import type { WindowBook } from "../../workers/windows/window-book.js";
import type { EventFeed } from "./book-steps.js";
import { isOver, type MissBurst, missNotice, withMisses } from "./miss-burst.js";
import { basisOf, firstDifference, isBehind, rejudgedNotice, rewound } from "./rewind.js";
import type { Excuse, SaveOptions, StoredCheckpoint, VerdictStore } from "./verdict-store.js";
import { firstCheckpoint, Verification, type WindowCheckpoint } from "./verification.js";
import type { WindowVerdict } from "./window-verdict.js";

export interface Surroundings {
  readonly network: string;
  readonly client: SorobanRpcClient;
  readonly store: VerdictStore;
  readonly notify?: Notify;
  /** Each stored change of a verdict, on the replica that stored it. `window` is given while it is unsettled. */
  readonly onVerdict?: (verdict: WindowVerdict, window?: OwedWindow, decidedBefore?: boolean) => void;
  /** What this process reads anyway to fire a worker, if it does. Missed windows are followed that far at no cost. */
  readonly reading?: (workerId: string) => Reading | undefined;
}

export interface Round {
  readonly tip: LedgerStamp;
  readonly history: SharedHistory;
  /** The same up to the tip, for the question that every new worker asks: where the history starts. */
  readonly pinned: LedgerHistory;
  readonly events: EventFeed;
  readonly signal: AbortSignal;
}

/** There is nothing to do before the tip reaches this ledger or this close time. */
export interface Alarm {
  readonly ledger: number;
  readonly timeMs: number;
}

/** A worker with a long way to catch up takes turns with the others. */
const STEPS_PER_VISIT = 200;
/** Progress that changed no verdict is stored this seldom. After a restart it is read again. */
const QUIET_LEDGERS = 100;
/** Each costs a request, so a burst of different calls is simulated over several ledgers. */
const SIMULATIONS_PER_VISIT = 20;
/** How long after its grace a missed window's call is looked for, when that takes a download of every ledger. */
const FOLLOWED_LEDGERS = 120;

const NOW: Alarm = { ledger: 0, timeMs: 0 };
const NEVER: Alarm = { ledger: Infinity, timeMs: Infinity };

function alarmOf(book: WindowBook): Alarm {
  const { timetable } = book;
  if (book.unsettled.size > 0 || book.blind) return NOW;
  const next = book.through.sequence + 1;
  const revision = timetable.atOrAfter(next);
  if (!revision) return NEVER;
  if (revision.activeFrom > next) return { ...NEVER, ledger: revision.activeFrom };
  if (revision.trigger.kind === "event") return NOW;
  return { ledger: revision.activeUntil ?? Infinity, timeMs: book.nextDue(revision) ?? Infinity };
}

/** One worker's part of the live verifier. */
export class WorkerVerifier {
  alarm = NOW;
  /** The last ledger accounted for. */
  through = 0;
  private timetable: Timetable | undefined;
  /** May be ahead of the store's checkpoint, by ledgers in which nothing happened. */
  private verification: Verification | undefined;
  private stored: StoredCheckpoint | "unknown" | undefined = "unknown";
  private readonly simulated = new WeakSet<OwedWindow>();

  constructor(
    readonly workerId: string,
    readonly revisions: readonly Revision[],
    private readonly surroundings: Surroundings,
  ) {}

  get unread(): boolean {
    return this.stored === "unknown";
  }

  /** The event revision that it will read next, if any. */
  get listening(): Revision | undefined {
    const revision = this.timetable?.at(this.through + 1);
    return revision?.trigger.kind === "event" ? revision : undefined;
  }

  resume(stored: StoredCheckpoint | undefined): void {
    this.stored = stored;
    this.verification = undefined;
    this.through = stored?.checkpoint.book.through.sequence ?? 0;
    this.alarm = NOW;
  }

  isDue(tip: LedgerStamp): boolean {
    return (
      this.through < tip.sequence && (this.alarm.ledger <= tip.sequence || this.alarm.timeMs <= tip.closeTime * 1000)
    );
  }

  async visit(round: Round): Promise<void> {
    const { store } = this.surroundings;
    const { tip, history, events, signal } = round;
    if (this.stored === "unknown") this.resume(await store.checkpoint(this.workerId));
    this.timetable ??= await Timetable.of(this.revisions);
    if (!(await this.reconcile(this.timetable, round))) return;
    const verification = await this.verificationAt(this.timetable, round);
    if (!verification || !(await this.announce(verification))) return;
    this.setAlarm(verification);
    if (!this.isDue(tip)) return;

    let steps = 0;
    const onStep = () => {
      this.letGoIfUnread(verification);
      return ++steps < STEPS_PER_VISIT ? undefined : "pause";
    };
    this.letGoIfUnread(verification);
    await verification.advance({ to: tip.sequence, history, events, onStep, signal });
    if (!(await this.keep(verification, tip.sequence)) || !(await this.announce(verification))) return;
    this.setAlarm(verification);
    if (this.through === tip.sequence) await this.excuseRefused(verification, round);
  }

  private get saved(): StoredCheckpoint | undefined {
    return typeof this.stored === "object" ? this.stored : undefined;
  }

  private setAlarm({ book }: Verification): void {
    this.alarm = this.saved?.burst ? NOW : alarmOf(book);
  }

  /** Undefined until the worker's first ledger. */
  private async verificationAt(timetable: Timetable, round: Round): Promise<Verification | undefined> {
    if (this.verification) return this.verification;
    const [first] = this.revisions;
    let checkpoint = this.saved?.checkpoint;
    if (!checkpoint && first && first.activeFrom <= round.tip.sequence) {
      checkpoint = await firstCheckpoint(timetable, first, { ...round, history: round.pinned, from: first.activeFrom });
    }
    this.alarm = { ...NEVER, ledger: checkpoint ? 0 : (first?.activeFrom ?? Infinity) };
    this.verification = checkpoint && new Verification(timetable, checkpoint);
    return this.verification;
  }

  /** No status depends on a missed window, so it is not worth a download of every ledger for long. */
  private letGoIfUnread(verification: Verification): void {
    const { book, judge, lastActive } = verification;
    if (judge.pending.size > 0 || !book.watching) return;
    const { through = 0, resting = false } = this.surroundings.reading?.(this.workerId) ?? {};
    if (book.through.sequence >= Math.max(through, resting ? 0 : lastActive + FOLLOWED_LEDGERS)) verification.letGo();
  }

  /** Squares the stored checkpoint with this process's revisions. False if this visit cannot go on. */
  private async reconcile(timetable: Timetable, { pinned: history, signal }: Round): Promise<boolean> {
    const { stored } = this;
    if (typeof stored !== "object") return true;
    const ledger = firstDifference(this.revisions, stored.basis);
    if (ledger === Infinity) return true;
    if (isBehind(this.revisions, stored)) {
      this.alarm = NEVER;
      return false;
    }
    if (ledger > stored.checkpoint.book.through.sequence) return true;
    const { store, notify } = this.surroundings;
    // Nothing on the chain dates an edit, so one that takes back verdicts must not pass in silence.
    const notice = await rejudgedNotice(store, this.workerId, ledger);
    if (notice) await notify?.(notice);
    const checkpoint = await rewound(stored.checkpoint, ledger, { timetable, history, store, signal });
    this.verification = undefined;
    return this.save(checkpoint, stored.burst, [], { discardFrom: ledger });
  }

  private async keep(verification: Verification, tip: number): Promise<boolean> {
    const { book, judge } = verification;
    const { revised, touched } = judge.takeChanges();
    const through = book.through.sequence;
    const misses = revised.filter(({ verdict, before }) => verdict.status === "missed" && before !== "missed");
    let burst: MissBurst | undefined = withMisses(
      this.saved?.burst,
      misses.map(({ verdict }) => verdict),
      tip,
    );
    if (burst && isOver(burst, judge.pending.values(), through, tip)) burst = { ...burst, closed: true };
    const isRecent = through - (this.saved?.checkpoint.book.through.sequence ?? -Infinity) < QUIET_LEDGERS;
    if (touched.size === 0 && !burst?.closed && isRecent) {
      this.through = through;
      return true;
    }
    const verdicts = revised.map(({ verdict }) => verdict);
    if (!(await this.save(verification.checkpoint, burst, verdicts, { touched }))) return false;
    for (const { verdict, before = "pending" } of revised) {
      this.surroundings.onVerdict?.(verdict, book.unsettled.get(verdict.windowId), before !== "pending");
      await breathe();
    }
    return true;
  }

  /** Sends a burst that has been stored as closed. A crash before it is forgotten repeats the notice, which folds. */
  private async announce(verification: Verification): Promise<boolean> {
    const burst = this.saved?.burst;
    if (!burst?.closed) return true;
    await this.surroundings.notify?.(missNotice(burst));
    return this.save(verification.checkpoint, undefined, [], { touched: new Set() });
  }

  private async save(
    checkpoint: WindowCheckpoint,
    burst: MissBurst | undefined,
    verdicts: readonly WindowVerdict[],
    options: SaveOptions,
  ): Promise<boolean> {
    const { network, store } = this.surroundings;
    const next = { checkpoint, burst, basis: basisOf(this.revisions), version: (this.saved?.version ?? 0) + 1 };
    // Until the store answers, there is no telling whose checkpoint it holds.
    this.stored = "unknown";
    if (!(await store.save(network, next, verdicts, options))) return false;
    this.stored = next;
    this.through = checkpoint.book.through.sequence;
    return true;
  }

  /** Asks the contract about each window that is unsettled at its deadline. After grace, its answer says too little. */
  private async excuseRefused({ book }: Verification, { tip, signal }: Round): Promise<void> {
    const { client, store } = this.surroundings;
    const unasked = (window: OwedWindow) => {
      const { deadlineLedger, graceLedgers, doubted } = window;
      const isOverdue = deadlineLedger <= tip.sequence && tip.sequence <= deadlineLedger + Math.max(graceLedgers, 2);
      return isOverdue && !doubted && !this.simulated.has(window) ? window : undefined;
    };
    const excuses: (Excuse & { windowId: string })[] = [];
    const asked: SameCalls[] = [];
    for (const group of groupByCall(book.unsettled, SIMULATIONS_PER_VISIT, unasked)) {
      const [{ operator, contractId, functionName, args }] = group;
      const call = { source: operator, contractId, functionName, encodedArgs: args };
      const outcome = await simulateCall(client, { ...call, minLedger: tip.sequence, signal });
      if (outcome.status === "failed" && outcome.unconfirmed) continue;
      if (outcome.status === "failed" && outcome.retryable) break;
      asked.push(group);
      if (outcome.status !== "contract_rejected") continue;
      const { latestLedger: ledger, code, reason } = outcome;
      for (const { windowId } of group) excuses.push({ windowId, ledger, code, reason });
    }
    if (excuses.length > 0) await store.excuse(excuses);
    for (const window of asked.flat()) this.simulated.add(window);
  }
}
