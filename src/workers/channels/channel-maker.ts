import { Keypair } from "@stellar/stellar-sdk";
import { backoff } from "../../base/backoff.js";
import { messageOf } from "../../base/errors.js";
import type { Logger } from "../../base/logger.js";
import type { SorobanRpcClient } from "../../chain/rpc/client.js";
import type { TipWatcher } from "../../chain/rpc/tip/tip.js";
import type { Notice, Notify } from "../../notify/notice.js";
import { AccountReader } from "../../submit/channels/accounts.js";
import { CREATED_AT_ONCE, openChannels } from "../../submit/channels/channels.js";
import { ledgersToSign, type NetworkSigner } from "../../submit/signers/signer.js";
import { SignerError } from "../../submit/signers/signer-request.js";
import { channelKeys } from "./channel-keys.js";
import { madeNotice, unusableNotice } from "./channel-notices.js";
import { affordable } from "./channel-plan.js";
import type { Batch, ChannelStore, Owner, StoredChannel } from "./channel-store.js";
import { type Survey, surveyChannels } from "./survey.js";

/** The longest that calls wait for the operator's account. It leaves room for one higher bid. */
const LEASE_LEDGERS = 3;
const SURVEY_EVERY_LEDGERS = { awake: 12, dozing: 180 };
/** After a batch that did not land, the account is left to the calls. The pause doubles with each failure. */
const PAUSE_LEDGERS = { first: 6, most: 720 };

export interface ChannelMakerOptions {
  network: string;
  client: SorobanRpcClient;
  tip: TipWatcher;
  signer: NetworkSigner;
  store: ChannelStore;
  lowBalanceStroops?: number | undefined;
  maxFeeStroops?: number | undefined;
  notify: Notify;
  logger: Logger;
  /** Called when there are accounts to send from that there were not before. */
  onAccounts: () => void;
}

/**
 * Makes channels, and keeps the store's list of them true to the chain.
 *
 * A batch is stored, with the last ledger that can create it, before anything is signed. From then on its maker is not
 * needed: any process that finds the accounts, or does not find them after that ledger, concludes the batch.
 */
export class ChannelMaker {
  /** Of the channels that the last survey found the operator cannot use. */
  unusable: readonly Notice[] = [];
  /** The channels that the chain has shown the key can sign for. */
  usable: readonly string[] = [];
  /** How many batches in a row did not land, and what is known of why. */
  failures: { count: number; reason?: string } = { count: 0 };
  /** Whether a batch is in flight, as far as this process knows. */
  isUndecided = false;
  readonly owner: Owner;
  private keys: Keypair[] | undefined;
  private last: { survey: Survey; stored: string; count: number } | undefined;
  /** A runner leaves out a channel that it found gone, so a new one gets another address. */
  private readonly merged = new Set<string>();
  private pausedUntil = 0;
  private sending: { stop: AbortController; done: Promise<void> } | undefined;

  constructor(private readonly options: ChannelMakerOptions) {
    this.owner = { network: options.network, operator: options.signer.publicKey };
  }

  /**
   * Brings the store up to date with the chain. Gives no survey while a batch is in flight, nor if there are no channels
   * and none are `wanted`.
   */
  async look(tip: number, wanted: boolean, signal: AbortSignal): Promise<Survey | undefined> {
    const { client, signer, store } = this.options;
    const { network, operator } = this.owner;
    const stored = (await store.list(network)).filter((channel) => channel.operator === operator);
    const { last } = this;
    const every = SURVEY_EVERY_LEDGERS[this.options.tip.isDozing ? "dozing" : "awake"];
    if (last?.stored === JSON.stringify(stored) && tip < last.survey.ledger + every) return last.survey;
    this.last = undefined;
    this.isUndecided = false;
    if (stored.length + this.usable.length === 0 && !wanted) return undefined;

    this.keys ??= await channelKeys(signer, signal).catch((error: unknown) => {
      if (error instanceof SignerError) return undefined;
      throw error;
    });
    const { keys = [] } = this;
    const survey = await surveyChannels(client, { operator, stored, keys }, { minLedger: tip, signal });
    this.use(survey.usable);
    const outcome = await this.record(stored, survey);
    this.isUndecided = outcome === "undecided";
    if (this.isUndecided) return undefined;
    if (outcome === "written") return this.look(Math.max(tip, survey.ledger), wanted, signal);
    // While the signer is away the stored channels stay in use. Others may exist unseen, so none is made.
    if (!this.keys) return undefined;
    await this.stop();
    this.unusable = survey.unusable.map(unusableNotice);
    for (const notice of this.unusable) await this.options.notify(notice);
    this.last = { survey, stored: JSON.stringify(stored), count: stored.length };
    return survey;
  }

  /** Starts on a batch, on the strength of the last look. Gives false if it has to wait for the operator's account. */
  async start(count: number, tip: number): Promise<boolean> {
    if (!this.last || tip < this.pausedUntil) return true;
    const { survey, count: known } = this.last;
    const vacant = survey.vacant.filter((key) => !this.merged.has(key.publicKey()));
    const keys = Array.from({ length: Math.min(count, CREATED_AT_ONCE) }, (_, at) => vacant[at] ?? Keypair.random());
    const lastLedger = Math.max(tip, survey.ledger) + ledgersToSign(this.options.signer) + LEASE_LEDGERS;
    const batch = { accounts: keys.map((key) => key.publicKey()), lastLedger };
    const reservation = await this.options.store.reserve(this.owner, batch, known);
    if (reservation.kind === "lost") return false;

    this.last = undefined;
    this.isUndecided = true;
    const stop = new AbortController();
    const minLedger = Math.max(tip, reservation.minLedger);
    const done = this.send(keys, batch, minLedger, stop.signal).catch((error: unknown) => {
      if (!stop.signal.aborted) this.failures.reason = messageOf(error);
    });
    this.sending = { stop, done };
    return true;
  }

  /** Stops following this process's transaction. Its batch stays in the store until someone concludes it. */
  async stop(): Promise<void> {
    this.sending?.stop.abort();
    await this.sending?.done;
    this.sending = undefined;
  }

  private use(accounts: readonly string[]): void {
    const before = this.usable;
    this.usable = accounts;
    for (const account of before) if (!accounts.includes(account)) this.merged.add(account);
    if (accounts.some((account) => !before.includes(account))) this.options.onAccounts();
  }

  private async send(keys: Keypair[], batch: Batch, minLedger: number, signal: AbortSignal): Promise<void> {
    const { client, signer, tip, store, lowBalanceStroops, maxFeeStroops, onAccounts } = this.options;
    // The survey is up to a minute old, and calls have been paid for since.
    const operator = await new AccountReader(client).read(signer.publicKey, { minLedger, signal });
    if (affordable(operator.state?.spendable ?? 0n, lowBalanceStroops) >= keys.length) {
      return openChannels({ client, signer, tip, maxFeeStroops, signal }, operator, keys, batch.lastLedger);
    }
    await store.conclude(this.owner, batch, [], operator.ledger);
    onAccounts();
  }

  /** Writes one difference between the store and the survey. `undecided` means that only a later ledger can tell. */
  private async record(stored: readonly StoredChannel[], survey: Survey): Promise<"same" | "written" | "undecided"> {
    const { store, logger } = this.options;
    const { network } = this.owner;
    const pending = stored.filter(({ state }) => state === "pending");
    if (pending[0]) {
      const batch = { accounts: pending.map(({ account }) => account), lastLedger: pending[0].ledger };
      return (await this.conclude(batch, survey)) ? "written" : "undecided";
    }
    // A node that lags has not seen the newest channels, which is no reason to make them again.
    const unseen = stored.some(({ account, ledger }) => ledger > survey.ledger && survey.absent.includes(account));
    if (unseen) return "undecided";
    if (survey.absent.length > 0) {
      await store.forget(network, survey.absent, survey.ledger);
      logger.info({ network, accounts: survey.absent }, "Channels are gone from the network, and are forgotten");
      return "written";
    }
    const found = survey.usable.filter((account) => !stored.some((channel) => channel.account === account));
    if (found.length === 0) return "same";
    await store.adopt(this.owner, found, survey.ledger);
    logger.info({ network, accounts: found }, "Found channels that this key made before");
    return "written";
  }

  private async conclude(batch: Batch, { usable, ledger }: Survey): Promise<boolean> {
    const { store, notify, logger, onAccounts } = this.options;
    const made = batch.accounts.filter((account) => usable.includes(account));
    if (made.length === 0 && ledger < batch.lastLedger) return false;
    await this.stop();
    // Before the write, so that a crash between the two repeats the notice and does not lose it.
    if (made.length > 0) await notify(madeNotice(this.owner, batch, made));
    await store.conclude(this.owner, batch, made, ledger);
    onAccounts();
    if (made.length > 0) {
      this.failures = { count: 0 };
      return true;
    }
    this.pausedUntil = ledger + backoff(PAUSE_LEDGERS, ++this.failures.count);
    const fields = { network: this.owner.network, error: this.failures.reason, retryAt: this.pausedUntil };
    logger.warn(fields, "The transaction that makes channels did not land");
    return true;
  }
}
