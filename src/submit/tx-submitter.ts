import { setMaxListeners } from "node:events";
import pLimit, { type LimitFunction } from "p-limit";
import { type Clock, systemClock } from "../base/clock.js";
import { InputError, messageOf } from "../base/errors.js";
import { getOrAdd } from "../base/get-or-add.js";
import { type Logger, silentLogger } from "../base/logger.js";
import { untilAborted } from "../base/until-aborted.js";
import { targetKey } from "../chain/ledger/calls/call-finder.js";
import type { LedgerHistory } from "../chain/ledger/history.js";
import { knownNetwork } from "../chain/networks.js";
import type { SorobanRpcClient } from "../chain/rpc/client.js";
import { TipWatcher } from "../chain/rpc/tip/tip.js";
import { callable } from "../decode/specs/asset-spec.js";
import { SpecTracker } from "../decode/specs/spec-tracker.js";
import type { Notify } from "../notify/notice.js";
import type { HasCall } from "./call-definition.js";
import { failureFrom, type SubmitOutcome } from "./call-result.js";
import { AccountReader } from "./channels/accounts.js";
import { Balances, DEFAULT_LOW_BALANCE_STROOPS } from "./channels/balances.js";
import { resolveFate } from "./fate/fate.js";
import { type FeeConfig, feePolicy } from "./fees/fees.js";
import { InclusionBid } from "./fees/inclusion-bid.js";
import { DEFAULT_CONFIRM_TIMEOUT_MS, DEFAULT_VALID_FOR_LEDGERS } from "./sending/flight.js";
import { type LoadAccount, Submission, type SubmissionContext } from "./sending/submission.js";
import type { Signer } from "./signers/checked-signer.js";
import type { OperatorSigner } from "./signers/operator-signer.js";
import { refuseSecrets } from "./signers/secret-scan.js";
import { networkSigner } from "./signers/signer.js";
import { encodeArgs } from "./simulation/encode-args.js";
import { refusal } from "./simulation/simulate.js";
import type { Fate, SignedAttempt, SubmitOptions, Submitter } from "./submitter.js";

export interface TxSubmitterOptions extends FeeConfig {
  client: SorobanRpcClient;
  signer: Signer | OperatorSigner;
  networkPassphrase: string;
  /** Offers less than `feeMultiplier` asks for where the cap has no room for it, as the daemon does. Default false. */
  trimPadding?: boolean;
  /** Gives a source account's sequence. By default it is read from the node. */
  loadAccount?: LoadAccount;
  /** How many ledgers a transaction has in which to land: 1 to 1,000, default 5. */
  validForLedgers?: number;
  /** How long to wait for the next ledger before leaving a transaction in flight. Default 60,000. */
  confirmTimeoutMs?: number;
  /** Alerts when an account that pays fees can spend less. Default 100,000,000, which is 10 XLM. */
  lowBalanceStroops?: number;
  notify?: Notify;
  /** Tells the fate of transactions that the nodes have forgotten. */
  archive?: LedgerHistory;
  /** @internal */
  tip?: TipWatcher;
  /** @internal */
  specs?: Pick<SpecTracker, "get">;
  /** @internal */
  clock?: Clock;
  logger?: Logger;
}

function wholeNumber(name: string, value: number, least: number, most: number): number {
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw new InputError("invalid_option", `${name} must be a whole number from ${least} to ${most}, not ${value}`);
}

/**
 * Builds, simulates, prices, signs, sends and confirms a worker's call.
 *
 * @example
 * const submitter = new TxSubmitter({ client, signer, networkPassphrase, maxFeeStroops: 2_000_000 });
 * const outcome = await submitter.submit(worker);
 * if (outcome.status === "submitted") console.log(outcome.hash, outcome.ledger);
 */
export class TxSubmitter implements Submitter {
  readonly operator: string;
  private readonly context: SubmissionContext;
  private readonly specs: Pick<SpecTracker, "get">;
  /** One submission at a time for each source account. Hidden from `inspect`, since its keys are unchecked. */
  readonly #accounts = new Map<string, LimitFunction>();

  constructor(options: TxSubmitterOptions) {
    const { client, networkPassphrase, notify, clock = systemClock, logger = silentLogger } = options;
    const {
      validForLedgers = DEFAULT_VALID_FOR_LEDGERS,
      confirmTimeoutMs = DEFAULT_CONFIRM_TIMEOUT_MS,
      lowBalanceStroops = DEFAULT_LOW_BALANCE_STROOPS,
    } = options;
    const signer = networkSigner(options.signer, networkPassphrase);
    const network = knownNetwork(networkPassphrase) ?? networkPassphrase;
    const threshold = wholeNumber("lowBalanceStroops", lowBalanceStroops, 0, Number.MAX_SAFE_INTEGER);
    this.operator = signer.publicKey;
    this.specs = options.specs ?? new SpecTracker({ client, network });
    this.context = {
      client,
      signer,
      networkPassphrase,
      logger,
      archive: options.archive,
      loadAccount: options.loadAccount,
      fees: feePolicy(options),
      trimPadding: options.trimPadding ?? false,
      validForLedgers: wholeNumber("validForLedgers", validForLedgers, 1, 1000),
      confirmTimeoutMs: wholeNumber("confirmTimeoutMs", confirmTimeoutMs, 1, 86_400_000),
      tip: options.tip ?? new TipWatcher(client, { clock, logger }),
      shortfalls: new Map(),
      lastCalls: new Map(),
      accounts: new AccountReader(client),
      bids: new InclusionBid(client, "sorobanInclusionFee"),
      balances: new Balances({ threshold, network, clock, logger, notify }),
    };
  }

  /** What the operator and each fee account could spend when last read, in stroops. */
  get balances(): ReadonlyMap<string, bigint> {
    return this.context.balances.spendable;
  }

  /**
   * The SorobanTransactionData, in base64, of the last call of a function that this submitter landed.
   * @internal
   */
  lastCall(contractId: string, functionName: string): string | undefined {
    return this.context.lastCalls.get(targetKey({ contractId, functionName }));
  }

  /** Reads the balances of the operator and of these fee accounts, and alerts if one is low. Submissions do so too. */
  async checkBalances(feeAccounts: readonly string[] = [], signal?: AbortSignal): Promise<ReadonlyMap<string, bigint>> {
    const { accounts, balances } = this.context;
    const ids = [this.operator, ...feeAccounts];
    await Promise.all(ids.map(async (id) => balances.observe(await accounts.read(id, { signal }))));
    return this.balances;
  }

  /** Never throws. Without `args` it calls the worker's `buildArgs` at the latest ledger. */
  async submit<TArgs>(worker: HasCall<TArgs>, args?: TArgs, options: SubmitOptions = {}): Promise<SubmitOutcome> {
    const { signal, sourceAccount = this.operator } = options;
    // Hundreds of submissions may share one stop signal, which Node would report as a leak.
    if (signal) setMaxListeners(0, signal);
    const inTurn = getOrAdd(this.#accounts, sourceAccount, () => pLimit(1));
    return new Promise((resolve) => {
      // One that is aborted while it waits ends at once. One that has begun must say what became of its transaction.
      const giveUp = (error: unknown) => resolve(failureFrom(error, signal));
      if (signal?.aborted) giveUp(signal.reason);
      else signal?.addEventListener("abort", giveUp);
      void inTurn(async () => {
        signal?.removeEventListener("abort", giveUp);
        if (!signal?.aborted) await this.fire(worker, args, { ...options, sourceAccount }).then(resolve, giveUp);
        if (inTurn.pendingCount === 0) this.#accounts.delete(sourceAccount);
      });
    });
  }

  resolve(attempts: readonly SignedAttempt[], signal?: AbortSignal): Promise<Fate> {
    return resolveFate(this.context, attempts, { minLedger: this.context.tip.latest?.sequence, signal });
  }

  async resend({ hash, envelopeXdr }: SignedAttempt, signal?: AbortSignal): Promise<void> {
    try {
      await this.context.client.sendTransaction(envelopeXdr, { signal });
    } catch (error) {
      this.context.logger.debug({ hash, error: messageOf(error) }, "Cannot send a transaction again");
    }
  }

  private async fire<TArgs>(
    worker: HasCall<TArgs>,
    args: TArgs | undefined,
    options: SubmitOptions & { sourceAccount: string },
  ): Promise<SubmitOutcome> {
    refuseSecrets(worker, "The worker");
    const { targetContractId: contractId, functionName } = worker;
    const encodedArgs = options.encodedArgs ?? (await this.encode(worker, args, options.signal));
    const argumentBytes = encodedArgs.map((arg) => Buffer.from(arg, "base64"));
    refuseSecrets(argumentBytes, "The list of arguments");
    // A backstop fires other operators' workers, whose fee accounts are not its own.
    const feeBump = worker.operator === this.operator ? worker.feeBump : undefined;
    const call = { contractId, functionName, encodedArgs };
    const outcome = await new Submission(this.context, call, feeBump, options).run();
    if (outcome.status !== "contract_rejected") return outcome;
    const spec = await this.specOf(outcome.raisedBy ?? contractId, options.signal).catch(() => undefined);
    return { ...refusal(outcome.code, outcome.raisedBy, spec), ...(outcome.untraced && { untraced: true }) };
  }

  private async encode<TArgs>(worker: HasCall<TArgs>, given: TArgs | undefined, signal?: AbortSignal) {
    let args = given;
    if (args === undefined) {
      if (!worker.buildArgs && "args" in worker && worker.args !== undefined) {
        throw new InputError("invalid_arguments", "A worker's args are not read here: pass them, or give it buildArgs");
      }
      const { sequence, closeTime } = await this.context.tip.current(signal);
      args = worker.buildArgs?.({ ledgerSequence: sequence, closeTimeUnix: closeTime });
    }
    // The encoder's errors quote the value that does not fit.
    refuseSecrets(args, "The list of arguments");
    return encodeArgs(worker.functionName, args, () => this.specOf(worker.targetContractId, signal));
  }

  private async specOf(contractId: string, signal: AbortSignal | undefined) {
    return callable(await untilAborted(this.specs.get(contractId), signal));
  }
}
