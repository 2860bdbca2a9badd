import pLimit from "p-limit";
import { messageOf } from "../../base/errors.js";
import { inSlices } from "../../base/in-slices.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import { NEVER, NOW } from "../../chain/rpc/tip/doze.js";
import type { Notice } from "../../notify/notice.js";
import type { Worker } from "../definition/worker-schema.js";
import type { ClaimStore } from "../firing/claims.js";
import { ChannelMaker, type ChannelMakerOptions } from "./channel-maker.js";
import { shortNotice } from "./channel-notices.js";
import { type ChannelPlan, planForList, planToMake, type Shortfall, shortfallOf } from "./channel-plan.js";
import { type Demand, forecastDemand } from "./demand.js";
import type { Survey } from "./survey.js";

/** A transaction that is lost once is no reason to wake anyone. */
const FAILURES_BEFORE_NOTICE = 2;

export interface ChannelSupplyOptions extends ChannelMakerOptions {
  /** The config's list. Without one, channels are made. */
  channels: readonly string[] | undefined;
  claims: Pick<ClaimStore, "onFinished">;
}

/** Gives one network's runner the accounts that its workers need, and says when it cannot. */
export class ChannelSupply {
  private readonly maker: ChannelMaker;
  private workers: readonly Worker[] | undefined;
  /** Undefined from a change of workers until their forecast is done. */
  private demand: Demand | undefined;
  private forecasting: Promise<void> | undefined;
  private planned: { demand: Demand; survey: Survey | undefined; plan: ChannelPlan } | undefined;
  /** The last demand that a step has acted on. */
  private met: Demand | undefined;
  private waitsForAccount = false;
  private announced: string | undefined;
  private shortfall: Notice | undefined;
  private problem: string | undefined;
  private wake = () => {};

  constructor(private readonly options: ChannelSupplyOptions) {
    this.maker = new ChannelMaker(options);
  }

  /** The accounts to send from, in the order in which to try them. None means the operator's own. */
  accounts(): readonly string[] {
    return this.options.channels ?? [...this.maker.usable, this.maker.owner.operator];
  }

  /** Whether it may yet want the operator's account, to make the channels that calls need. */
  get mayWantAccount(): boolean {
    return this.workers !== undefined && (!this.demand || this.met !== this.demand || this.waitsForAccount);
  }

  troubles(): Notice[] {
    return [...this.maker.unusable, ...(this.shortfall ? [this.shortfall] : [])];
  }

  setWorkers(workers: readonly Worker[]): void {
    this.workers = workers.filter(({ role }) => role === "run");
    this.demand = undefined;
    this.wake();
  }

  /** Takes a step in each ledger and after each change, until the signal aborts. */
  async run(signal: AbortSignal): Promise<void> {
    const { tip, claims } = this.options;
    const inTurn = pLimit(1);
    this.wake = () => {
      if (inTurn.pendingCount > 0) return;
      void inTurn(() => (tip.latest && !signal.aborted ? this.tryStep(tip.latest, signal) : undefined));
    };
    // An account that always has a call waiting is free only for a moment, and it is the one that needs channels most.
    claims.onFinished(() => this.waitsForAccount && this.wake(), signal);
    const nextWake = () => (this.waitsForAccount || this.maker.isUndecided ? NOW : NEVER);
    try {
      for (let seen = 0; !signal.aborted; this.wake()) seen = (await tip.after(seen, signal, nextWake)).sequence;
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      this.wake = () => {};
      await inTurn(() => "the steps are over");
      await Promise.all([this.forecasting, this.maker.stop()]);
    }
  }

  private async tryStep(tip: LedgerStamp, signal: AbortSignal): Promise<void> {
    const { network, logger } = this.options;
    try {
      await this.step(tip, signal);
      this.problem = undefined;
    } catch (error) {
      const problem = messageOf(error);
      if (problem !== this.problem && !signal.aborted) {
        logger.warn({ network, error: problem }, "Cannot see to the channels until the next ledger");
      }
      this.problem = problem;
    }
  }

  private async step(tip: LedgerStamp, signal: AbortSignal): Promise<void> {
    const { channels } = this.options;
    if (tip.closeTime * 1000 >= (this.demand?.staleAtMs ?? 0)) this.forecast(tip, signal);
    const wanted = !channels && (this.demand?.accounts ?? 1) > 1;
    // Also with a list, since a batch that an earlier config left pending holds the operator's account.
    const survey = await this.maker.look(tip.sequence, wanted, signal);
    const { demand } = this;
    const plan = demand && this.plan(demand, survey);
    this.waitsForAccount = Boolean(plan?.make);
    this.met = demand;
    if (!demand || !plan) return;
    if (plan.make > 0) this.waitsForAccount = !(await this.maker.start(plan.make, tip.sequence));
    const shortfall = plan.make > 0 ? this.failure(demand) : plan.shortfall;
    this.shortfall = shortfall && shortNotice(this.maker.owner, shortfall, tip.closeTime);
    if (this.shortfall) await this.announce(this.shortfall);
  }

  /** In the background, since 10,000 schedules take seconds and a batch in flight must be concluded meanwhile. */
  private forecast(tip: LedgerStamp, signal: AbortSignal): void {
    const { workers } = this;
    if (!workers || this.forecasting) return;
    const { network, logger } = this.options;
    this.forecasting = inSlices(forecastDemand(workers, tip), signal).then(
      (demand) => {
        if (workers === this.workers) this.demand = demand;
        this.forecasting = undefined;
        this.wake();
      },
      (error: unknown) => {
        this.forecasting = undefined;
        if (!signal.aborted) logger.error({ network, error: messageOf(error) }, "Cannot work out the channels needed");
      },
    );
  }

  private plan(demand: Demand, survey: Survey | undefined): ChannelPlan | undefined {
    const { channels, lowBalanceStroops } = this.options;
    if (this.planned?.demand === demand && this.planned.survey === survey) return this.planned.plan;
    const plan = channels ? planForList(demand, channels) : survey && planToMake(demand, survey, lowBalanceStroops);
    this.planned = plan && { demand, survey, plan };
    return plan;
  }

  private failure(demand: Demand): Shortfall | undefined {
    const { count, reason = "It expired" } = this.maker.failures;
    if (count < FAILURES_BEFORE_NOTICE) return undefined;
    const advice = `The transaction that makes channels does not land, and the daemon keeps trying. ${reason}`;
    return shortfallOf(demand, this.accounts().length, "failure", advice);
  }

  private async announce(notice: Notice): Promise<void> {
    if (notice.id !== this.announced) await this.options.notify(notice);
    this.announced = notice.id;
  }
}
