import type { LedgerStamp } from "../../chain/ledger/views.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import type { Notice, Notify } from "../../watch/notice.js";
import type { Revision } from "../../workers/revision.js";
import type { RecentLedgers } from "../../workers/runner/recent-ledgers.js";
import { simulateCall } from "../../workers/submit/simulate.js";
import { Timetable } from "../../workers/windows/timetable.js";
import type { OwedWindow } from "../../workers/windows/window.js";
import { WindowBook } from "../../workers/windows/window-book.js";
import type { EventFeed } from "./book-steps.js";
import { basisOf, firstDifference, isBehind, rejudgedNotice, rewound } from "./rewind.js";
import type { StoredCheckpoint, VerdictStore } from "./verdict-store.js";
import { verifyWindows, type WindowCheckpoint, type WindowReport } from "./verify-windows.js";
import type { WindowVerdict } from "./window-verdict.js";

export interface Surroundings {
  readonly network: string;
  readonly client: SorobanRpcClient;
  readonly store: VerdictStore;
  readonly notify?: Notify;
  /** Each stored change of a verdict, on the replica that stored it. `window` is given while it is unsettled. */
  readonly onVerdict?: (verdict: WindowVerdict, window?: OwedWindow, decidedBefore?: boolean) => void;
}

export interface Round {
  readonly tip: LedgerStamp;
  readonly history: RecentLedgers;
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
/** Each costs a request, so a burst of windows is simulated over several ledgers. */
const SIMULATIONS_PER_VISIT = 20;

const NOW: Alarm = { ledger: 0, timeMs: 0 };
const NEVER: Alarm = { ledger: Infinity, timeMs: Infinity };

function missNotice({
  windowId,
  workerId,
  conditionLedger,
  deadlineLedger,
  settlement,
  reason,
}: WindowVerdict): Notice {
  const what =
    reason === "settled-by-other" ? `${settlement?.by} had to make the call` : "no call came before its grace ended";
  return {
    id: `worker.missed:${windowId}`,
    type: "worker.missed",
    workerId,
    message: `Worker ${workerId} missed window ${windowId}, due by ledger ${deadlineLedger}: ${what}`,
    data: { windowId, conditionLedger, deadlineLedger },
  };
}

function alarmOf(timetable: Timetable, { book }: WindowCheckpoint): Alarm {
  if (book.unsettled.length > 0 || book.blind) return NOW;
  const next = book.through.sequence + 1;
  const revision = timetable.atOrAfter(next);
  if (!revision) return NEVER;
  if (revision.activeFrom > next) return { ...NEVER, ledger: revision.activeFrom };
  if (revision.trigger.kind === "event") return NOW;
  return {
    ledger: revision.activeUntil ?? Infinity,
    timeMs: new WindowBook(timetable, book).nextDue(revision) ?? Infinity,
  };
}

/** One worker's part of the live verifier. */
export class WorkerVerifier {
  alarm = NOW;
  /** The last ledger accounted for. */
  through = 0;
  private timetable: Timetable | undefined;
  /** May be ahead of the store's, by ledgers in which nothing happened. */
  private checkpoint: WindowCheckpoint | undefined;
  private stored: StoredCheckpoint | "unknown" | undefined = "unknown";
  private simulated = new Set<string>();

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
    this.checkpoint = stored?.checkpoint;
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
    const firstLedger = this.revisions[0]?.activeFrom ?? Infinity;
    this.alarm = this.checkpoint ? alarmOf(this.timetable, this.checkpoint) : { ...NEVER, ledger: firstLedger };
    if (!this.isDue(tip)) return;

    let steps = 0;
    const report = await verifyWindows({
      revisions: this.timetable,
      checkpoint: this.checkpoint,
      to: tip.sequence,
      history,
      events,
      locate: (unixMs, after) => history.locate(unixMs, after, signal),
      onStep: () => (++steps < STEPS_PER_VISIT ? undefined : "pause"),
      signal,
    });
    if (!(await this.keep(report))) return;
    this.alarm = alarmOf(this.timetable, report.checkpoint);
    if (this.through === tip.sequence) await this.excuseRefused(report.checkpoint, round);
  }

  /** Squares the stored checkpoint with this process's revisions. False if this visit cannot go on. */
  private async reconcile(timetable: Timetable, { history, signal }: Round): Promise<boolean> {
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
    return this.save(await rewound(stored.checkpoint, ledger, { timetable, history, store, signal }), [], ledger);
  }

  private async keep({ checkpoint, verdicts }: WindowReport): Promise<boolean> {
    const { notify, onVerdict } = this.surroundings;
    const savedThrough = typeof this.stored === "object" ? this.stored.checkpoint.book.through.sequence : -Infinity;
    if (verdicts.length === 0 && checkpoint.book.through.sequence - savedThrough < QUIET_LEDGERS) {
      this.checkpoint = checkpoint;
      this.through = checkpoint.book.through.sequence;
      return true;
    }
    // Before the save, so that a crash repeats a notice, which folds, and never loses one.
    const known = new Set(
      this.checkpoint?.cases.filter(({ status }) => status === "missed").map(({ windowId }) => windowId),
    );
    for (const verdict of verdicts) {
      if (verdict.status === "missed" && !known.has(verdict.windowId)) await notify?.(missNotice(verdict));
    }
    const decided = new Set(
      this.checkpoint?.cases.filter(({ status }) => status !== "pending").map(({ windowId }) => windowId),
    );
    if (!(await this.save(checkpoint, verdicts))) return false;
    const unsettled = new Map(checkpoint.book.unsettled.map((window) => [window.windowId, window]));
    for (const verdict of verdicts)
      onVerdict?.(verdict, unsettled.get(verdict.windowId), decided.has(verdict.windowId));
    return true;
  }

  private async save(checkpoint: WindowCheckpoint, verdicts: readonly WindowVerdict[], discardFrom?: number) {
    const { network, store } = this.surroundings;
    const version = (typeof this.stored === "object" ? this.stored.version : 0) + 1;
    const next = { checkpoint, basis: basisOf(this.revisions), version };
    // Until the store answers, there is no telling whose checkpoint it holds.
    this.stored = "unknown";
    const won = await store.save(network, next, verdicts, discardFrom);
    if (won) this.resume(next);
    return won;
  }

  /** Asks the contract about each window that is unsettled at its deadline. After grace, its answer says too little. */
  private async excuseRefused(checkpoint: WindowCheckpoint, { tip, signal }: Round): Promise<void> {
    const { client, store } = this.surroundings;
    const overdue = checkpoint.book.unsettled.filter(
      ({ deadlineLedger, graceLedgers, doubted }) =>
        !doubted && deadlineLedger <= tip.sequence && tip.sequence <= deadlineLedger + Math.max(graceLedgers, 2),
    );
    this.simulated = new Set(overdue.map(({ windowId }) => windowId).filter((id) => this.simulated.has(id)));
    const unasked = overdue.filter(({ windowId }) => !this.simulated.has(windowId));
    for (const { windowId, operator, contractId, functionName, args } of unasked.slice(0, SIMULATIONS_PER_VISIT)) {
      const call = { source: operator, contractId, functionName, encodedArgs: args };
      const outcome = await simulateCall(client, { ...call, minLedger: tip.sequence, signal });
      if (outcome.status === "failed" && outcome.unconfirmed) continue;
      if (outcome.status === "failed" && outcome.retryable) return;
      if (outcome.status === "contract_rejected") {
        await store.excuse({ windowId, ledger: outcome.latestLedger, code: outcome.code, reason: outcome.reason });
      }
      this.simulated.add(windowId);
    }
  }
}
