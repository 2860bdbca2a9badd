import { isDeepStrictEqual } from "node:util";
import { openExport } from "../../chain/exports/open-export.js";
import { RpcHistory } from "../../chain/feed/rpc-history.js";
import type { LedgerHistory } from "../../chain/ledger/history.js";
import { type RpcCall, SorobanRpcClient } from "../../chain/rpc/client.js";
import { TipWatcher } from "../../chain/rpc/tip/tip.js";
import type { Notice } from "../../notify/notice.js";
import { noticeMessage } from "../../notify/outbox/message.js";
import type { Declaration } from "../../store/app/declaration-store.js";
import type { Database } from "../../store/database/database.js";
import { OutboxStore } from "../../store/notify/outbox-store.js";
import type { Monitor } from "../../watch/monitors/monitor-schema.js";
import type { NetworkConfig } from "../config/config-schema.js";
import { configError } from "../config/document.js";
import { ProtocolWatch } from "../health/protocol-watch.js";
import { applyMonitors } from "./apply-monitors.js";
import type { EngineContext, NetworkContext } from "./context.js";
import { type Fault, Faults } from "./faults.js";
import type { Inventory } from "./inventory.js";
import { Keeping } from "./keeping.js";
import { listenersWithPeers, peerMonitorsOn, unusableNotice, withPeerMonitors } from "./peer-monitors.js";
import type { Proposal } from "./proposal.js";
import { byId, onNetwork } from "./resources.js";
import { Watching, type WatchingHooks } from "./watching.js";
import { fingerprintOf, type PlanRequest, type WorkerPlan } from "./worker-planner.js";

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

/** What was set aside is tried again this often, since the cause may lie on the chain or with another daemon. */
const RETRY_FAULTS_MS = 300_000;

/** What a proposal would store, such as the workers of one network. */
export interface Prepared {
  write(transaction: Database): Promise<void>;
  /** Call it once the transaction has committed. */
  stored(): void;
}

/** All that the daemon does on one network. */
export class NetworkEngine {
  readonly context: NetworkContext;
  readonly keeping: Keeping;
  readonly watching: Watching;
  readonly protocol: ProtocolWatch;
  /** Why the resources are not yet in force here. */
  problem: Error | undefined;
  /** The stored resources that are set aside here for the key, the store or the chain. */
  faults: readonly Fault[] = [];
  private wanted: Inventory | undefined;
  private applied: Inventory | undefined;
  /** Other daemons' monitors that this one's file lacks. */
  private wantedPeers: readonly Declaration[] = [];
  private appliedPeers = this.wantedPeers;
  private appliedAt = 0;
  private outdated = false;
  /** The fingerprints of the monitors that were last put in force. */
  private monitors = new Set<string>();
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
        const { applied, appliedPeers } = this;
        return async (transaction) =>
          applied === this.wanted && appliedPeers === this.wantedPeers && stillInForce(transaction);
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

  /** Throws for a mistake of the config file's workers that can be told without the RPC. */
  async screen(inventory: Inventory): Promise<void> {
    await this.keeping.planner.screen(this.requestFor(inventory));
  }

  /** Throws if a proposal must be refused for this network's sake, and changes nothing. */
  async prepare(proposal: Proposal): Promise<Prepared | undefined> {
    const { planner } = this.keeping;
    const request = this.requestFor(proposal.next);
    const { resources, faults } = request;
    const isAffected = (kind: "workers" | "backstops") =>
      [...byId(resources, kind).keys()].some((id) => proposal.bearsOn({ kind, id }));
    const plan =
      isAffected("workers") || isAffected("backstops")
        ? await planner.plan({
            ...request,
            originOf: (id) => proposal.originOf(id),
            proposes: (id, edited) => proposal.proposesWorker(id, edited),
          })
        : undefined;
    proposal.refuseFor(faults.all);

    const isProposed = ({ id }: Monitor) => proposal.bearsOn({ kind: "monitors", id });
    if (resources.monitors.some(isProposed)) {
      const monitors = resources.monitors.filter((one) => isProposed(one) || this.monitors.has(fingerprintOf(one)));
      await this.watching.compile({ monitors, specs: resources.specs });
    }
    return plan && { write: (transaction) => planner.write(transaction, plan), stored: () => planner.stored(plan) };
  }

  /** No ledger is committed from now until these resources are in force. */
  want(inventory: Inventory, declarations: readonly Declaration[]): void {
    this.wanted = inventory;
    const peers = peerMonitorsOn(this.context.network, declarations, inventory);
    if (!isDeepStrictEqual(peers, this.wantedPeers)) this.wantedPeers = peers;
  }

  /** Puts the wanted resources in force, unless they are. */
  settle(): Promise<void> {
    const settled = this.applying.then(async () => {
      const { wanted } = this;
      const isRetryDue = this.faults.length > 0 && this.context.clock.now() - this.appliedAt >= RETRY_FAULTS_MS;
      const isNew = wanted !== this.applied || this.wantedPeers !== this.appliedPeers;
      if (wanted && (isNew || isRetryDue || this.outdated)) await this.apply(wanted);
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

  /** As `settle`, and also takes on the terms that another operator's file has put into the store. */
  async followStore(): Promise<void> {
    if (await this.keeping.hasOutdatedCopy()) this.outdated = true;
    await this.settle().catch(() => "shown as its problem");
  }

  /** Resolves once no resources are being put in force. */
  async idle(): Promise<void> {
    await this.applying;
  }

  private requestFor(inventory: Inventory): PlanRequest {
    return {
      resources: onNetwork(this.context.network, inventory.resources),
      faults: new Faults(({ kind, id }) => !inventory.declares(kind, id)),
      originOf: (id) => ({ stored: !inventory.declares("workers", id) }),
    };
  }

  private async apply(inventory: Inventory): Promise<void> {
    const { context, keeping, watching, wantedPeers: peers } = this;
    this.applied = undefined;
    this.outdated = false;
    await watching.open();
    const request = this.requestFor(inventory);
    const plan = await keeping.planner.plan(request);
    if (!(await this.register(plan, inventory))) return;

    const listed = byId(inventory.listed, "workers");
    await keeping.apply(plan.resources, (id) => listed.has(id));
    const { faults } = request;
    const { monitors, specs } = withPeerMonitors(plan.resources, peers);
    await applyMonitors({ context, watching, inventory, faults }, { monitors, specs, triggers: keeping.triggers() });
    const ofPeers = new Set(peers.flatMap((peer) => peer.monitors.map(({ id }) => id)));
    for (const fault of faults.all) {
      if (fault.kind === "monitors" && ofPeers.has(fault.id)) await context.notify(unusableNotice(fault));
    }
    this.monitors = new Set(faults.sound(plan.resources).monitors.map(fingerprintOf));
    this.faults = faults.all;
    this.applied = inventory;
    this.appliedPeers = peers;
    this.appliedAt = context.clock.now();
  }

  /** False if a newer inventory has been stored, whose edits and endings this one's workers would undo. */
  private async register(plan: WorkerPlan, inventory: Inventory): Promise<boolean> {
    const { planner } = this.keeping;
    const write = async (transaction: Database) => {
      if (inventory !== this.wanted || !(await inventory.isCurrent(transaction))) return false;
      await planner.write(transaction, plan);
      return true;
    };
    const written = plan.amendments.size === 0 || (await this.context.database.exclusively("resources", write));
    if (written) planner.stored(plan);
    return written;
  }

  /** Stores notices for the sinks that they concern, as part of a transaction if it is given one. */
  async record(database: Database, notices: readonly Notice[]): Promise<void> {
    const { network, settings, clock, logger } = this.context;
    const entries = notices.map((notice) => ({
      notice,
      message: noticeMessage(network, notice, clock.date()),
      sinks: this.wanted ? listenersWithPeers(notice, network, this.wanted, this.wantedPeers) : [...settings.notify],
    }));
    const added = await new OutboxStore(database).append(entries);
    for (const { notice, message } of entries) {
      if (added.has(message.id))
        logger.warn({ network, notice: notice.type, workerId: notice.workerId }, notice.message);
    }
  }
}
