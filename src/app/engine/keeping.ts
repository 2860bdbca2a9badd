import { BackstopService } from "../../backstop/backstop-service.js";
import { SharedHistory } from "../../chain/feed/shared-history.js";
import { InputError, messageOf } from "../../errors.js";
import { SqlBackstopStore } from "../../store/backstop-store.js";
import { SqlBreakerStore } from "../../store/breaker-store.js";
import { SqlClaimStore } from "../../store/claim-store.js";
import type { Database } from "../../store/database.js";
import { SqlVerdictStore } from "../../store/verdict-store.js";
import { SqlWorkerStore } from "../../store/worker-store.js";
import { LiveWindowVerifier } from "../../verify/verdicts/live-window-verifier.js";
import { SpecRegistry } from "../../watch/decode/specs/import-spec.js";
import type { Match, Subscription } from "../../watch/decode/subscription.js";
import type { ChannelSupply } from "../../workers/channels/channel-supply.js";
import { checkTogether } from "../../workers/check-worker.js";
import { dryRunWorkers } from "../../workers/dry-run.js";
import { WorkerGuard } from "../../workers/guards/worker-guard.js";
import type { RegisteredWorker } from "../../workers/registration.js";
import type { RunnerOptions } from "../../workers/runner/runner-options.js";
import { Turns } from "../../workers/runner/turns.js";
import { WorkerRunner } from "../../workers/runner/worker-runner.js";
import { checkAccounts } from "../../workers/submit/channels.js";
import { TxSubmitter } from "../../workers/submit/tx-submitter.js";
import type { OwedWindow } from "../../workers/windows/window.js";
import type { Worker } from "../../workers/worker-schema.js";
import type { BackstopConfig } from "../config/config-schema.js";
import { admit } from "./admission.js";
import type { NetworkContext } from "./context.js";
import { FeeWatch } from "./fee-watch.js";
import { supplyChannels } from "./supply-channels.js";

/** One network's workers: fires them, backstops them and verifies them. */
export class Keeping {
  readonly submitter: TxSubmitter | undefined;
  readonly runner: WorkerRunner;
  readonly backstop: BackstopService;
  readonly verifier: LiveWindowVerifier;
  registered: readonly RegisteredWorker[] = [];
  private readonly store: SqlWorkerStore;
  readonly feeWatch: FeeWatch;
  readonly channels: ChannelSupply | undefined;
  private applied: { workers: readonly Worker[]; key: string } | undefined;

  constructor(private readonly context: NetworkContext) {
    const { network, settings, client, database, events } = context;
    const {
      passphrase: networkPassphrase,
      feeMultiplier,
      maxFeeStroops,
      lowBalanceStroops,
      validForLedgers,
    } = settings;
    const signer = context.signerFor(networkPassphrase);
    const specs = new SpecRegistry({ client, network });
    const verdicts = new SqlVerdictStore(database);
    const fees = { feeMultiplier, maxFeeStroops, lowBalanceStroops, validForLedgers, trimPadding: true };
    this.store = new SqlWorkerStore(database);
    // The history checks the archive's chain before it reads from it, and reaches archive nodes too.
    const archive = context.history;
    this.submitter = signer && new TxSubmitter({ ...context, ...fees, archive, signer, networkPassphrase, specs });
    const history = new SharedHistory(context.history);
    this.verifier = new LiveWindowVerifier({
      ...context,
      history,
      reading: (workerId) => this.runner.reading(workerId) ?? this.backstop.reading(workerId),
      store: verdicts,
      onVerdict: (verdict, _window, decidedBefore = false) => events.emit("verdict", network, verdict, decidedBefore),
    });
    const claims = new SqlClaimStore(database);
    this.channels = supplyChannels(context, { claims, onAccounts: () => this.wake() });
    const options: RunnerOptions = {
      ...context,
      history,
      turns: new Turns(),
      specs,
      channels: () => this.channels?.accounts() ?? [],
      submitter: this.submitter,
      store: this.store,
      claims,
      // A claim has to last through a simulation and a failover.
      leaseMs: context.leaseMs * 3,
      guard: new WorkerGuard({
        ...context,
        store: new SqlBreakerStore(database),
        onTrip: ({ workerId }) => void events.emit("trip", network, workerId),
      }),
      onSubmission: (report) => events.emit("submission", report),
      onExcuses: (excuses) => verdicts.excuse(excuses),
      onWindow: (window) => (window.dueMs === undefined ? this.verifier.recordComputation(window) : undefined),
    };
    this.runner = new WorkerRunner(options);
    this.feeWatch = new FeeWatch(context, {
      nextDueMs: (workerId) => this.runner.workerStatus(workerId)?.nextDueMs,
      lastCall: (contractId, functionName) => this.submitter?.lastCall(contractId, functionName),
    });
    this.backstop = new BackstopService({
      ...options,
      backstops: new SqlBackstopStore(database),
      onIntervention: (intervention) => events.emit("intervention", network, intervention),
    });
  }

  /** Throws what `apply` would, and stores nothing. */
  async check(workers: readonly Worker[], backstops: readonly BackstopConfig[]): Promise<void> {
    const { network, client, signal } = this.context;
    checkTogether(workers, this.submitter?.operator);
    await admit(workers, this.store, network);
    const known = new Set(this.applied?.workers.map((worker) => JSON.stringify(worker)));
    const changed = workers.filter((worker) => !known.has(JSON.stringify(worker)));
    for (const { workerId, status, reason } of changed.length > 0
      ? await dryRunWorkers(changed, { client, signal })
      : []) {
      if (status === "invalid") throw new InputError("invalid_worker", `Worker ${workerId}: ${reason}`);
    }
    if (backstops[0] && !this.submitter) {
      const message = `Backstop ${backstops[0].subscriptionId} signs with its own key: set SIDEREAL_OPERATOR_SECRET`;
      throw new InputError("invalid_backstop", message);
    }
  }

  async apply(workers: readonly Worker[], backstops: readonly BackstopConfig[]): Promise<void> {
    const { network, signal } = this.context;
    const key = JSON.stringify([workers, backstops], (_key, value) =>
      typeof value === "function" ? String(value) : value,
    );
    if (key === this.applied?.key) return;
    if (workers.length > 0 || this.applied) {
      const admitted = await admit(workers, this.store, network);
      this.applied &&= { ...this.applied, key: "" };
      this.registered = await this.runner.setWorkers(admitted, signal);
      await this.backstop.setSubscriptions(backstops, this.registered);
      this.feeWatch.watch(this.registered, backstops);
      this.channels?.setWorkers(workers);
    }
    // Workers that have left the config still have windows to be judged.
    const current = new Map(this.registered.map(({ worker, revisions }) => [worker.id, revisions]));
    const records = await this.store.workers(network);
    this.verifier.setWorkers(
      records.map(({ workerId, revisions }) => ({ workerId, revisions: current.get(workerId) ?? revisions })),
    );
    this.applied = { workers, key };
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
      for (const { account, problem } of await checkAccounts(client, submitter.operator, [
        ...(settings.channels ?? []),
        ...feeAccounts,
      ])) {
        if (problem)
          await notify({
            id: `${account}:${problem}`,
            type: "operator.unusable_account",
            message: `${account}: ${problem}`,
          });
      }
    } catch (error) {
      if (!signal.aborted) logger.warn({ network, error: messageOf(error) }, "Cannot check the operator's accounts");
    }
  }

  triggers(): Subscription[] {
    return [...this.runner.subscriptions(), ...this.backstop.subscriptions()];
  }

  eventWindows(matches: readonly Match[]): OwedWindow[] {
    return [...this.runner.eventWindows(matches), ...this.backstop.eventWindows(matches)];
  }

  openWindows(transaction: Database, windows: readonly OwedWindow[]): Promise<void> {
    return new SqlWorkerStore(transaction).openWindows(windows);
  }

  wake(): void {
    this.runner.wake();
    this.backstop.wake();
  }
}
