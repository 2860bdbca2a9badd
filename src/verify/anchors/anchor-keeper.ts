import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { backoff } from "../../base/backoff.js";
import { type Clock, pause } from "../../base/clock.js";
import { messageOf } from "../../base/errors.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import { NEVER, NOW, type Wake } from "../../chain/rpc/tip/doze.js";
import type { Notice, Notify } from "../../notify/notice.js";
import { DEFAULT_VALID_FOR_LEDGERS } from "../../submit/sending/flight.js";
import { type AccountAnchor, isSameAnchor, QUIET_LOOK_LEDGERS, readAnchor, TIMELY_LEDGERS } from "./anchor.js";
import {
  AnchorSender,
  type AnchorSenderOptions,
  type DueAnchor,
  NO_ACCOUNT,
  type SendResult,
} from "./anchor-sender.js";
import { isRefusedLog, newestHash, withWorkers } from "./log.js";
import { hasForeignAnchor, type LogStore, type StoredLog } from "./log-store.js";
import { failedNotice, foreignNotice } from "./notices.js";
import { accountAnchorOf, type Trace, traceAnchors } from "./trace.js";

/** The first tries can land only in the next ledger, so the account is free again before any call can want it. */
const SHORT_TRIES = 2;
/** A backlog can take every account for hours. In these ledgers of every 12 that it waits, an anchor goes before that. */
const BEFORE_ARREARS = { from: 4, to: 8 };
/** A transaction that expires costs only its account's time. */
const PAUSE_LEDGERS = { failed: { first: 6, most: 720 }, expired: { first: 6, most: 24 } };
const POLL_MS = 50;

export interface AnchorKeeperOptions extends AnchorSenderOptions {
  store: LogStore;
  /** Without it, only an anchor that is already in flight is seen to. */
  isEnabled: boolean;
  /** Calls are sent from channels alone, so the operator's own account is always at hand. */
  isAccountSpare: boolean;
  /** Gives no account to a call that is past its grace, until the result is called. */
  holdArrears: () => () => void;
  notify: Notify;
  clock: Clock;
}

/** Keeps the operator's log true to its workers, and its account's anchor true to the log. Replicas may all run it. */
export class AnchorKeeper {
  private readonly sender: AnchorSender;
  private readonly inTurn = pLimit(1);
  /** What the last look found. `due` is the hash to write, if the account lacks it. */
  private last: { log: StoredLog; stamp: string; ledger: number; due?: DueAnchor } | undefined;
  private firstLedger: number | undefined;
  private waiting: { since: number; tries: number; failures: number; until: number; notice?: Notice } | undefined;
  private releaseArrears: (() => void) | undefined;
  private isInFlight = false;
  private problem: string | undefined;
  private woken = new AbortController();
  /** The last ledger in which it has found nothing more to send. */
  doneThrough = 0;

  constructor(private readonly options: AnchorKeeperOptions) {
    this.sender = new AnchorSender(options);
  }

  /** The store may lack edits that took effect up to this ledger, so its windows are neither fired nor judged. */
  get unaccountedThrough(): number {
    return this.last?.log.unaccountedThrough ?? 0;
  }

  troubles(): Notice[] {
    const log = this.last?.log;
    if (log?.isOwn && hasForeignAnchor(log)) return [foreignNotice(this.sender.owner, log, this.options.clock.date())];
    return this.waiting?.notice ? [this.waiting.notice] : [];
  }

  /** Call it when the workers have changed. The first time, it finds out whether the store is an old backup. */
  async workersChanged(signal: AbortSignal): Promise<void> {
    if (this.options.isEnabled && !this.last?.log.isOwn) await this.inTurn(() => this.look(signal));
    this.doneThrough = 0;
    this.woken.abort();
  }

  async run(signal: AbortSignal): Promise<void> {
    await this.follow(signal).finally(() => this.goBeforeArrears(false));
  }

  private async follow(signal: AbortSignal): Promise<void> {
    const { tip, network, logger } = this.options;
    // One for each wake-up and not for each ledger, since a long-lived signal keeps a trace of all that depend on it.
    let interrupt = AbortSignal.any([signal, this.woken.signal]);
    for (let seen = 0; !signal.aborted; ) {
      const next = await tip
        .after(seen, interrupt, () => this.nextWake())
        .catch((error: unknown) => {
          if (!interrupt.aborted) throw error;
          return tip.latest;
        });
      if (interrupt.aborted) {
        this.woken = new AbortController();
        interrupt = AbortSignal.any([signal, this.woken.signal]);
      }
      if (!next || signal.aborted) continue;
      this.firstLedger ??= next.sequence;
      seen = next.sequence;
      try {
        await this.step(next, signal);
        this.problem = undefined;
      } catch (error) {
        this.goBeforeArrears(false);
        const problem = messageOf(error);
        if (problem !== this.problem && !signal.aborted)
          logger.warn({ network, error: problem }, "Cannot anchor for now");
        this.problem = problem;
      }
      if (!this.woken.signal.aborted) this.doneThrough = seen;
    }
  }

  private nextWake(): Wake {
    if (this.isInFlight || this.problem !== undefined) return NOW;
    return this.options.isEnabled && this.last?.due ? { ...NEVER, ledger: this.waiting?.until ?? 0 } : NEVER;
  }

  private async step(tip: LedgerStamp, signal: AbortSignal): Promise<void> {
    const { store, isEnabled } = this.options;
    const fate = await this.sender.conclude(tip.sequence, signal);
    this.isInFlight = fate?.kind === "pending";
    if (!isEnabled || this.isInFlight) return this.goBeforeArrears(false);
    const isPaused = tip.sequence < (this.waiting?.until ?? 0);
    const { stamp, ledger = 0, due } = this.last ?? {};
    const isStale = fate || (due && !isPaused) || tip.sequence >= ledger + QUIET_LOOK_LEDGERS;
    if (isStale || stamp !== (await store.stamp(this.sender.owner))) {
      await this.inTurn(() => this.look(signal));
    }
    if (!this.last?.due) this.waiting = undefined;
    if (this.last?.due && !isPaused) await this.write(this.last.due, tip, signal);
    else this.goBeforeArrears(false);
  }

  private goBeforeArrears(isAhead: boolean): void {
    if (!isAhead) this.releaseArrears?.();
    this.releaseArrears = isAhead ? (this.releaseArrears ?? this.options.holdArrears()) : undefined;
  }

  /** Squares the log with the account, and then with the workers. */
  private async look(signal: AbortSignal): Promise<void> {
    const { store, client, signer, notify, tip: watcher } = this.options;
    const { owner } = this.sender;
    const read = async () => ({ ...(await store.get(owner, signer.networkPassphrase)), isOwn: true });
    for (let log: StoredLog | undefined; !log; ) {
      const stamp = await store.stamp(owner);
      const before = await store.get(owner, signer.networkPassphrase);
      // An operator that fires nothing from this store has nothing to anchor.
      if (!before.isOwn && (await store.workersOf(owner, { ...before, isOwn: true, entries: [] })).length === 0) {
        this.last = { log: before, stamp, ledger: Infinity };
        return;
      }
      const { sequence: tip } = watcher.latest ?? (await watcher.current(signal));
      this.firstLedger ??= tip;
      const minLedger = Math.max(tip, before.trace.anchors.at(-1)?.ledger ?? 0);
      const account = await readAnchor(client, owner.operator, { minLedger, signal });
      // Another replica stores a log before it anchors it, so the log is read after the account.
      const stored = await read();
      if (stored.version !== before.version) continue;
      const traced = await this.withAccount(stored, account, tip, signal);
      const isForeign = hasForeignAnchor(traced);
      const next = isForeign ? traced : withWorkers(traced, await store.workersOf(owner, traced));
      // The notice goes before the write, so that a crash between the two repeats it and does not lose it.
      if (isForeign) await notify(foreignNotice(owner, next, this.options.clock.date()));
      log = isDeepStrictEqual(asJson(next), asJson(before)) ? before : await store.save(owner, next);
      if (!log) continue;
      const hash = newestHash(log);
      const isDue = !isForeign && log.entries.length > 0 && !(log.trace.isNewest && account.anchor?.hash === hash);
      this.last = { log, stamp, ledger: tip, ...(isDue && { due: { hash, account } }) };
    }
  }

  private async withAccount(log: StoredLog, account: AccountAnchor, tip: number, signal: AbortSignal) {
    const { history } = this.options;
    const { trace: known } = log;
    if (isSameAnchor(accountAnchorOf(known), account.anchor)) return log;
    const trace = await traceAnchors(log, known.anchors, { history, account, known, signal }).catch((error): Trace => {
      if (!isRefusedLog(error) || !account.anchor) throw error;
      return { ...known, newer: [account.anchor], isNewest: false };
    });
    const traced = { ...log, trace };
    if (!hasForeignAnchor(traced)) return { ...traced, unaccountedThrough: undefined };
    // A foreign anchor that appears while this process runs is another installation's, unless the store has gone back.
    const seen = this.last?.log;
    const through = !seen?.isOwn ? this.firstLedger : log.version < seen.version ? tip : undefined;
    return { ...traced, unaccountedThrough: log.unaccountedThrough ?? through };
  }

  /** Waits for an account until the next ledger at most. */
  private async write(due: DueAnchor, tip: LedgerStamp, signal: AbortSignal): Promise<void> {
    const { notify, clock, mayTakeAccount, isAccountSpare } = this.options;
    const waiting = (this.waiting ??= { since: tip.sequence, tries: 0, failures: 0, until: 0 });
    const waited = tip.sequence - waiting.since;
    const phase = waited % TIMELY_LEDGERS;
    this.goBeforeArrears(!isAccountSpare && BEFORE_ARREARS.from <= phase && phase < BEFORE_ARREARS.to);
    const latest = () => (this.options.tip.latest ?? tip).sequence;
    const validFor = isAccountSpare || waiting.tries >= SHORT_TRIES ? DEFAULT_VALID_FOR_LEDGERS : 1;
    let result: SendResult = NO_ACCOUNT;
    while (!signal.aborted) {
      if ((await mayTakeAccount(latest())) && (await this.sender.freeAccount())) {
        result = await this.sender.send(due, { validFor, tip, signal, onClaimed: () => this.goBeforeArrears(false) });
        break;
      }
      if (latest() > tip.sequence) break;
      await pause(clock, POLL_MS, signal);
    }
    if (result.kind === "landed") this.waiting = undefined;
    if (result.kind === "landed" || signal.aborted) return;
    const isOverdue = waited > TIMELY_LEDGERS;
    if (result.kind !== "not-sent") waiting.tries++;
    if (result.kind === "failed" || (result.kind === "expired" && isOverdue)) {
      waiting.until = latest() + backoff(PAUSE_LEDGERS[result.kind], ++waiting.failures);
    }
    if (result.kind === "failed" || isOverdue) {
      waiting.notice = failedNotice(this.sender.owner, result.reason, clock.date());
      await notify(waiting.notice);
    }
  }
}

const asJson = (value: unknown): unknown => JSON.parse(JSON.stringify(value));
