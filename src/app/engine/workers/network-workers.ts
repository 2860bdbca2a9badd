import { BackstopPolicy } from "../../../backstop/backstop-policy.js";
import { messageOf } from "../../../base/errors.js";
import { SharedHistory } from "../../../chain/feed/shared-history.js";
import type { LedgerStamp } from "../../../chain/ledger/views.js";
import { SpecTracker } from "../../../decode/specs/spec-tracker.js";
import type { Notice } from "../../../notify/notice.js";
import { SqlBackstopStore } from "../../../store/backstop/backstop-store.js";
import { SqlVerdictStore } from "../../../store/verify/verdict-store.js";
import { SqlBreakerStore } from "../../../store/workers/breaker-store.js";
import { SqlChannelStore } from "../../../store/workers/channel-store.js";
import { OperatorLeaseStore } from "../../../store/workers/operator-lease-store.js";
import { SqlWorkerStore } from "../../../store/workers/worker-store.js";
import { DEFAULT_LOW_BALANCE_STROOPS } from "../../../submit/channels/balances.js";
import { checkAccounts } from "../../../submit/channels/channels.js";
import { TxSubmitter } from "../../../submit/tx-submitter.js";
import { LiveWindowVerifier } from "../../../verify/verdicts/live-window-verifier.js";
import { unusableNotice } from "../../../workers/channels/channel-notices.js";
import { ChannelSupply } from "../../../workers/channels/channel-supply.js";
import { ownerOf } from "../../../workers/definition/ownership.js";
import { asRegistered, type RegisteredWorker, recordsById } from "../../../workers/definition/registration.js";
import { rangesOf } from "../../../workers/definition/revision.js";
import { WorkerGuard } from "../../../workers/guards/worker-guard.js";
import { WorkerRunner } from "../../../workers/runner/worker-runner.js";
import type { RunnerOptions } from "../../../workers/runner-context.js";
import { ExcuseProbe } from "../../../workers/windows/excuses.js";
import type { WorkerRecord } from "../../../workers/worker-store.js";
import type { Resources } from "../../config/config-schema.js";
import { FeeWatch } from "../../health/fee-watch.js";
import type { NetworkContext } from "../context.js";
import { fingerprintOf, WorkerPlanner } from "../plan/worker-planner.js";
import { NetworkAnchors } from "./network-anchors.js";
import { claimMs, SignerClaims } from "./signer-claims.js";
import { withMissCause } from "./with-miss-cause.js";

/** How far this replica's node may be behind that of the one that ended a worker. */
const NODE_LAG_LEDGERS = 20;

/** One network's workers: fires them, backstops them and verifies them. */
export class NetworkWorkers {
  readonly submitter: TxSubmitter | undefined;
  readonly runner: WorkerRunner;
  readonly backstop: BackstopPolicy;
  readonly verifier: LiveWindowVerifier;
  registered: readonly RegisteredWorker[] = [];
  /** As of the last check. */
  unusableAccounts: readonly Notice[] = [];
  private readonly store: SqlWorkerStore;
  readonly feeWatch: FeeWatch;
  readonly channels: ChannelSupply | undefined;
  readonly planner: WorkerPlanner;
  readonly anchors: NetworkAnchors;
  /** Stands for the workers and backstops that are being fired. Undefined until there have been any. */
  private followed: string | undefined;

  constructor(private readonly context: NetworkContext) {
    const { network, settings, client, database, events } = context;
    const { passphrase: networkPassphrase, channels, validForLedgers } = settings;
    const { feeMultiplier, maxFeeStroops, lowBalanceStroops } = settings;
    const signer = context.signers.get(network);
    const specs = new SpecTracker({ client, network });
    const verdicts = new SqlVerdictStore(database);
    const fees = { feeMultiplier, maxFeeStroops, lowBalanceStroops, validForLedgers, trimPadding: true };
    this.store = new SqlWorkerStore(database);
    // The history checks the archive's chain before it reads from it, and reaches archive nodes too.
    const archive = context.history;
    this.submitter = signer && new TxSubmitter({ ...context, ...fees, archive, signer, networkPassphrase, specs });
    this.planner = new WorkerPlanner(context, specs, this.submitter?.operator);
    const history = new SharedHistory(context.history);
    const excuses = new ExcuseProbe(client, verdicts, specs);
    this.anchors = new NetworkAnchors(context, signer, history, () => this);
    this.verifier = new LiveWindowVerifier({
      ...context,
      notify: async (notice) => context.notify(await withMissCause(database, notice)),
      isInDoubt: (revisions) => this.anchors.mayLackEdit(revisions),
      excuses,
      history,
      reading: (workerId) => this.runner.reading(workerId),
      store: verdicts,
      onVerdict: (verdict, _window, decidedBefore = false) => events.emit("verdict", network, verdict, decidedBefore),
    });
    const claims = new SignerClaims(database, signer);
    const supply = { claims, store: new SqlChannelStore(database), channels, lowBalanceStroops, maxFeeStroops };
    // A daemon without a key sends nothing, so it has no supply.
    this.channels =
      signer && new ChannelSupply({ ...context, ...supply, signer, onAccounts: () => this.runner.wake() });
    const options: RunnerOptions = {
      ...context,
      history,
      excuses,
      specs,
      channels: () => this.channels?.accounts() ?? [],
      submitter: this.submitter,
      store: this.store,
      claims,
      leaseMs: claimMs(context.leaseMs, signer),
      unaccountedThrough: () => this.anchors.unaccountedThrough,
      guard: new WorkerGuard({
        ...context,
        store: new SqlBreakerStore(database),
        onTrip: ({ workerId }) => void events.emit("trip", network, workerId),
      }),
      onSubmission: (report) => events.emit("submission", report),
      onWindow: (window) => this.verifier.recordUnverifiable(window),
    };
    this.backstop = new BackstopPolicy({
      notify: context.notify,
      backstops: new SqlBackstopStore(database),
      standDown: this.anchors.standDown,
      onIntervention: (intervention) => events.emit("intervention", network, intervention),
    });
    this.runner = new WorkerRunner(options, this.backstop);
    this.feeWatch = new FeeWatch(context, {
      nextDueMs: (workerId) => this.runner.workerStatus(workerId)?.nextDueMs,
      lastCall: (contractId, functionName) => this.submitter?.lastCall(contractId, functionName),
    });
  }

  /**
   * Fires and verifies workers that have been registered.
   *
   * @param isListed Whether the daemon has a definition of a worker, be it one that is set aside.
   */
  async apply({ workers, backstops }: Resources, isListed: (workerId: string) => boolean): Promise<void> {
    const records = await recordsById(this.store, this.context.network);
    const registered = asRegistered(workers, records);
    const key = fingerprintOf([workers, backstops, registered.map(({ revisions }) => rangesOf(revisions))]);
    if (key !== this.followed && (workers.length > 0 || this.followed !== undefined)) {
      this.followed = "";
      await this.backstop.setSubscriptions(backstops);
      await this.runner.follow(registered, await this.knownTip());
      this.feeWatch.watch(registered, backstops);
      this.channels?.setWorkers(workers);
      this.registered = registered;
      this.followed = key;
    }
    this.planner.keepOnly(workers);

    const verified = new Map(registered.map(({ worker, revisions }) => [worker.id, revisions]));
    const others = [...records.values()].filter(({ workerId }) => !verified.has(workerId));
    for (const { workerId, revisions } of await this.promised(others, isListed)) verified.set(workerId, revisions);
    this.verifier.setWorkers([...verified].map(([workerId, revisions]) => ({ workerId, revisions })));
  }

  /** Whether another operator on this store has edited or ended a worker that is verified here. */
  async hasOutdatedCopy(): Promise<boolean> {
    const copies = this.registered.filter(({ worker }) => worker.role === "verify");
    if (copies.length === 0) return false;
    const running = await new OperatorLeaseStore(this.context.database).running(this.context.network);
    for (const { worker, revisions } of copies) {
      if (!running.has(worker.operator)) continue;
      if (rangesOf(await this.store.revisions(worker.id)) !== rangesOf(revisions)) return true;
    }
    return false;
  }

  /** Of workers that are not in force, those that are judged all the same, since their promise was made from here. */
  private async promised(records: readonly WorkerRecord[], isListed: (workerId: string) => boolean) {
    const running = await new OperatorLeaseStore(this.context.database).running(this.context.network);
    const isPromised = async (record: WorkerRecord) => {
      const owner = ownerOf(record);
      if (owner === undefined) return false;
      if (owner === this.submitter?.operator) return true;
      if (running.has(owner)) return false;
      // After a change of key, the old key's worker is set aside, or has been ended and has its last windows left.
      if (isListed(record.workerId)) return true;
      const end = record.revisions.at(-1)?.activeUntil;
      return end !== undefined && end <= (await this.knownTip()).sequence + NODE_LAG_LEDGERS;
    };
    const promised: WorkerRecord[] = [];
    for (const record of records) if (await isPromised(record)) promised.push(record);
    return promised;
  }

  private async knownTip(): Promise<LedgerStamp> {
    const { tip, signal } = this.context;
    return tip.latest ?? tip.current(signal);
  }

  /** Checks again while an account is low or unusable, so that its concern ends soon after it is mended. */
  async recheckAccounts(): Promise<void> {
    const { lowBalanceStroops = DEFAULT_LOW_BALANCE_STROOPS } = this.context.settings;
    const isLow = [...(this.submitter?.balances.values() ?? [])].some((spendable) => spendable < lowBalanceStroops);
    if (isLow || this.unusableAccounts.length > 0) await this.checkAccounts();
  }

  /** Looks for a balance that is running low, and for an account that the key cannot sign for. */
  async checkAccounts(): Promise<void> {
    const { network, settings, client, notify, logger, signal } = this.context;
    const { submitter } = this;
    if (!submitter || this.registered.length === 0) return;
    const own = this.registered.filter(({ worker }) => worker.role === "run");
    const feeAccounts = [...new Set(own.flatMap(({ worker }) => worker.feeBump?.sourceAccount ?? []))];
    try {
      await submitter.checkBalances(feeAccounts, signal);
      const accounts = [...(settings.channels ?? []), ...feeAccounts];
      const checked = await checkAccounts(client, submitter.operator, accounts);
      this.unusableAccounts = checked.flatMap(({ account, problem }) =>
        problem ? unusableNotice({ account, problem }) : [],
      );
      for (const notice of this.unusableAccounts) await notify(notice);
    } catch (error) {
      if (!signal.aborted) logger.warn({ network, error: messageOf(error) }, "Cannot check the operator's accounts");
    }
  }
}
