import { breathe } from "../../base/breathe.js";
import type { SharedHistory } from "../../chain/feed/shared-history.js";
import type { LedgerHistory } from "../../chain/ledger/history.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import { NEVER, NOW } from "../../chain/rpc/tip/doze.js";
import type { Notify } from "../../notify/notice.js";
import type { Revision } from "../../workers/definition/revision.js";
import { firstDifference, listens } from "../../workers/definition/revision.js";
import type { EventFeed, Listener } from "../../workers/events/book-steps.js";
import type { Reading } from "../../workers/runner/scheduled-worker.js";
import { hasCome, nextWake } from "../../workers/windows/agenda.js";
import type { ExcuseProbe } from "../../workers/windows/excuses.js";
import { Timetable } from "../../workers/windows/timetable.js";
import type { OwedWindow } from "../../workers/windows/window.js";
import { isOver, type MissBurst, missNotice, withMisses } from "./miss-burst.js";
import { basisOf, isBehind, rejudgedNotice, rewound } from "./rewind.js";
import type { SaveOptions, StoredCheckpoint, VerdictStore } from "./verdict-store.js";
import { firstCheckpoint, Verification, type WindowCheckpoint } from "./verification.js";
import type { WindowVerdict } from "./window-verdict.js";

export interface VerifierContext {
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
  /** `history`, ending at `tip`. Every new worker asks where the history starts, and this asks the nodes only once. */
  readonly pinned: LedgerHistory;
  readonly events: EventFeed;
  readonly excuses: ExcuseProbe;
  readonly signal: AbortSignal;
}

/** A worker that is far behind takes turns with the others. */
const STEPS_PER_VISIT = 200;
/** Progress that changed no verdict is stored this seldom. After a restart it is read again. */
const QUIET_LEDGERS = 100;
/** How long after its grace a missed window's call is looked for, when that takes a download of every ledger. */
const FOLLOWED_LEDGERS = 120;

/** One worker's part of the live verifier. */
export class WorkerVerifier {
  wake = NOW;
  /** The last ledger accounted for. */
  through = 0;
  private timetable: Timetable | undefined;
  /** May be ahead of the store's checkpoint, by ledgers in which nothing happened. */
  private verification: Verification | undefined;
  private stored: StoredCheckpoint | "unknown" | undefined = "unknown";

  constructor(
    readonly workerId: string,
    readonly revisions: readonly Revision[],
    private readonly context: VerifierContext,
  ) {}

  get unread(): boolean {
    return this.stored === "unknown";
  }

  /** The event revision that it will read next, if any. */
  get listening(): Listener | undefined {
    const { timetable } = this;
    const next = this.through + 1;
    const revision = this.verification?.book.listening(next, listens) ?? timetable?.at(next);
    return timetable && revision && listens(revision) ? { timetable, revision } : undefined;
  }

  resume(stored: StoredCheckpoint | undefined): void {
    this.stored = stored;
    this.verification = undefined;
    this.through = stored?.checkpoint.book.through.sequence ?? 0;
    this.wake = NOW;
  }

  isDue(tip: LedgerStamp): boolean {
    return this.through < tip.sequence && hasCome(this.wake, tip);
  }

  async visit(round: Round): Promise<void> {
    const { store } = this.context;
    const { tip, history, events, signal } = round;
    if (this.stored === "unknown") this.resume(await store.checkpoint(this.workerId));
    this.timetable ??= await Timetable.of(this.revisions);
    if (!(await this.reconcile(this.timetable, round))) return;
    const verification = await this.verificationAt(this.timetable, round);
    if (!verification || !(await this.announce(verification))) return;
    // A score's coverage has to know of a late start, also while the worker has no window.
    const isUnrecorded = !this.saved && verification.checkpoint.assumedFrom !== undefined;
    if (isUnrecorded && !(await this.save(verification.checkpoint, undefined, [], {}))) return;
    this.setWake(verification);
    if (!this.isDue(tip)) return;

    let steps = 0;
    const onStep = () => {
      this.letGoIfUnread(verification);
      return ++steps < STEPS_PER_VISIT ? undefined : "pause";
    };
    this.letGoIfUnread(verification);
    await verification.advance({ to: tip.sequence, history, events, onStep, signal });
    if (!(await this.keep(verification, tip.sequence)) || !(await this.announce(verification))) return;
    this.setWake(verification);
    if (this.through === tip.sequence) await round.excuses.probe(verification.book.unsettled, tip.sequence, signal);
  }

  private get saved(): StoredCheckpoint | undefined {
    return typeof this.stored === "object" ? this.stored : undefined;
  }

  private setWake({ book }: Verification): void {
    this.wake = this.saved?.burst ? NOW : nextWake(book, listens);
  }

  /** Undefined until the worker's first ledger. */
  private async verificationAt(timetable: Timetable, round: Round): Promise<Verification | undefined> {
    if (this.verification) return this.verification;
    const [first] = this.revisions;
    let checkpoint = this.saved?.checkpoint;
    if (!checkpoint && first && first.activeFrom <= round.tip.sequence) {
      checkpoint = await firstCheckpoint(timetable, first, { ...round, history: round.pinned, from: first.activeFrom });
    }
    this.wake = { ...NEVER, ledger: checkpoint ? 0 : (first?.activeFrom ?? Infinity) };
    this.verification = checkpoint && new Verification(timetable, checkpoint);
    return this.verification;
  }

  /**
   * Stops looking for the calls of missed windows once the runner no longer reads those ledgers. Such a call only adds
   * a `settlement` and changes no status, so it is not worth a download of every ledger for long.
   */
  private letGoIfUnread(verification: Verification): void {
    const { book, judge, lastActive } = verification;
    if (judge.pending.size > 0 || !book.watching) return;
    const { through = 0, resting = false } = this.context.reading?.(this.workerId) ?? {};
    if (book.through.sequence >= Math.max(through, resting ? 0 : lastActive + FOLLOWED_LEDGERS)) verification.letGo();
  }

  /** Squares the stored checkpoint with this process's revisions. False if this visit cannot go on. */
  private async reconcile(timetable: Timetable, { pinned: history, signal }: Round): Promise<boolean> {
    const { stored } = this;
    if (typeof stored !== "object") return true;
    const ledger = firstDifference(this.revisions, stored.basis);
    if (ledger === Infinity) return true;
    if (isBehind(this.revisions, stored)) {
      this.wake = NEVER;
      return false;
    }
    if (ledger > stored.checkpoint.book.through.sequence) return true;
    const { store, notify } = this.context;
    // An edit that takes back verdicts must not pass in silence.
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
      this.context.onVerdict?.(verdict, book.unsettled.get(verdict.windowId), before !== "pending");
      await breathe();
    }
    return true;
  }

  /** Sends the notice of a closed burst of misses. A crash may send it again, under an id that the outbox has already. */
  private async announce(verification: Verification): Promise<boolean> {
    const burst = this.saved?.burst;
    if (!burst?.closed) return true;
    await this.context.notify?.(missNotice(burst));
    return this.save(verification.checkpoint, undefined, [], { touched: new Set() });
  }

  private async save(
    checkpoint: WindowCheckpoint,
    burst: MissBurst | undefined,
    verdicts: readonly WindowVerdict[],
    options: SaveOptions,
  ): Promise<boolean> {
    const { network, store } = this.context;
    const next = { checkpoint, burst, basis: basisOf(this.revisions), version: (this.saved?.version ?? 0) + 1 };
    // Until the store answers, there is no telling whose checkpoint it holds.
    this.stored = "unknown";
    if (!(await store.save(network, next, verdicts, options))) return false;
    this.stored = next;
    this.through = checkpoint.book.through.sequence;
    return true;
  }
}
