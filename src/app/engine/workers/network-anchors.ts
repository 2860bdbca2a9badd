import { StandDown } from "../../../backstop/stand-down.js";
import type { SharedHistory } from "../../../chain/feed/shared-history.js";
import { SqlAnchorJournal } from "../../../store/verify/anchor-journal.js";
import { SqlLogStore } from "../../../store/verify/log-store.js";
import { sourceStore } from "../../../store/watch/source-store.js";
import { SqlBreakerStore } from "../../../store/workers/breaker-store.js";
import { SqlWorkerStore } from "../../../store/workers/worker-store.js";
import type { NetworkSigner } from "../../../submit/signers/signer.js";
import { AnchorKeeper } from "../../../verify/anchors/anchor-keeper.js";
import { FollowedLogs } from "../../../verify/anchors/followed-logs.js";
import type { ChannelSupply } from "../../../workers/channels/channel-supply.js";
import type { Revision } from "../../../workers/definition/revision.js";
import type { WorkerRunner } from "../../../workers/runner/worker-runner.js";
import { scheduleOf } from "../../../workers/triggers/time.js";
import type { Config, Resources } from "../../config/config-schema.js";
import type { NetworkContext } from "../context.js";

/** What sends calls, which an anchor must not delay. */
interface Senders {
  readonly runner: WorkerRunner;
  readonly channels: ChannelSupply | undefined;
}

/** One network's anchors: the operator's own, and those of the operators whose workers are verified here. */
export class NetworkAnchors {
  /** Undefined without a key. */
  readonly keeper: AnchorKeeper | undefined;
  readonly logs: FollowedLogs;
  readonly standDown: StandDown;
  private readonly self: string | undefined;
  private runsAfterLast = false;

  constructor(
    private readonly context: NetworkContext,
    signer: NetworkSigner | undefined,
    history: SharedHistory,
    private readonly senders: () => Senders,
  ) {
    const { settings, database, events } = context;
    const store = new SqlLogStore(database);
    this.self = signer?.publicKey;
    const listed = settings.channels ?? [];
    const isAccountSpare = listed.length > 0 && !listed.includes(this.self ?? "");
    this.keeper =
      signer &&
      new AnchorKeeper({
        ...context,
        store,
        signer,
        isEnabled: settings.anchor,
        maxFeeStroops: settings.maxFeeStroops,
        journal: new SqlAnchorJournal(database),
        channels: () => (isAccountSpare ? [] : (senders().channels?.accounts() ?? [])),
        isAccountSpare,
        mayTakeAccount: async (tip) => isAccountSpare || this.mayTakeAccount(tip),
        holdArrears: () => senders().runner.holdArrears(),
        onFreed: () => senders().runner.wake(),
      });
    this.logs = new FollowedLogs({ ...context, store, passphrase: settings.passphrase });
    this.standDown = new StandDown({
      ...context,
      history,
      self: this.self,
      logs: this.logs,
      record: (workerId) => new SqlWorkerStore(database).record(workerId),
      breakers: new SqlBreakerStore(database),
      onOutdated: (workerId) => void events.emit("manifestOutdated", workerId),
    });
  }

  /**
   * The last ledger whose windows are held. What a start registers takes effect in the next ledger, where an `after-last`
   * worker is due at once if the store has missed its calls.
   */
  get unaccountedThrough(): number {
    const through = this.keeper?.unaccountedThrough ?? 0;
    return through > 0 && this.runsAfterLast ? through + 1 : through;
  }

  /** Whether the operator may have edited a worker since the store last knew of it. */
  mayLackEdit(revisions: readonly Revision[]): boolean {
    const through = this.keeper?.unaccountedThrough ?? 0;
    return through > 0 && revisions.some(({ operator, activeFrom }) => operator === this.self && activeFrom <= through);
  }

  /** Call it before the workers are fired or judged. */
  async apply({ workers, backstops }: Resources, logs: Config["logs"]): Promise<void> {
    const { network, signal } = this.context;
    const covered = new Set(backstops.map(({ workerId }) => workerId));
    const fetched = new Set(backstops.filter(({ manifestUrl }) => manifestUrl).map(({ workerId }) => workerId));
    const others = workers.filter(({ role }) => role === "verify");
    this.runsAfterLast = workers.some(
      ({ role, trigger }) => role === "run" && scheduleOf(trigger)?.kind === "after-last",
    );
    this.logs.published = new Map(logs.filter((log) => log.network === network).map((log) => [log.operator, log]));
    this.standDown.follow(
      others.map(({ id, operator }) => ({
        workerId: id,
        operator,
        isCovered: covered.has(id),
        hasManifestUrl: fetched.has(id),
      })),
    );
    await this.keeper?.workersChanged(signal);
  }

  /** Whether every call that wants an account in this ledger has got one. */
  async mayTakeAccount(tip: number): Promise<boolean> {
    const { runner, channels } = this.senders();
    const { database, network } = this.context;
    // An event of this ledger may be about to open a window. A source that is further behind opens none in time.
    const cursor = runner.subscriptions().length > 0 ? (await sourceStore(database).get(network))?.cursor : tip;
    return cursor !== tip - 1 && runner.hasServed(tip) && !channels?.mayWantAccount;
  }
}
