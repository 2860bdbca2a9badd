import { EventEmitter, setMaxListeners } from "node:events";
import { isDeepStrictEqual } from "node:util";
import { type Clock, systemClock } from "../../base/clock.js";
import { InputError, SiderealError } from "../../base/errors.js";
import { type Logger, silentLogger } from "../../base/logger.js";
import { Supervisor } from "../../base/supervisor.js";
import { TokenDecimals } from "../../notify/format/token-decimals.js";
import { cannotOpen, type Database, openDatabase } from "../../store/database/database.js";
import { StoreHealth } from "../../store/database/store-health.js";
import { OperatorSigner } from "../../submit/signers/operator-signer.js";
import type { Config } from "../config/config-schema.js";
import { refuseNewTemplateMistakes } from "../config/template-mistakes.js";
import { FaultNotices } from "../health/fault-notices.js";
import { askDecimals } from "./ask-decimals.js";
import { effectsOf, type Write } from "./change-effects.js";
import { type Components, withBuiltIns } from "./components.js";
import type { EngineContext, EngineEvents } from "./context.js";
import type { Fault } from "./faults.js";
import { type Change, Inventory } from "./inventory.js";
import { runLoops } from "./loops.js";
import { NetworkEngine, type Prepared } from "./network-engine.js";
import { OpenSinks } from "./open-sinks.js";
import { OperatorLease } from "./operator-lease.js";
import { Peers } from "./peers.js";
import { Proposal } from "./proposal.js";
import { pathOf } from "./resources.js";
import { sinkSupport } from "./sink-support.js";

export interface DaemonOptions {
  /** Where the operator's key is read from. Default: the process's environment. */
  env?: Record<string, string | undefined>;
  /** Default: no logs. A pino logger fits. */
  logger?: Logger;
  /** Sources, decoders, spec importers and sinks that the config may name, beside the built-in ones. */
  components?: Partial<Components>;
  clock?: Clock;
}

/** Without a key the daemon still watches and verifies. */
export function optionalSigner(networkPassphrase: string, env: DaemonOptions["env"]): OperatorSigner | undefined {
  try {
    return OperatorSigner.fromEnv({ networkPassphrase, env });
  } catch (error) {
    if (error instanceof InputError && error.code === "missing_secret") return undefined;
    throw error;
  }
}

function rethrowUnlessRetryable(error: unknown): void {
  if (!(error instanceof SiderealError && error.retryable)) throw error;
}

/** Wires the stages together, and keeps them running the current inventory. */
export class Daemon {
  readonly context: EngineContext;
  readonly networks = new Map<string, NetworkEngine>();
  private readonly stopping = new AbortController();
  private readonly routes: OpenSinks;
  private readonly lease: OperatorLease;
  private readonly peers: Peers;
  private readonly faultNotices: FaultNotices;
  private running: Promise<unknown> = Promise.resolve();
  private turn: Promise<unknown> = Promise.resolve();

  private constructor(
    database: Database,
    private readonly health: StoreHealth,
    public inventory: Inventory,
    { env, logger = silentLogger, clock = systemClock, components }: DaemonOptions,
  ) {
    const { leaseMs, networks } = inventory.config;
    const { signal } = this.stopping;
    setMaxListeners(0, signal);
    const events = new EventEmitter<EngineEvents>().setMaxListeners(0);
    const signerFor = (passphrase: string) => optionalSigner(passphrase, env);
    this.context = {
      database,
      components: withBuiltIns(components),
      events,
      leaseMs,
      clock,
      logger,
      signal,
      signerFor,
      supervisor: new Supervisor({ clock, logger, signal }),
    };
    const ask = askDecimals((network) => this.networks.get(network)?.context.client);
    this.routes = new OpenSinks(this.context.components.sinks, networks, new TokenDecimals(ask, clock));
    this.faultNotices = new FaultNotices(this.context);
    const operators = Object.values(networks).flatMap(({ passphrase }) => signerFor(passphrase)?.publicKey ?? []);
    this.lease = new OperatorLease(this.context, [...new Set(operators)]);
    this.peers = new Peers(this.context, operators[0] ?? null);
    // Stopping waits for the turn before it closes the store.
    signal.addEventListener("abort", () => void this.inTurn(() => this.lease.release()).catch(() => "it runs out"));
  }

  /** Checks the config against the store and the chain. An RPC that is away is left for `start` to wait out. */
  static async open(config: Config, options: DaemonOptions = {}): Promise<Daemon> {
    const health = new StoreHealth(options.logger ?? silentLogger);
    const database = await openDatabase(config.store, { onOutage: (error) => health.failed(error) });
    let daemon: Daemon | undefined;
    try {
      const inventory = await Inventory.load(database, config, sinkSupport(config, options.components));
      const opened = new Daemon(database, health, inventory, options);
      daemon = opened;
      await opened.lease.renew();
      for (const [id, settings] of Object.entries(config.networks)) {
        const network = await NetworkEngine.create(id, settings, opened.context, () => opened.catchUp());
        opened.networks.set(id, network);
        // Registration waits for an RPC that is away, and these mistakes can be told without one.
        await network.screen(inventory);
      }
      await opened.commit([await opened.peers.prepare(inventory)]);
      await opened.peers.refresh();
      await opened.adopt(inventory);
      await Promise.all([...opened.networks.values()].map((network) => network.settle().catch(rethrowUnlessRetryable)));
      await opened.reportFaults();
      return opened;
    } catch (error) {
      await (daemon ? daemon.stop() : database.close());
      // The drivers' errors, unlike ours, would reach the operator as a stack trace.
      throw health.problem && !(error instanceof SiderealError) ? cannotOpen(config.store, error) : error;
    }
  }

  start(): void {
    const { context, routes } = this;
    const networks = [...this.networks.values()];
    const parts = { context, routes, networks, inventory: () => this.inventory, keepInStep: () => this.keepInStep() };
    this.running = runLoops(parts).then(() => Promise.all(networks.map((network) => network.idle())));
  }

  /** Transactions in flight stay in the journal, and undelivered alerts in the outbox. */
  async stop(): Promise<void> {
    if (!this.stopping.signal.aborted) {
      this.stopping.abort();
      this.running = this.running
        .then(() => this.turn)
        .then(() => (this.health.problem ? undefined : this.peers.withdraw().catch(() => "it runs out")))
        .finally(() => Promise.all([this.routes.close(), this.context.database.close()]));
    }
    await this.running;
  }

  /** What keeps this replica from doing its work. Empty when it is ready. */
  problems(): string[] {
    const problems = this.health.problem ? [`store: ${this.health.problem}`] : [];
    for (const [id, { problem, watching, keeping }] of this.networks) {
      const source = watching.source.status();
      // A gap is over and done with, and no restart would mend it.
      const passed = source.problem?.code === "history_gap" && source.state !== "halted";
      const found = [problem?.message, !passed && source.problem?.message, keeping.runner.status().error];
      for (const text of new Set(found)) if (text) problems.push(`${id}: ${text}`);
    }
    return [...problems, ...this.context.supervisor.problems()];
  }

  /** What is wrong with resources that were made through the API. The replica is ready all the same. */
  faults(inventory = this.inventory): Fault[] {
    const onNetworks = [...this.networks.values()].flatMap(({ faults }) => faults);
    // A network goes on with what it found last until it has caught up with a change.
    const standing = onNetworks.filter((fault) => inventory.storedBody(fault) !== undefined);
    return [...new Map([...inventory.faults, ...standing].map((fault) => [pathOf(fault), fault])).values()];
  }

  /** Takes on a new config file. If it throws, the old one stays. */
  reload(config: Config): Promise<void> {
    return this.inTurn(async () => {
      const fixed = (["store", "server", "networks", "leaseMs"] as const).filter(
        (key) => !isDeepStrictEqual(config[key], this.inventory.config[key]),
      );
      if (fixed.length > 0) throw new InputError("restart_needed", `A change to ${fixed.join(" or ")} needs a restart`);
      const { database } = this.context;
      const before = await this.inventory.refreshed(database);
      const next = await before.refreshed(database, config);
      const prepared = await this.prepare(new Proposal(before, next, this.faults(before)));
      prepared.push(await this.peers.prepare(next));
      try {
        // A sink can refuse to open, which has to be known before anything is stored.
        await this.openSinks(next);
        await this.commit(prepared);
      } catch (error) {
        await this.openSinks(this.inventory);
        throw error;
      }
      await this.adopt(next);
      await this.settle();
    });
  }

  /** Stores or removes one resource, for every replica. It is checked first, and counts from the next ledger. */
  async change(change: Change, precondition?: (before: Inventory) => void): Promise<void> {
    const { database } = this.context;
    const { kind, id } = change;
    for (let written = false; !written; ) {
      const before = await this.inventory.refreshed(database);
      precondition?.(before);
      if (before.declares(kind, id)) throw new InputError("read_only", `${kind}/${id} is declared in the config file`);
      // Outside the turn, so that a check that waits for an RPC holds up no other change.
      const { networks, lease } = this;
      const writes = await effectsOf(change, before, { database, networks, operators: lease.operators });
      writes.unshift((transaction) => this.peers.refuseTaken(transaction, change));
      const next = await before.with(change);
      const prepared = await this.prepare(new Proposal(before, next, this.faults(before), change));
      // A removal is never held up by a template.
      if (change.body !== undefined) await refuseNewTemplateMistakes(before.resources, next.resources);
      written = await this.inTurn(async () => {
        if (before.config !== this.inventory.config || !(await this.commit(prepared, { before, writes }))) return false;
        // The change stands from here on, so a store that fails now only delays it.
        await this.adoptStored().then(
          () => this.settle(),
          (error: unknown) => this.health.failed(error),
        );
        return true;
      });
    }
  }

  /** Throws if a proposal must be refused. Nothing is stored yet. */
  private async prepare(proposal: Proposal): Promise<Prepared[]> {
    proposal.refuseFor(proposal.next.faults);
    const prepared: Prepared[] = [];
    for (const network of this.networks.values()) {
      const part = await network.prepare(proposal);
      if (part) prepared.push(part);
    }
    return prepared;
  }

  /** Writes all or nothing. False if the inventory that a change was checked against is no longer the current one. */
  private async commit(prepared: readonly Prepared[], change?: { before: Inventory; writes: Write[] }) {
    const written = await this.context.database.exclusively("resources", async (transaction) => {
      if (change && !(await change.before.isCurrent(transaction))) return false;
      for (const write of change?.writes ?? []) await write(transaction);
      for (const part of prepared) await part.write(transaction);
      return true;
    });
    if (written) for (const part of prepared) part.stored();
    return written;
  }

  private async adopt(inventory: Inventory): Promise<void> {
    this.inventory = inventory;
    this.want();
    await this.openSinks(inventory);
  }

  private want(): void {
    const { declarations } = this.peers.current;
    for (const network of this.networks.values()) network.want(this.inventory, declarations);
    this.routes.setPeerMonitors(declarations.flatMap(({ monitors }) => monitors));
  }

  private async adoptStored(): Promise<void> {
    const current = await this.inventory.refreshed(this.context.database);
    if (current !== this.inventory) await this.adopt(current);
  }

  private async openSinks({ config, resources }: Inventory): Promise<void> {
    const trusted = config.server !== false && config.server.allowPrivateTargets;
    await this.routes.apply(resources, (sink) => !trusted && !Object.hasOwn(config.sinks, sink));
  }

  /** A network that cannot take on what has been stored shows that as its problem, and keeps trying. */
  private async settle(): Promise<void> {
    await Promise.allSettled([...this.networks.values()].map((network) => network.settle()));
  }

  private reportFaults(): Promise<void> {
    return this.faultNotices.send(this.faults(), this.inventory, this.lease.operators);
  }

  /** Takes on what other replicas have stored. */
  private async catchUp(): Promise<(transaction: Database) => Promise<boolean>> {
    const { database } = this.context;
    if (!(await this.inventory.isCurrent(database))) await this.inTurn(() => this.adoptStored());
    if (await this.peers.refresh()) this.want();
    const { inventory, peers } = this;
    return async (transaction) => (await inventory.isCurrent(transaction)) && peers.isCurrent(transaction);
  }

  private async keepInStep(): Promise<void> {
    try {
      await this.lease.renew();
      await this.peers.renew();
      await this.catchUp();
      await this.health.recheck(this.context.database);
      await this.reportFaults();
      await this.peers.reportConflicts(this.inventory);
    } catch (error) {
      this.health.failed(error);
    }
  }

  /** One change of inventory at a time. */
  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = this.turn.then(work);
    this.turn = done.catch(() => "its caller's to handle");
    return done;
  }
}
