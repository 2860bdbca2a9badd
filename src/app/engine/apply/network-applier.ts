import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import type { Declaration } from "../../../store/app/declaration-store.js";
import type { Database } from "../../../store/database/database.js";
import type { ConfigVersion } from "../monitors/config-gate.js";
import { type NetworkParts, planRequest } from "../plan/plan-network.js";
import type { WorkerPlan } from "../plan/worker-planner.js";
import type { DesiredState } from "../resources/desired-state.js";
import type { Fault } from "../resources/faults.js";
import { byId } from "../resources/resources.js";
import { peerMonitorsOn, unusableNotice, withPeerMonitors } from "../supervise/peer-monitors.js";
import { applyMonitors } from "./apply-monitors.js";
import { writePlan } from "./write-plan.js";

/** What was set aside is tried again this often, since the cause may lie on the chain or with another daemon. */
const RETRY_FAULTS_MS = 300_000;

interface Wanted {
  readonly state: DesiredState;
  /** Other daemons' monitors that this one's file lacks. */
  readonly peers: readonly Declaration[];
  /** The names of every daemon's sinks. */
  readonly sinks: ReadonlySet<string>;
  readonly version: ConfigVersion;
}

/** Hands the wanted resources to one network's workers and monitors. */
export class NetworkApplier {
  wanted: Wanted | undefined;
  /** Why the resources are not yet in force here. */
  problem: Error | undefined;
  /** The stored resources that are set aside here for the key, the store or the chain. */
  faults: readonly Fault[] = [];
  private applied: (Wanted & { readonly at: number }) | undefined;
  private readonly oneAtATime = pLimit(1);

  constructor(private readonly network: NetworkParts) {}

  /** No ledger is committed from now until `apply` has put these in force. */
  want(state: DesiredState, declarations: readonly Declaration[], version: ConfigVersion): void {
    const before = this.wanted?.peers ?? [];
    const peers = peerMonitorsOn(this.network.context.network, declarations, state);
    const sinks = new Set([state.listed, ...declarations].flatMap((each) => Object.keys(each.sinks)));
    this.wanted = { state, peers: isDeepStrictEqual(peers, before) ? before : peers, sinks, version };
    this.network.monitors.gate.close();
  }

  /** Puts the wanted resources in force, unless they are. With `again`, it does so even then. */
  apply({ again = false } = {}): Promise<void> {
    const { gate } = this.network.monitors;
    return this.oneAtATime(async () => {
      const { wanted } = this;
      try {
        if (wanted && (again || this.isDue(wanted))) await this.putInForce(wanted);
        this.problem = undefined;
        if (this.applied && wanted && wanted === this.wanted) gate.open(wanted.version);
      } catch (error) {
        this.show(error as Error);
        gate.fail(error);
        throw error;
      }
    });
  }

  /** Resolves once no resources are being put in force. */
  idle(): Promise<void> {
    return this.oneAtATime(() => {});
  }

  private isDue({ state, peers }: Wanted): boolean {
    const { applied } = this;
    if (state !== applied?.state || peers !== applied.peers) return true;
    return this.faults.length > 0 && this.network.context.clock.now() - applied.at >= RETRY_FAULTS_MS;
  }

  private show(problem: Error): void {
    const { network, logger, signal } = this.network.context;
    const isNews = problem.message !== this.problem?.message && !signal.aborted;
    if (isNews) logger.warn({ network, error: problem.message }, "The config is not yet in force");
    this.problem = problem;
  }

  private async putInForce(wanted: Wanted): Promise<void> {
    const { context, workers, monitors } = this.network;
    const { state, peers } = wanted;
    this.applied = undefined;
    monitors.gate.close();
    await monitors.open();
    const request = planRequest(context.network, state);
    const plan = await workers.planner.plan(request);
    if (!(await this.register(plan, state))) return;

    const listed = byId(state.listed, "workers");
    await workers.anchors.apply(plan.resources, state.config.logs);
    await workers.apply(plan.resources, (id) => listed.has(id));
    const { faults } = request;
    const input = { ...withPeerMonitors(plan.resources, peers), triggers: [...workers.runner.subscriptions()] };
    await applyMonitors(this.network, input, state, faults);
    const ofPeers = new Set(peers.flatMap((peer) => peer.monitors.map(({ id }) => id)));
    for (const fault of faults.all) {
      if (fault.kind === "monitors" && ofPeers.has(fault.id)) await context.notify(unusableNotice(fault));
    }
    this.faults = faults.all;
    this.applied = { ...wanted, at: context.clock.now() };
  }

  /**
   * Stores the revisions that no edit has stored, as those of the file's workers at a start. False if something newer is
   * stored or wanted by now, whose edits and endings they would undo.
   */
  private async register({ step, amends }: WorkerPlan, state: DesiredState): Promise<boolean> {
    const isCurrent = async (transaction: Database) => state === this.wanted?.state && state.isCurrent(transaction);
    if (amends) return writePlan(this.network.context.database, { steps: [step], checkedAgainst: { isCurrent } });
    step.stored?.();
    return true;
  }
}
