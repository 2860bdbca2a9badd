import { isDeepStrictEqual } from "node:util";
import { messageOf, SiderealError } from "../../../base/errors.js";
import type { LedgerStamp } from "../../../chain/ledger/views.js";
import type { Value } from "../../../chain/xdr/value.js";
import type { Database } from "../../../store/database/database.js";
import type { CompiledRead, StateReader } from "../../../watch/conditions/compile-read.js";
import { DEFAULT_EVERY_LEDGERS } from "../../../watch/conditions/condition-schema.js";
import { endOfFailure, judgeReading, type Reading } from "../../../watch/conditions/read-rule.js";
import type { Monitor } from "../../../watch/monitors/monitor-schema.js";
import type { NetworkContext } from "../context.js";
import type { MonitorPlan } from "../monitors/monitor-plan.js";
import type { NetworkMonitors } from "../monitors/network-monitors.js";
import { stateReader } from "./state-reader.js";
import { StoredBook } from "./stored-book.js";

interface Taken {
  readonly monitor: Monitor;
  readonly reading: Reading;
  readonly ledger: number;
}

export function readingOf(read: CompiledRead, reader: StateReader): Promise<Reading> {
  return read(reader).catch((error: unknown) => ({
    failure: messageOf(error),
    isPassing: error instanceof SiderealError && error.retryable,
  }));
}

/** Turns come at multiples of `every`, so that monitors which were added at different times are read together. */
function hasTurnCome(since: number, now: number, every = DEFAULT_EVERY_LEDGERS): boolean {
  return Math.floor(now / every) > Math.floor(since / every);
}

/**
 * Judges `read` conditions on the replica that holds the source, in a loop of its own, so that no ledger waits for one.
 * A node can fail at simulations alone, so view calls have one of these and ledger entries another.
 */
export class ReadConditions {
  private readonly taken = new Map<string, Taken>();
  private judged: { plan: MonitorPlan; ledger: number; isEmpty: boolean } | undefined;

  constructor(
    private readonly context: NetworkContext,
    private readonly monitors: NetworkMonitors,
    private readonly kind: "calls" | "entries",
  ) {}

  /** The newest reading that this replica has of a monitor. */
  latest(id: string): { ledger: number; result: Value } | undefined {
    const taken = this.taken.get(id);
    return taken && "result" in taken.reading ? { ledger: taken.ledger, result: taken.reading.result } : undefined;
  }

  async readDue(): Promise<void> {
    const { tip, client, clock, signal } = this.context;
    const { plan } = this.monitors;
    if (!this.monitors.isReader) {
      this.taken.clear();
      this.judged = undefined;
      return;
    }
    if (!plan || !tip.latest) return;
    const at = { sequence: tip.latest.sequence, closeTime: tip.latest.closeTime };
    if (plan !== this.judged?.plan) this.forgetChanged(plan);
    const due = [...plan.conditions.reads].flatMap(([id, read]) => {
      const monitor = plan.monitors.get(id);
      const kind = monitor?.read && "functionName" in monitor.read ? "calls" : "entries";
      return monitor && kind === this.kind && this.isDue(monitor, at.sequence) ? { monitor, read } : [];
    });
    const { judged } = this;
    const isSettled = judged?.plan === plan && (judged.isEmpty || !hasTurnCome(judged.ledger, at.sequence));
    if (due.length === 0 && isSettled) return;

    const reader = stateReader(client, { minLedger: at.sequence, signal }, clock);
    const taken = await Promise.all(
      due.map(async ({ monitor, read }) => ({ monitor, reading: await readingOf(read, reader), ledger: at.sequence })),
    );
    signal.throwIfAborted();
    await this.store(taken, at);
  }

  private forgetChanged({ monitors }: MonitorPlan): void {
    for (const [id, { monitor }] of this.taken)
      if (!isDeepStrictEqual(monitor, monitors.get(id))) this.taken.delete(id);
  }

  private isDue({ id, everyLedgers }: Monitor, ledger: number): boolean {
    const last = this.taken.get(id);
    if (!last) return true;
    return hasTurnCome(last.ledger, ledger, "failure" in last.reading && last.reading.isPassing ? 1 : everyLedgers);
  }

  /** The book is read under a lock, by the lease's holder, so a replica that wakes from a freeze cannot undo an alarm. */
  private async store(all: readonly Taken[], at: LedgerStamp): Promise<void> {
    const { network, database, events, storeNotices, hasSink } = this.context;
    const version = await this.monitors.gate.wait();
    const { plan } = this.monitors;
    if (!plan) return;
    const taken = all.filter(({ monitor }) => isDeepStrictEqual(monitor, plan.monitors.get(monitor.id)));
    const judge = async (transaction: Database) => {
      if (!(await this.monitors.mayWrite(transaction, version))) return undefined;
      const book = await StoredBook.load(transaction, network, "reads");
      const before = [...book.states.values()];
      await book.reconcileWith(transaction, plan.monitors, 0, at);
      const ended = before
        .filter(({ monitor }) => book.ended.has(monitor))
        .flatMap((state) => endOfFailure(state, "no longer makes the read that failed") ?? []);
      const notices = taken.flatMap(({ monitor: { id, when = "" }, reading }) => {
        const state = book.states.get(id);
        return (state && judgeReading(state, when, reading, at)) ?? [];
      });
      notices.unshift(...ended);
      await storeNotices(transaction, notices);
      const hasAlerts = (await book.save(transaction, plan.monitors, hasSink, at)) || notices.length > 0;
      return { hasAlerts, isEmpty: book.states.size === 0 };
    };
    const outcome = await database.exclusively(`reads:${network}`, judge);
    if (!outcome) return;
    for (const each of taken) this.taken.set(each.monitor.id, each);
    this.judged = { plan, ledger: at.sequence, isEmpty: outcome.isEmpty };
    if (outcome.hasAlerts) events.emit("queued");
  }
}
