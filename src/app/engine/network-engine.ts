import { openExport } from "../../chain/exports/open-export.js";
import type { LedgerHistory } from "../../chain/ledger/history.js";
import { type RpcCall, SorobanRpcClient } from "../../chain/rpc/client.js";
import { RpcHistory } from "../../chain/rpc/rpc-history.js";
import { TipWatcher } from "../../chain/rpc/tip.js";
import type { Database } from "../../store/database.js";
import { OutboxStore } from "../../store/outbox-store.js";
import type { Notice } from "../../watch/notice.js";
import { noticeMessage } from "../../watch/outbox/message.js";
import type { NetworkConfig, Resources } from "../config/config-schema.js";
import { configError } from "../config/document.js";
import type { EngineContext, NetworkContext } from "./context.js";
import { Keeping } from "./keeping.js";
import { ProtocolWatch } from "./protocol-watch.js";
import { Watching, type WatchingHooks } from "./watching.js";

/** A network's client and archive. Nothing is asked of the network yet. */
export async function connect(
  network: string,
  { rpc, passphrase: networkPassphrase, archive }: NetworkConfig,
  options: { onCall?: (call: RpcCall) => void } = {},
): Promise<{ client: SorobanRpcClient; archive: LedgerHistory | undefined }> {
  if (rpc.length === 0) {
    const message = "needs an endpoint, such as [{ name: primary, url: https://… }]";
    throw configError([{ path: ["networks", network, "rpc"], message }]);
  }
  return {
    client: new SorobanRpcClient({ endpoints: rpc, networkPassphrase, ...options }),
    archive: archive === undefined ? undefined : await openExport([archive], { networkPassphrase }),
  };
}

export function onNetwork(network: string, { specs, monitors, workers, backstops }: Resources) {
  const own = workers.filter((worker) => worker.network === network);
  const ids = new Set(own.map(({ id }) => id));
  return {
    specs,
    monitors: monitors.filter((monitor) => monitor.network === network),
    workers: own,
    backstops: backstops.filter(({ workerId }) => ids.has(workerId)),
  };
}

/** All that the daemon does on one network. */
export class NetworkEngine {
  readonly context: NetworkContext;
  readonly keeping: Keeping;
  readonly watching: Watching;
  readonly protocol: ProtocolWatch;
  /** Why the resources are not yet in force here. */
  problem: Error | undefined;
  private wanted: Resources | undefined;
  private applied: Resources | undefined;
  private applying: Promise<unknown> = Promise.resolve();

  private constructor(context: Omit<NetworkContext, "notify">, catchUp: WatchingHooks["catchUp"]) {
    const notify = async (notice: Notice) => {
      await this.record(context.database, [notice]);
      context.events.emit("queued");
    };
    this.context = { ...context, notify };
    this.protocol = new ProtocolWatch(this.context);
    this.keeping = new Keeping(this.context);
    this.watching = new Watching(this.context, this.keeping, {
      record: (transaction, notices) => this.record(transaction, notices),
      catchUp: async () => {
        const stillInForce = await catchUp();
        await this.settle();
        const { applied } = this;
        return async (transaction) => applied === this.wanted && stillInForce(transaction);
      },
    });
  }

  static async create(
    network: string,
    settings: NetworkConfig,
    engine: EngineContext,
    catchUp: WatchingHooks["catchUp"],
  ): Promise<NetworkEngine> {
    const onCall = (call: RpcCall) => void engine.events.emit("rpcCall", network, call);
    const { client, archive } = await connect(network, settings, { onCall });
    const tip = new TipWatcher(client, engine);
    const history = new RpcHistory(client, { archive });
    return new NetworkEngine({ ...engine, network, settings, client, tip, history, archive }, catchUp);
  }

  /** Throws what putting these resources in force would, and changes nothing. */
  async check(resources: Resources): Promise<void> {
    const { specs, monitors, workers, backstops } = onNetwork(this.context.network, resources);
    await this.keeping.check(workers, backstops);
    await this.watching.compile({ monitors, specs });
  }

  /** No ledger is committed from now until these resources are in force. */
  want(resources: Resources): void {
    this.wanted = resources;
  }

  /** Puts the wanted resources in force, unless they are. */
  settle(): Promise<void> {
    const settled = this.applying.then(async () => {
      const { wanted } = this;
      if (wanted && wanted !== this.applied) {
        this.applied = undefined;
        const { specs, monitors, workers, backstops } = onNetwork(this.context.network, wanted);
        await this.watching.open();
        await this.keeping.apply(workers, backstops);
        await this.watching.apply({ monitors, specs, triggers: this.keeping.triggers() });
        this.applied = wanted;
      }
      this.problem = undefined;
    });
    this.applying = settled.catch((error: Error) => {
      if (error.message !== this.problem?.message && !this.context.signal.aborted) {
        this.context.logger.warn(
          { network: this.context.network, error: error.message },
          "The config is not yet in force",
        );
      }
      this.problem = error;
    });
    return settled;
  }

  /** Resolves once no resources are being put in force. */
  async idle(): Promise<void> {
    await this.applying;
  }

  /** A worker's notices go to its sinks and its backstops'; the operator's to every worker's; all to the network's. */
  private sinksFor({ type, workerId }: Notice): string[] {
    const { network, settings } = this.context;
    const { workers = [], backstops = [] } = this.wanted ?? {};
    const concerns = (id: string) => id === workerId || type.startsWith("operator.");
    const concerned = workers.filter((worker) => worker.network === network && concerns(worker.id));
    const ids = new Set(concerned.map(({ id }) => id));
    const listeners = [settings, ...concerned, ...backstops.filter((backstop) => ids.has(backstop.workerId))];
    return [...new Set(listeners.flatMap(({ notify }) => notify))];
  }

  /** Stores notices for the sinks that they concern, as part of a transaction if it is given one. */
  async record(database: Database, notices: readonly Notice[]): Promise<void> {
    const { network, clock, logger } = this.context;
    const entries = notices.map((notice) => ({
      notice,
      message: noticeMessage(network, notice, clock.date()),
      sinks: this.sinksFor(notice),
    }));
    const added = await new OutboxStore(database).append(entries);
    for (const { notice, message } of entries) {
      if (added.has(message.id))
        logger.warn({ network, notice: notice.type, workerId: notice.workerId }, notice.message);
    }
  }
}
