import { EventEmitter, setMaxListeners } from "node:events";
import pLimit from "p-limit";
import { type Clock, systemClock } from "../../base/clock.js";
import { SiderealError } from "../../base/errors.js";
import { type Logger, silentLogger } from "../../base/logger.js";
import { Supervisor } from "../../base/supervisor.js";
import { untilAborted } from "../../base/until-aborted.js";
import { TokenDecimals } from "../../notify/format/token-decimals.js";
import { cannotOpen, type Database, openDatabase } from "../../store/database/database.js";
import { StoreHealth } from "../../store/database/store-health.js";
import { CheckedSigner } from "../../submit/signers/checked-signer.js";
import type { Config } from "../config/config-schema.js";
import { ConcernList } from "../health/concerns/concern-list.js";
import { ConcernNotices } from "../health/concerns/concern-notices.js";
import { FaultNotices } from "../health/fault-notices.js";
import type { Concern } from "../server/schemas/concerns.js";
import { writePlan } from "./apply/write-plan.js";
import { type Components, withBuiltIns } from "./components.js";
import type { EngineContext, EngineEvents } from "./context.js";
import { declaredLists } from "./lists/list-steps.js";
import { LiveLists } from "./lists/live-lists.js";
import { NetworkEngine } from "./network-engine.js";
import { configRunStep } from "./plan/monitor-steps.js";
import { type EditContext, planChange, planReload } from "./plan/plan-edit.js";
import { planRequest } from "./plan/plan-network.js";
import { type Change, DesiredState } from "./resources/desired-state.js";
import type { Fault } from "./resources/faults.js";
import { pathOf } from "./resources/resources.js";
import { askDecimals } from "./sinks/ask-decimals.js";
import { isPublicOnly, OpenSinks } from "./sinks/open-sinks.js";
import { unheardWorkers } from "./sinks/unheard-workers.js";
import { originOf, type RunIdentity } from "./supervise/config-runs.js";
import { runLoops } from "./supervise/loops.js";
import { OperatorLease } from "./supervise/operator-lease.js";
import { Peers } from "./supervise/peers.js";
import { accountsToRemember, lastAccount } from "./workers/last-account.js";
import { ManifestFetcher } from "./workers/manifest-fetcher.js";
import { identityOf, openSigners, type SignerSources } from "./workers/network-signers.js";
import { SignerWatch } from "./workers/signer-watch.js";

export interface DaemonOptions extends SignerSources {
  /** Default: no logs. A pino logger fits. */
  logger?: Logger;
  /** Sources, decoders, spec importers and sinks that the config may name, beside the built-in ones. */
  components?: Partial<Components>;
  clock?: Clock;
  /** The config's path, if it came from a file. */
  file?: string;
}

function rethrowUnlessRetryable(error: unknown): void {
  if (!(error instanceof SiderealError && error.retryable)) throw error;
}

/** A key that this process holds cannot fail, and needs no watch. */
async function watchSigner({ context, workers }: NetworkEngine): Promise<void> {
  const signer = context.signers.get(context.network);
  if (!(signer instanceof CheckedSigner)) return;
  const watch = new SignerWatch(context, signer, () => workers.runner.wake());
  await context.supervisor.keep(`${context.network}: the signer watch`, (signal) => watch.run(signal));
}

/** Wires the stages together, and takes each edit through its three steps: plan it, write the plan, apply it. */
export class Daemon {
  readonly context: EngineContext;
  readonly networks = new Map<string, NetworkEngine>();
  readonly manifests: ManifestFetcher;
  readonly concernList: ConcernList;
  readonly concernNotices: ConcernNotices;
  private readonly stopping = new AbortController();
  readonly sinks: OpenSinks;
  private readonly lease: OperatorLease;
  private readonly peers: Peers;
  private readonly faultNotices: FaultNotices;
  private running: Promise<unknown> = Promise.resolve();
  /** One edit is written and applied at a time. */
  private readonly inTurn = pLimit(1);
  private readonly editing: EditContext;
  private reloadRefusal: { error: unknown } | undefined;

  private constructor(
    database: Database,
    private readonly health: StoreHealth,
    public desired: DesiredState,
    signers: EngineContext["signers"],
    run: Pick<RunIdentity, "path" | "place" | "accounts">,
    { logger = silentLogger, clock = systemClock, components }: DaemonOptions,
  ) {
    const { leaseMs, networks } = desired.config;
    const { signal } = this.stopping;
    setMaxListeners(0, signal);
    const events = new EventEmitter<EngineEvents>().setMaxListeners(0);
    this.context = {
      database,
      lists: new LiveLists(database),
      components: withBuiltIns(components),
      events,
      leaseMs,
      clock,
      logger,
      signal,
      signers,
      supervisor: new Supervisor({ clock, logger, signal }),
    };
    const ask = askDecimals((network) => this.networks.get(network)?.context.client);
    this.sinks = new OpenSinks(this.context.components.sinks, networks, new TokenDecimals(ask, clock));
    this.manifests = new ManifestFetcher(this.context, this.networks, () => this.desired);
    this.faultNotices = new FaultNotices(this.context);
    this.lease = new OperatorLease(this.context, signers);
    const operator = identityOf(this.lease.operators);
    this.peers = new Peers(this.context, operator);
    const faults = (of: DesiredState) => this.faults(of);
    this.editing = {
      database,
      networks: this.networks,
      operators: this.lease.operators,
      peers: this.peers,
      identity: { ...run, operator, holder: this.peers.holder },
      logger,
      faults,
    };
    const parts = {
      context: this.context,
      networks: this.networks,
      peers: this.peers,
      sinks: this.sinks,
      manifests: this.manifests,
      desired: () => this.desired,
      faults: () => this.faultNotices.standing(this.faults(), this.desired),
      reloadRefusal: () => this.reloadRefusal,
      isStoreAway: () => health.problem !== undefined,
    };
    this.concernList = new ConcernList(parts);
    this.concernNotices = new ConcernNotices(parts, this.concernList);
    // Stopping waits for this before it closes the store.
    signal.addEventListener("abort", () => void this.inTurn(() => this.lease.release()).catch(() => "it runs out"));
  }

  /** Checks the config against the store and the chain. An RPC that is away is left for `start` to wait out. */
  static async open(config: Config, options: DaemonOptions = {}): Promise<Daemon> {
    const origin = originOf(config, options.file);
    const signers = await openSigners(config, options, (settings) => lastAccount(config.store, origin, settings));
    const run = { ...origin, accounts: await accountsToRemember(config, signers) };
    const health = new StoreHealth(options.logger ?? silentLogger);
    const database = await openDatabase(config.store, { onOutage: (error) => health.failed(error) });
    let daemon: Daemon | undefined;
    try {
      const desired = await DesiredState.load(database, config, options.components?.sinks ?? {});
      const opened = new Daemon(database, health, desired, signers, run, options);
      daemon = opened;
      await opened.lease.renew();
      for (const [id, settings] of Object.entries(config.networks)) {
        const network = await NetworkEngine.create(id, settings, opened.context);
        opened.networks.set(id, network);
        // Registration waits for an RPC that is away, and these mistakes can be told without one.
        await network.workers.planner.screen(planRequest(id, desired));
        if (config.monitors.some((monitor) => monitor.network === id)) await network.monitors.rouse();
      }
      const remembering = configRunStep(opened.editing.identity, desired, opened.networks);
      await writePlan(database, {
        steps: [remembering, await opened.peers.declare(desired), declaredLists(config, opened.context)],
      });
      await opened.peers.refresh();
      await opened.adopt(await desired.refreshed(database));
      await Promise.all(opened.applyOnNetworks().map((applying) => applying.catch(rethrowUnlessRetryable)));
      await opened.reportFaults();
      opened.warnOfUnheard();
      return opened;
    } catch (error) {
      await (daemon ? daemon.stop() : database.close());
      // The drivers' errors, unlike ours, would reach the operator as a stack trace.
      throw health.problem && !(error instanceof SiderealError) ? cannotOpen(config.store, error) : error;
    }
  }

  start(): void {
    const { context, sinks, manifests } = this;
    const networks = [...this.networks.values()];
    const parts = { context, sinks, networks, manifests, desired: () => this.desired };
    const loops = runLoops({
      ...parts,
      keepInStep: () => this.keepInStep(),
      reviewConcerns: () => this.concernNotices.review(),
    });
    this.running = Promise.all([loops, ...networks.map(watchSigner)]).then(() =>
      Promise.all([manifests.idle(), ...networks.map(({ applier }) => applier.idle())]),
    );
  }

  /** Transactions in flight stay in the journal, and undelivered alerts in the outbox. */
  async stop(): Promise<void> {
    if (!this.stopping.signal.aborted) {
      this.stopping.abort();
      this.running = this.running
        .then(() => this.inTurn(() => {}))
        .then(() => (this.health.problem ? undefined : this.peers.withdraw().catch(() => "it runs out")))
        .finally(() => Promise.all([this.sinks.close(), this.context.database.close()]));
    }
    await this.running;
  }

  /** What keeps this replica from doing its work. Empty when it is ready. */
  problems(): string[] {
    const problems = this.health.problem ? [`store: ${this.health.problem}`] : [];
    for (const [id, { applier, monitors, workers }] of this.networks) {
      const source = monitors.source.status();
      // A gap is over and done with, and no restart would mend it.
      const passed = source.problem?.code === "history_gap" && source.state !== "halted";
      const found = [applier.problem?.message, !passed && source.problem?.message, workers.runner.status().error];
      const signer = this.context.signers.get(id);
      if (signer instanceof CheckedSigner) found.push(signer.problem);
      for (const text of new Set(found)) if (text) problems.push(`${id}: ${text}`);
    }
    return [...problems, ...this.context.supervisor.problems()];
  }

  /** Every way in which the daemon is not doing its job, the gravest first. Askers share one computation. */
  concerns(): Promise<readonly Concern[]> {
    return this.concernList.list();
  }

  /** What is wrong with resources that were made through the API. The replica is ready all the same. */
  faults(desired = this.desired): Fault[] {
    const onNetworks = [...this.networks.values()].flatMap(({ applier }) => applier.faults);
    // A network goes on with what it found last until it has applied a change.
    const remaining = onNetworks.filter((fault) => desired.storedBody(fault) !== undefined || desired.isFetched(fault));
    return [...new Map([...desired.faults, ...remaining].map((fault) => [pathOf(fault), fault])).values()];
  }

  /** Takes on a new config file. If it throws, the old one stays. */
  reload(config: Config): Promise<void> {
    return this.inTurn(async () => {
      const plan = await planReload(config, this.desired, this.editing);
      try {
        // A sink can refuse to open, which has to be known before anything is stored.
        await this.openSinks(plan.next);
        await writePlan(this.context.database, plan);
      } catch (error) {
        await this.openSinks(this.desired);
        throw error;
      }
      await this.adopt(plan.next);
      this.reloadRefusal = undefined;
      this.warnOfUnheard();
      await Promise.allSettled(this.applyOnNetworks());
      this.concernList.outdate();
    });
  }

  /** Makes a concern of a config file that could not be taken on, until a reload succeeds. */
  noteRefusedReload(error: unknown): void {
    this.reloadRefusal = { error };
    this.concernList.outdate();
  }

  /**
   * Stores or removes one resource, for every replica. It is checked first, and counts from the next ledger.
   * If `checking` aborts before the checks have ended, nothing is stored.
   */
  async change(change: Change, precondition?: (before: DesiredState) => void, checking?: AbortSignal): Promise<void> {
    const { database } = this.context;
    for (let written = false; !written; ) {
      const before = await this.desired.refreshed(database);
      precondition?.(before);
      // Planned outside the lock, so that a check that waits for an RPC holds up no other change.
      const plan = await untilAborted(planChange(change, before, this.editing), checking);
      written = await this.inTurn(async () => {
        if (before.config !== this.desired.config || !(await writePlan(database, plan))) return false;
        // The change stands from here on, so a store that fails now only delays it.
        await this.adoptStored().then(
          () => Promise.allSettled(this.applyOnNetworks()),
          (error: unknown) => this.health.failed(error),
        );
        return true;
      });
    }
    if (change.body !== undefined) return;
    await this.concernList.forget(change.kind, change.id).catch(() => "the next review finds that it is gone");
  }

  private async adopt(desired: DesiredState): Promise<void> {
    this.desired = desired;
    this.want();
    await this.openSinks(desired);
  }

  private want(): void {
    const { desired, peers } = this;
    const { declarations } = peers.current;
    const version = { resources: desired.version, declarations: peers.current.version, holder: peers.holder };
    for (const { applier } of this.networks.values()) applier.want(desired, declarations, version);
    this.sinks.setPeerMonitors(declarations.flatMap(({ monitors }) => monitors));
  }

  private async adoptStored(): Promise<void> {
    const current = await this.desired.refreshed(this.context.database);
    if (current !== this.desired) await this.adopt(current);
  }

  private async openSinks({ config, resources }: DesiredState): Promise<void> {
    await this.sinks.apply(resources, (sink) => isPublicOnly(config, sink));
  }

  /** A network that cannot take on what has been stored shows that as its problem, and keeps trying. */
  private applyOnNetworks(): Promise<void>[] {
    return [...this.networks.values()].map(({ applier }) => applier.apply());
  }

  private warnOfUnheard(): void {
    for (const { network, message } of unheardWorkers(this.desired)) this.context.logger.warn({ network }, message);
  }

  private reportFaults(): Promise<void> {
    return this.faultNotices.send(this.faults(), this.desired);
  }

  /** Says that this daemon is running, and takes on what others have stored. Each network's own loop applies that. */
  private async keepInStep(): Promise<void> {
    const { database, events } = this.context;
    try {
      await this.lease.renew();
      await this.peers.renew();
      const hasNewResources = !(await this.desired.isCurrent(database));
      if (hasNewResources) await this.inTurn(() => this.adoptStored());
      const hasNewPeers = await this.peers.refresh();
      if (hasNewPeers) this.want();
      if (hasNewResources || hasNewPeers) events.emit("configOutdated");
      await this.health.recheck(database);
      await this.reportFaults();
      await this.peers.reportConflicts(this.desired);
    } catch (error) {
      this.health.failed(error);
    }
  }
}
