import { breathe } from "../../base/breathe.js";
import { messageOf } from "../../base/errors.js";
import { getOrAdd } from "../../base/get-or-add.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import { NEVER, NOW } from "../../chain/rpc/tip/doze.js";
import type { Notice } from "../../notify/notice.js";
import { SqlWorkerStore } from "../../store/workers/worker-store.js";
import { simulateCall } from "../../submit/simulation/simulate.js";
import { argumentEncoder } from "../../workers/definition/arguments.js";
import { stateAt } from "../../workers/definition/check-worker.js";
import type { RegisteredWorker } from "../../workers/definition/registration.js";
import { type FeeWarning, feeWarning } from "../../workers/forecast/fee-limits.js";
import { forecastFee, periodBefore } from "../../workers/forecast/next-call.js";
import { type Survey, Surveyor } from "../../workers/forecast/survey.js";
import { nextDue, type Schedule } from "../../workers/triggers/schedule.js";
import type { NetworkContext } from "../engine/context.js";
import { type FeeTarget, feeTargets, type Payer } from "./fee-targets.js";

const HOUR_MS = 3_600_000;
/** A call that is due sooner will show its real fee before anyone could act on an estimate. */
const LEAST_NOTICE_MS = HOUR_MS;
/** When a target is looked at again, in ledger time. It is `incomplete` if a worker was too close to its call. */
const AGAIN_AFTER_MS = { complete: 24 * HOUR_MS, incomplete: 2 * HOUR_MS, failed: HOUR_MS / 6 };
const FAILURES_BEFORE_NOTICE = 3;
const TARGETS_PER_LEDGER = 5;

/** What the forecasts need to know of the daemon's firing. */
export interface FeeWatchSources {
  nextDueMs(workerId: string): number | undefined;
  /** The SorobanTransactionData of this process's last call of a function. */
  lastCall(contractId: string, functionName: string): string | undefined;
}

type Upcoming = Payer & { readonly dueMs: number };

/** Estimates the fee of each time worker's next call once a day, and tells of those that will not fit. */
export class FeeWatch {
  /** Whether the last round left targets for the next ledger. */
  private hasMore = false;
  private targets = new Map<string, FeeTarget>();
  /** For each worker whose last estimate did not fit, the cap that was announced as too low. */
  private readonly announced = new Map<string, { capStroops: number; notice: Notice }>();
  private toldOfFailure: Notice | undefined;

  constructor(
    private readonly context: NetworkContext,
    private readonly sources: FeeWatchSources,
  ) {}

  watch(workers: readonly RegisteredWorker[], backstops: readonly { workerId: string }[]): void {
    this.targets = feeTargets(workers, new Set(backstops.map(({ workerId }) => workerId)), this.targets);
  }

  troubles(): Notice[] {
    const targets = [...this.targets.values()];
    const payers = this.announced.size > 0 ? targets.flatMap(({ payers }) => payers) : [];
    const notices = new Set(payers.flatMap(({ worker }) => this.announced.get(worker.id)?.notice ?? []));
    if (this.toldOfFailure && targets.some(({ failures }) => failures > 0)) notices.add(this.toldOfFailure);
    return [...notices];
  }

  async run(signal: AbortSignal): Promise<void> {
    const { network, tip, logger } = this.context;
    for (let seen = 0; !signal.aborted; ) {
      const latest = await tip.after(seen, signal, () => (this.hasMore ? NOW : NEVER));
      seen = latest.sequence;
      await this.round(latest, signal).catch((error: unknown) => {
        if (!signal.aborted) logger.warn({ network, error: messageOf(error) }, "Cannot store a notice about fees");
      });
    }
  }

  private async round(tip: LedgerStamp, signal: AbortSignal): Promise<void> {
    const nowMs = tip.closeTime * 1000;
    const surveyor = new Surveyor(this.context.client, { ...this.context.settings, signal });
    let allowance = TARGETS_PER_LEDGER;
    this.hasMore = false;
    for (const target of this.targets.values()) {
      if (target.lookAtMs > nowMs) continue;
      await breathe();
      const { upcoming, complete } = await this.upcoming(target, tip);
      const [first] = upcoming;
      this.hasMore = first !== undefined && allowance-- === 0;
      if (this.hasMore || signal.aborted) return;
      try {
        if (first) await this.look(first, upcoming, tip, surveyor);
        target.lookAtMs = nowMs + (complete ? AGAIN_AFTER_MS.complete : AGAIN_AFTER_MS.incomplete);
        if (first && target.failures > 0) this.recovered(target);
      } catch (error) {
        if (signal.aborted) return;
        target.lookAtMs = nowMs + AGAIN_AFTER_MS.failed;
        if (first) await this.failed(target, first, error);
      }
    }
  }

  private async upcoming({ payers }: FeeTarget, tip: LedgerStamp) {
    const nowMs = tip.closeTime * 1000;
    const running = payers.filter(({ revision }) => (revision.activeUntil ?? Infinity) > tip.sequence);
    const upcoming: Upcoming[] = [];
    for (const payer of running) {
      await breathe();
      const { worker, revision, schedule } = payer;
      const fired = worker.role === "run" && revision.activeFrom <= tip.sequence + 1;
      const dueMs = fired ? this.sources.nextDueMs(worker.id) : scheduledAfter(schedule, nowMs);
      if (dueMs !== undefined && dueMs - nowMs >= LEAST_NOTICE_MS) upcoming.push({ ...payer, dueMs });
    }
    return { upcoming, complete: upcoming.length === running.length };
  }

  private async look(
    sample: Payer,
    upcoming: readonly Upcoming[],
    before: LedgerStamp,
    surveyor: Surveyor,
  ): Promise<void> {
    const { network, database, settings, signal } = this.context;
    // Read before the simulation, which has the rent of a call that is owed until that call lands.
    const owed = new Set(await new SqlWorkerStore(database).owing(network));
    const survey = await this.survey(sample, before, surveyor);
    const tip = await this.context.tip.current(signal);
    const periods = new Map<string, number>();
    const news = new Map<string, { warning: FeeWarning; first: Upcoming; ids: string[] }>();
    for (const payer of upcoming) {
      await breathe();
      const { worker, schedule, dueMs } = payer;
      // After a stall the simulation may be of a ledger in which the call is due, and have all its rent already.
      if (dueMs <= tip.closeTime * 1000) continue;
      const timing = JSON.stringify([schedule, dueMs]);
      const periodMs = getOrAdd(periods, timing, () => periodBefore(schedule, dueMs));
      // A backstop does not know that the operator has made the last call.
      const owing = worker.role !== "run" || owed.has(worker.id);
      const warning = feeWarning(worker, forecastFee(survey, { tip, dueMs, periodMs, owing }), settings);
      if (!warning) this.announced.delete(worker.id);
      if (!warning || this.announced.get(worker.id)?.capStroops === warning.capStroops) continue;
      // Workers with the same limits and the same sinks share a notice, which tells of the dearest call.
      const audience = JSON.stringify([
        warning.capStroops,
        worker.limits,
        worker.role === "run" ? worker.notify : worker.id,
      ]);
      const shared = getOrAdd(news, audience, () => ({ warning, first: payer, ids: [] }));
      shared.ids.push(worker.id);
      if (warning.estimateStroops > shared.warning.estimateStroops) Object.assign(shared, { warning, first: payer });
    }
    for (const { warning, first, ids } of news.values()) await this.announce(warning, first, ids);
  }

  private async survey({ worker, revision }: Payer, tip: LedgerStamp, surveyor: Surveyor): Promise<Survey> {
    const { client, signal } = this.context;
    const { operator: source, targetContractId: contractId, functionName } = revision;
    const encodedArgs = (await argumentEncoder(revision))(stateAt(worker, tip));
    const call = { source, contractId, functionName, encodedArgs, minLedger: tip.sequence, signal };
    const simulation = await simulateCall(client, call);
    return surveyor.survey(contractId, simulation, this.sources.lastCall(contractId, functionName));
  }

  private async announce(warning: FeeWarning, { worker, dueMs }: Upcoming, ids: readonly string[]): Promise<void> {
    const { message, estimateStroops, capStroops, suggestedStroops = null } = warning;
    const others = ids.length > 1 ? `, and ${ids.length - 1} more that call the same function` : "";
    const notice = {
      id: `${worker.id}:${dueMs}:${capStroops}`,
      type: "worker.fee_forecast",
      workerId: worker.id,
      message: `Worker ${worker.id}${others}: ${message}`,
      data: { dueMs, estimateStroops, capStroops, suggestedStroops, workers: ids.length },
    };
    await this.context.notify(notice);
    for (const id of ids) this.announced.set(id, { capStroops, notice });
  }

  /** One notice serves for all the targets that fail at the same time, as they mostly do for one reason. */
  private async failed(target: FeeTarget, { worker, dueMs }: Upcoming, error: unknown): Promise<void> {
    const { network, notify, logger } = this.context;
    const reason = messageOf(error);
    logger.debug({ network, workerId: worker.id, error: reason }, "Cannot estimate the next call's fee");
    if (++target.failures < FAILURES_BEFORE_NOTICE || this.toldOfFailure) return;
    const notice = {
      id: `${worker.id}:${dueMs}`,
      type: "operator.fee_unknown",
      message: `Whether the next call of ${worker.id} fits maxFeeStroops is not known: ${reason}. \`sidereal check\` lists any others`,
    };
    await notify(notice);
    this.toldOfFailure = notice;
  }

  private recovered(target: FeeTarget): void {
    target.failures = 0;
    if ([...this.targets.values()].every(({ failures }) => failures === 0)) this.toldOfFailure = undefined;
  }
}

function scheduledAfter(schedule: Schedule, nowMs: number): number | undefined {
  return schedule.kind === "after-last" ? nowMs + schedule.everyMs : nextDue(schedule, nowMs);
}
