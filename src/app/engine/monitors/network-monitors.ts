import { isDeepStrictEqual } from "node:util";
import { breathe } from "../../../base/breathe.js";
import { InputError, SiderealError } from "../../../base/errors.js";
import type { SourceBatch } from "../../../chain/feed/batch.js";
import { NEVER, NOW } from "../../../chain/rpc/tip/doze.js";
import type { Match } from "../../../decode/subscription.js";
import type { Notice } from "../../../notify/notice.js";
import type { Database } from "../../../store/database/database.js";
import { sizedTransaction } from "../../../store/database/sized-transaction.js";
import { sourceStore } from "../../../store/watch/source-store.js";
import { SqlWorkerStore } from "../../../store/workers/worker-store.js";
import type { Monitor } from "../../../watch/monitors/monitor-schema.js";
import { newHolderId } from "../../../watch/source/holder.js";
import type { SourceLease } from "../../../watch/source/source-store.js";
import type { WorkerRunner } from "../../../workers/runner/worker-runner.js";
import { cannotMatchNotice, oldSpecNotice } from "../../health/monitor-notices.js";
import { componentFor, type Source } from "../components.js";
import { MatchConditions } from "../conditions/match-conditions.js";
import type { NetworkContext } from "../context.js";
import { assertStartsOnOffer, MonitorStarts } from "../replays/monitor-starts.js";
import { collectMatches } from "./collect-matches.js";
import { ConfigGate, type ConfigVersion } from "./config-gate.js";
import { enqueue } from "./enqueue.js";
import { MonitorPlan, type PlanInput } from "./monitor-plan.js";
import { MonitorReports } from "./monitor-reports.js";
import { rouseSource } from "./rouse-source.js";

/** Takes one network's ledgers to the outbox and the event windows, in the transaction that moves the cursor. */
export class NetworkMonitors {
  readonly source: Source;
  readonly gate: ConfigGate;
  readonly reports: MonitorReports;
  /** The monitors in force. */
  plan: MonitorPlan | undefined;
  private readonly holder = newHolderId();
  private readonly conditions: MatchConditions;
  private readonly starts: MonitorStarts;
  /** The lease under which the specs were last read from the store. */
  private specsReadUnder: SourceLease["fence"] | undefined;

  constructor(
    private readonly context: NetworkContext,
    private readonly runner: WorkerRunner,
  ) {
    const { network, settings, database, events } = context;
    const createSource = componentFor("source", context);
    this.gate = new ConfigGate(context);
    this.reports = new MonitorReports(context);
    this.conditions = new MatchConditions(context);
    this.starts = new MonitorStarts(context);
    this.source = createSource({
      ...context,
      holder: this.holder,
      store: sourceStore(database),
      startLedger: settings.startLedger,
      onGap: settings.onGap,
      needs: () => this.plan?.needs ?? { transactions: false, events: [], classicEvents: false },
      wake: () => (this.plan?.isIdle ? NEVER : NOW),
      commit: (batch, lease) => this.commit(batch, lease),
      hooks: { gap: (span) => events.emit("gap", network, span) },
    });
  }

  /** Gives the network a cursor if it has none, so that no ledger falls between now and the first batch. */
  async open(): Promise<void> {
    if (this.source.status().cursor !== undefined) return;
    await this.source.open(this.context.signal);
    const { cursor, problem } = this.source.status();
    if (cursor === undefined) {
      throw new SiderealError("unavailable", problem?.message ?? "The source has not started", { retryable: true });
    }
  }

  /** Whether this replica held the source when it last looked. */
  get isReader(): boolean {
    return this.source.status().holder === this.holder;
  }

  /** Whether it still does, with the config that the gate gave, as far as a transaction can see. */
  async mayWrite(transaction: Database, version: ConfigVersion): Promise<boolean> {
    const record = await sourceStore(transaction).get(this.context.network);
    return record?.lease?.holder === this.holder && this.gate.isStillOpen(transaction, version);
  }

  /** Begins the look-backs of new monitors, without waiting for a ledger. False on a replica that only stands by. */
  async settleStarts(): Promise<boolean> {
    if (!this.isReader) return false;
    if (this.plan && this.starts.isSettled(this.plan.input)) return true;
    await this.gate.wait();
    if (this.plan) await this.starts.settle(this.plan.input);
    return true;
  }

  /** Whether a monitor is in force as it is. */
  runs(monitor: Monitor): boolean {
    return isDeepStrictEqual(monitor, this.plan?.monitors.get(monitor.id));
  }

  /** Compiles monitors without putting them in force. One that cannot match is refused, unless it runs already. */
  async compile(input: PlanInput): Promise<MonitorPlan> {
    const { plan } = this;
    const changed = input.monitors.filter((monitor) => !this.runs(monitor));
    await assertStartsOnOffer(this.context, changed);
    if (changed.length > 0) await this.rouse();
    return MonitorPlan.compile(this.context, input, plan, new Set(plan ? changed.map(({ id }) => id) : []));
  }

  /** Brings a source that has been dozing to the tip, so that a monitor gets nothing from before it is added or resumed. */
  async rouse(): Promise<void> {
    const { tip } = this.context;
    if (this.plan?.isIdle === false || (this.isReader && !tip.isDozing)) return;
    // This also has the client keep to the store's chain, if it is about to be used for the first time.
    await this.source.refresh();
    await rouseSource({ ...this.context, askForTip: (signal) => tip.current(signal), isDozing: this.isReader });
    await this.source.refresh();
  }

  async apply(input: PlanInput): Promise<void> {
    const { database, notify } = this.context;
    // Later ones have been checked as edits.
    if (!this.plan) await assertStartsOnOffer(this.context, input.monitors);
    const plan = await MonitorPlan.compile(this.context, input, this.plan);
    await this.context.lists.refresh(plan.lists);
    await plan.storeSpecs(database, this.plan);
    for (const notice of this.newWarnings(plan, this.plan)) await notify(notice);
    for (const [id, { incarnation }] of this.plan?.monitors ?? []) {
      const next = plan.monitors.get(id);
      if (!next || next.incarnation !== incarnation) this.reports.forget(id);
    }
    this.plan = plan;
  }

  /** Logs the warnings that `previous` did not have, and gives a notice in place of each that means no match at all. */
  private newWarnings(plan: MonitorPlan, previous: MonitorPlan | undefined): Notice[] {
    const { network, logger } = this.context;
    const notices: Notice[] = [];
    const before = new Set(previous?.decoder.warnings.map(({ subscriptionId, message }) => subscriptionId + message));
    for (const { subscriptionId: monitor, message, cannotMatch } of plan.decoder.warnings) {
      if (before.has(monitor + message)) continue;
      if (cannotMatch && plan.monitors.has(monitor)) notices.push(cannotMatchNotice(monitor, message));
      else logger.warn({ network, monitor }, message);
    }
    const wereOnOldSpecs = previous?.onOldSpecs();
    for (const [monitor, contractIds] of plan.onOldSpecs()) {
      if (wereOnOldSpecs?.has(monitor)) continue;
      logger.warn({ network, monitor, contractIds }, "The filter fits only a contract's old spec");
    }
    return notices;
  }

  /** Gives the last ledger that it committed. The source fetches the rest again. */
  private async commit(batch: SourceBatch, lease: SourceLease): Promise<number> {
    const { network, database, lists, events, signal, storeNotices } = this.context;
    const fetchedFor = this.plan;
    const version = await this.gate.wait();
    await this.adoptStoredSpecs(lease);
    await breathe();
    const { plan } = this;
    const sameNeeds = plan === fetchedFor || JSON.stringify(plan?.needs) === JSON.stringify(fetchedFor?.needs);
    if (!plan || !(sameNeeds || batch.gap)) return batch.from - 1;

    // The batch's ledgers have closed by now, so an address that is added later has no claim on them.
    await lists.refresh(plan.lists);
    const handover = await this.starts.handover(plan.input, batch);
    const keep = (match: Match) => {
      if (plan.monitors.get(match.subscriptionId)?.spec) this.reports.misfits.remember(match);
      return handover.isLive(match);
    };
    const { through, found, counts, triggers, problems, upgraded } = await collectMatches(plan, batch, keep);
    const slices = batch.slices.filter(({ sequence }) => sequence <= through);
    const judged = await this.conditions.judge(plan, { ...batch, slices, through }, counts);
    const changed = await plan.tracker.changedBy(through);
    const { next, notices } = await this.followUpgrades(plan, new Set([...upgraded, ...changed]), through);
    notices.push(...this.reports.noticesOf(problems), ...judged.notices);
    await breathe();
    const windows = this.runner.eventWindows(triggers);
    await breathe();
    let hasAlarms = false;
    const committed = await sizedTransaction(database, found.size, async (transaction) => {
      if (this.plan !== plan || !(await this.gate.isStillOpen(transaction, version))) return false;
      const routingOf = (id: string) => plan.monitors.get(id);
      notices.push(...(await enqueue(transaction, found, { network, routingOf, signal })));
      await storeNotices(transaction, notices);
      hasAlarms = await judged.save(transaction);
      // These lock rows, so they come after the alerts, which can take minutes: workers go on firing meanwhile, and
      // the lease is renewed. If it has been lost, `advance` throws, and all of this is undone.
      await new SqlWorkerStore(transaction).openWindows(windows);
      if (next !== plan) await next.storeSpecs(transaction, plan);
      await handover.save(transaction, through);
      await sourceStore(transaction).advance(lease, { ...batch, through });
      return true;
    });
    if (!committed) return batch.from - 1;

    if (this.plan === plan) this.plan = next;
    judged.committed();
    plan.tracker.acknowledge(changed);
    if (windows.length > 0) this.runner.wake();
    if (found.size > 0 || notices.length > 0 || hasAlarms) events.emit("queued");
    for (const [id, count] of counts.totals) this.reports.statusOf(id).matches += count;
    await this.reports.report(found, problems);
    return through;
  }

  /** The replica that held the source before may have followed upgrades, and started monitors. */
  private async adoptStoredSpecs({ fence }: SourceLease): Promise<void> {
    const { plan } = this;
    if (fence !== this.specsReadUnder) this.starts.forget();
    if (fence !== this.specsReadUnder && plan && plan.tracker.contracts.size > 0) {
      const adopted = await MonitorPlan.compile(this.context, plan.input, plan);
      if (this.plan === plan) this.plan = adopted;
    }
    this.specsReadUnder = fence;
  }

  private async followUpgrades(plan: MonitorPlan, contractIds: Iterable<string>, ledger: number) {
    const notices: Notice[] = [];
    let next = plan;
    for (const contractId of contractIds) {
      try {
        const { plan: upgraded, unfit } = await next.afterUpgrade(contractId, ledger);
        for (const [monitor, reason] of unfit) notices.push(oldSpecNotice({ monitor, contractId, ledger }, reason));
        notices.push(...this.newWarnings(upgraded, next));
        next = upgraded;
        this.context.logger.info({ contractId, ledger }, "Imported the spec of an upgraded contract");
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        notices.push(oldSpecNotice({ contractId, ledger }, error.message));
      }
    }
    return { next, notices };
  }
}
