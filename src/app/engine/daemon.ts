import { EventEmitter, setMaxListeners } from "node:events";
import { isDeepStrictEqual } from "node:util";
import { Supervisor } from "../../base/supervisor.js";
import { type Clock, systemClock } from "../../clock.js";
import { InputError, SiderealError } from "../../errors.js";
import { type Logger, silentLogger } from "../../logger.js";
import { SqlBackstopStore } from "../../store/backstop-store.js";
import { cannotOpen, type Database, openDatabase } from "../../store/database.js";
import { ResourceStore } from "../../store/resource-store.js";
import { StoreHealth } from "../../store/store-health.js";
import { SqlWorkerStore } from "../../store/worker-store.js";
import { TokenDecimals } from "../../watch/sinks/token-decimals.js";
import { OperatorSigner } from "../../workers/submit/operator-signer.js";
import type { Config } from "../config/config-schema.js";
import { monitorMistakes } from "../config/references.js";
import { admit } from "./admission.js";
import { askDecimals } from "./ask-decimals.js";
import { type Components, withBuiltIns } from "./components.js";
import type { EngineContext, EngineEvents } from "./context.js";
import { type Change, Inventory } from "./inventory.js";
import { runLoops } from "./loops.js";
import { NetworkEngine, onNetwork } from "./network-engine.js";
import { Routes } from "./routes.js";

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
  private readonly routes: Routes;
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
    this.routes = new Routes(this.context.components.sinks, networks, new TokenDecimals(ask, clock));
  }

  /** Checks the config against the store and the chain. An RPC that is away is left for `start` to wait out. */
  static async open(config: Config, options: DaemonOptions = {}): Promise<Daemon> {
    const health = new StoreHealth(options.logger ?? silentLogger);
    const database = await openDatabase(config.store, { onOutage: (error) => health.failed(error) });
    let daemon: Daemon | undefined;
    try {
      const opened = new Daemon(database, health, await Inventory.load(database, config), options);
      daemon = opened;
      for (const [id, settings] of Object.entries(config.networks)) {
        // Registration waits for an RPC that is away, and these mistakes can be told without one.
        await admit(onNetwork(id, opened.inventory.resources).workers, new SqlWorkerStore(database), id);
        opened.networks.set(id, await NetworkEngine.create(id, settings, opened.context, () => opened.catchUp()));
      }
      await opened.adopt(opened.inventory);
      await opened.settle();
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

  /** Takes on a new config file. If it throws, the old one stays. */
  reload(config: Config): Promise<void> {
    return this.inTurn(async () => {
      const fixed = (["store", "server", "networks", "leaseMs"] as const).filter(
        (key) => !isDeepStrictEqual(config[key], this.inventory.config[key]),
      );
      if (fixed.length > 0) throw new InputError("restart_needed", `A change to ${fixed.join(" or ")} needs a restart`);
      const before = this.inventory;
      const next = await Inventory.load(this.context.database, config);
      await this.check(next);
      await this.adopt(next);
      await this.settle().catch(async (error: unknown) => {
        await this.adopt(before);
        throw error;
      });
    });
  }

  /** Stores or removes one resource, for every replica. It is checked first, and counts from the next ledger. */
  async change(change: Change, precondition?: (before: Inventory) => void): Promise<void> {
    const { kind, id } = change;
    for (let written = false; !written; ) {
      const before = await Inventory.load(this.context.database, this.inventory.config);
      precondition?.(before);
      if (before.declares(kind, id)) throw new InputError("read_only", `${kind}/${id} is declared in the config file`);
      // Outside the turn, so that a check that waits for an RPC holds up no other change.
      await this.check(before.with(change));
      written = await this.inTurn(() => this.write(change, before));
    }
  }

  /** False if the inventory that the change was checked against is no longer the current one. */
  private async write(change: Change, before: Inventory): Promise<boolean> {
    const { database } = this.context;
    const { kind, id, body } = change;
    if (before.config !== this.inventory.config || !(await before.isCurrent(database))) return false;
    const worker = kind === "workers" ? before.resources.workers.find((known) => known.id === id) : undefined;
    if (worker && body === undefined) await this.networks.get(worker.network)?.keeping.runner.retire(id);
    const written = await database.exclusively("resources", async (transaction) => {
      if (!(await before.isCurrent(transaction))) return false;
      await new ResourceStore(transaction).write(change);
      if (kind === "backstops" && body === undefined) await new SqlBackstopStore(transaction).cancel(id);
      return true;
    });
    if (!written) return false;
    await this.adopt(await Inventory.load(database, before.config));
    await this.settle().catch(async (error: unknown) => {
      await database.exclusively("resources", (transaction) =>
        new ResourceStore(transaction).write(before.storedAs(change)),
      );
      await this.adopt(await Inventory.load(database, before.config));
      throw error;
    });
    return true;
  }

  private async check({ resources }: Inventory): Promise<void> {
    const [mistake] = await monitorMistakes(resources);
    if (mistake)
      throw new InputError(
        "invalid_monitor",
        `monitors/${resources.monitors[Number(mistake.path[1])]?.id}: ${mistake.message}`,
      );
    for (const network of this.networks.values()) await network.check(resources);
  }

  private async adopt(inventory: Inventory): Promise<void> {
    const { server } = inventory.config;
    const trusted = server !== false && server.allowPrivateTargets;
    this.inventory = inventory;
    for (const network of this.networks.values()) network.want(inventory.resources);
    await this.routes.apply(inventory.resources, (sink) => !trusted && !Object.hasOwn(inventory.config.sinks, sink));
  }

  private async settle(): Promise<void> {
    await Promise.all([...this.networks.values()].map((network) => network.settle().catch(rethrowUnlessRetryable)));
  }

  /** Takes on what other replicas have stored. */
  private async catchUp(): Promise<(transaction: Database) => Promise<boolean>> {
    const { database } = this.context;
    if (!(await this.inventory.isCurrent(database))) {
      await this.inTurn(async () => {
        if (!(await this.inventory.isCurrent(database)))
          await this.adopt(await Inventory.load(database, this.inventory.config));
      });
    }
    const { inventory } = this;
    return (transaction) => inventory.isCurrent(transaction);
  }

  private async keepInStep(): Promise<void> {
    try {
      await this.catchUp();
      await this.health.recheck(this.context.database);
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
