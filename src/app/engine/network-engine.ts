import { RpcHistory } from "../../chain/feed/rpc-history.js";
import type { RpcCall } from "../../chain/rpc/client.js";
import { TipWatcher } from "../../chain/rpc/tip/tip.js";
import type { Notice } from "../../notify/notice.js";
import { noticeMessage } from "../../notify/outbox/message.js";
import type { Database } from "../../store/database/database.js";
import type { ContractKeeper } from "../../workers/upkeep/contract-keeper.js";
import type { NetworkConfig } from "../config/config-schema.js";
import { basisFinder } from "../health/concerns/basis.js";
import { Bursts } from "../health/concerns/bursts.js";
import { queueNotices } from "../health/concerns/store-notices.js";
import { ProtocolWatch } from "../health/protocol-watch.js";
import { NetworkApplier } from "./apply/network-applier.js";
import { ReadConditions } from "./conditions/read-conditions.js";
import { connect } from "./connect.js";
import type { EngineContext, NetworkContext } from "./context.js";
import { NetworkMonitors } from "./monitors/network-monitors.js";
import { networkKeeper } from "./network-keeper.js";
import { Replayer } from "./replays/replayer.js";
import { listenersWithPeers } from "./supervise/peer-monitors.js";
import { NetworkWorkers } from "./workers/network-workers.js";

/** Wires together all that the daemon does on one network. */
export class NetworkEngine {
  readonly context: NetworkContext;
  readonly workers: NetworkWorkers;
  readonly keeper: ContractKeeper;
  readonly monitors: NetworkMonitors;
  readonly reads: Record<"calls" | "entries", ReadConditions>;
  readonly replayer: Replayer;
  readonly protocol: ProtocolWatch;
  readonly applier: NetworkApplier;
  private readonly bursts: Bursts;

  private constructor(context: Omit<NetworkContext, "notify" | "storeNotices" | "hasSink">) {
    const notify = async (notice: Notice) => {
      await this.storeNotices(context.database, [notice]);
      context.events.emit("queued");
    };
    const hasSink = (name: string) => this.applier.wanted?.sinks.has(name) ?? true;
    this.context = {
      ...context,
      notify,
      hasSink,
      storeNotices: (database, notices) => this.storeNotices(database, notices),
    };
    this.bursts = new Bursts(context.clock);
    this.protocol = new ProtocolWatch(this.context);
    this.workers = new NetworkWorkers(this.context);
    this.keeper = networkKeeper(this.context, this.workers, () => this.applier.wanted?.state.resources.backstops ?? []);
    this.monitors = new NetworkMonitors(this.context, this.workers.runner);
    this.reads = {
      calls: new ReadConditions(this.context, this.monitors, "calls"),
      entries: new ReadConditions(this.context, this.monitors, "entries"),
    };
    this.replayer = new Replayer(this.context, this.monitors);
    this.applier = new NetworkApplier(this);
  }

  static async create(network: string, settings: NetworkConfig, engine: EngineContext): Promise<NetworkEngine> {
    const onCall = (call: RpcCall) => void engine.events.emit("rpcCall", network, call);
    const { client, archive } = await connect(network, settings, { onCall, clock: engine.clock });
    const tip = new TipWatcher(client, engine);
    const history = new RpcHistory(client, { archive });
    return new NetworkEngine({ ...engine, network, settings, client, tip, history, archive });
  }

  private async storeNotices(database: Database, notices: readonly Notice[]): Promise<void> {
    const { network, settings, clock, logger } = this.context;
    const { wanted } = this.applier;
    const entries = notices.map((notice) => ({
      notice,
      message: noticeMessage(network, this.bursts.marked(notice), clock.date()),
      sinks: wanted ? listenersWithPeers(notice, network, wanted.state, wanted.peers) : [...settings.notify],
    }));
    const added = await queueNotices(database, entries, basisFinder(this));
    for (const { notice, message } of entries) {
      if (added.has(message.id))
        logger.warn({ network, notice: notice.type, workerId: notice.workerId }, notice.message);
    }
  }
}
