import { messageOf } from "../../base/errors.js";
import type { Logger } from "../../base/logger.js";
import { mayBeInFlight } from "../../chain/rpc/rpc-error.js";
import type { TipWatcher } from "../../chain/rpc/tip/tip.js";
import { type FateSources, resolveFate } from "../fate/fate.js";
import { summarize } from "../fate/results.js";
import { Bidder, type Draft } from "../fees/bidder.js";
import { CheckedSigner } from "../signers/checked-signer.js";
import type { NetworkSigner } from "../signers/signer.js";
import { SignerError } from "../signers/signer-request.js";
import type { Fate, Landed, SignedAttempt, SubmitOptions } from "../submitter.js";

export const DEFAULT_VALID_FOR_LEDGERS = 5;
export const DEFAULT_CONFIRM_TIMEOUT_MS = 60_000;

export interface FlightContext extends FateSources {
  signer: NetworkSigner;
  tip: TipWatcher;
  logger: Logger;
  confirmTimeoutMs: number;
}

/** A fate, with the reason why the transaction is not known to have landed. `signerFailed` if it was never signed. */
export type FlightEnd = Landed | (Exclude<Fate, Landed> & { reason: string; hash?: string; signerFailed?: true });

/** Validation errors that waiting does not cure. */
const HOPELESS =
  /^(tx(BadAuth|BadAuthExtra|Malformed|SorobanInvalid|NotSupported|MissingOperation)|opBadAuth|\w+Malformed)$/;
/** Missing one ledger is normal: a transaction may arrive just after the validators have chosen the next set. */
const LEDGERS_BEFORE_REPLACING = 2;
/** How long past its bound a transaction is watched when nodes announce ledgers but will not tell its fate. */
const LEDGERS_OF_PATIENCE = 12;
const RAISES_A_LEDGER = 3;
const STOPPED = { kind: "cannot-land", reason: "Stopped before anything was sent" } as const;

/** Takes one sequence number of one account from the first signature to a proved end. */
export class Flight {
  private readonly bidder: Bidder;
  private readonly attempts: SignedAttempt[] = [];
  private readonly watch = new AbortController();
  /** Set once the first envelope is signed, before anything reads it. */
  private current!: SignedAttempt;
  /** A node has taken an envelope, or may have. */
  private queued = false;
  /** An envelope has left this process, or may have. */
  private exposed = false;
  private mayRaise = true;
  private rejection: string | undefined;
  private trouble: string | undefined;

  constructor(
    private readonly context: FlightContext,
    private readonly draft: Draft,
    private readonly bid: number,
    private readonly options: Pick<SubmitOptions, "journal" | "signal">,
  ) {
    this.bidder = new Bidder(context.signer, draft);
  }

  async run(): Promise<FlightEnd> {
    const { signal } = this.options;
    const unsigned = signal?.aborted ? STOPPED : await this.open();
    if (unsigned) return unsigned;
    if (signal?.aborted) return STOPPED;
    const stop = () => this.watch.abort();
    signal?.addEventListener("abort", stop);
    const silence = setTimeout(stop, this.context.confirmTimeoutMs);
    try {
      if (await this.record(this.current)) return await this.follow(silence);
      return { kind: "cannot-land", reason: "The journal declined the transaction, so it was not sent" };
    } catch (error) {
      if (signal?.aborted) return this.undecided("Stopped while the transaction was in flight");
      if (!this.watch.signal.aborted) return this.undecided(`The transaction was left in flight: ${messageOf(error)}`);
      return this.undecided(`No new ledger was seen for ${this.context.confirmTimeoutMs} ms`);
    } finally {
      clearTimeout(silence);
      signal?.removeEventListener("abort", stop);
    }
  }

  /** Signs the first envelope, or gives the end of a flight that has nothing to send. */
  private async open(): Promise<FlightEnd | undefined> {
    const { signer, tip } = this.context;
    const { signal } = this.options;
    const before = tip.latest?.sequence ?? this.draft.signedAtLedger;
    try {
      this.current = await this.bidder.open(this.bid, signal);
    } catch (error) {
      if (signal?.aborted) return STOPPED;
      if (error instanceof SignerError) return { kind: "cannot-land", reason: error.message, signerFailed: true };
      throw error;
    }
    if (!(signer instanceof CheckedSigner)) return undefined;
    const after = tip.latest?.sequence ?? before;
    signer.ledgersTaken = Math.max(0, after - before);
    // The journal reads up to this ledger for someone else's call, and one may have landed while the signer worked.
    this.current.signedAtLedger = Math.max(this.draft.signedAtLedger, after);
    if (after < this.draft.maxLedger - 1) return undefined;
    return { kind: "cannot-land", reason: "The transaction expired while it was being signed, so it was not sent" };
  }

  private async record(attempt: SignedAttempt): Promise<boolean> {
    // A journal that throws may have stored the envelope all the same, and another process may send it from there.
    this.attempts.push(attempt);
    this.exposed ||= this.options.journal !== undefined;
    const stored = (await this.options.journal?.(attempt)) ?? true;
    if (!stored) this.attempts.pop();
    return stored;
  }

  private async follow(silence: NodeJS.Timeout): Promise<FlightEnd> {
    const { signal } = this.watch;
    const { signedAtLedger, maxLedger } = this.current;
    let overdue = false;
    for (let ledger = signedAtLedger; ledger < maxLedger + LEDGERS_OF_PATIENCE; ) {
      if (ledger < maxLedger - 1) await this.send(overdue);
      if (this.rejection && !this.queued && HOPELESS.test(this.rejection)) {
        return this.undecided(`The network refused the transaction with ${this.rejection}`);
      }
      ledger = (await this.context.tip.after(ledger, signal)).sequence;
      silence.refresh();
      const fate = await resolveFate(this.context, this.attempts, { minLedger: ledger, signal }).catch((error) =>
        this.note(error),
      );
      if (fate?.kind === "landed") return fate;
      if (fate?.kind === "cannot-land") return this.cannotLand(fate.sequenceTaken);
      if (fate?.kind === "unknown") return this.undecided("Its sequence was used, and no node remembers by what");
      // A node also says TRY_AGAIN_LATER to what has just landed, so only a proved wait is a reason to bid more.
      overdue = fate !== undefined && ledger - signedAtLedger >= LEDGERS_BEFORE_REPLACING;
    }
    return this.undecided("No node would tell what became of the transaction");
  }

  /** Sends the current envelope, and higher ones if the answer calls for them. No answer proves anything. */
  private async send(overdue: boolean): Promise<void> {
    for (let raises = 0; ; raises++) {
      // After a lost answer the pool turns to another node, in time for the same ledger.
      const answer = (await this.deliver()) ?? (await this.deliver());
      const error = answer?.status === "ERROR" ? summarize(answer.errorResultXdr) : undefined;
      this.rejection = answer?.status === "ERROR" ? (error?.code ?? "an unknown result") : undefined;
      const { hash, fee } = this.current;
      this.context.logger.debug({ hash, fee, status: answer?.status, code: this.rejection }, "Sent a transaction");

      const tooLow = error?.code === "txInsufficientFee";
      // PENDING on a resend means that the node had lost it, which no fee cures.
      const waiting = answer?.status === "DUPLICATE" || answer?.status === "TRY_AGAIN_LATER";
      const outbid = overdue && waiting && raises === 0;
      if (!(tooLow || outbid) || raises === RAISES_A_LEDGER) return;
      if (!(await this.raise(tooLow ? error.feeCharged : undefined))) return;
    }
  }

  private async deliver() {
    const { signal } = this.watch;
    signal.throwIfAborted();
    try {
      const answer = await this.context.client.sendTransaction(this.current.envelopeXdr, { signal });
      this.exposed = true;
      this.queued ||= answer.status !== "ERROR";
      return answer;
    } catch (error) {
      const taken = signal.aborted || mayBeInFlight(error);
      this.exposed ||= taken;
      this.queued ||= taken;
      return this.note(error);
    }
  }

  private async raise(required: number | undefined): Promise<boolean> {
    if (!this.mayRaise) return false;
    try {
      const offer = await this.bidder.raise({ queued: this.queued, required }, this.watch.signal);
      if (!offer) {
        this.trouble = `a higher bid would be over the fee cap of ${this.draft.cap} stroops`;
        return false;
      }
      const higher = { ...offer, signedAtLedger: this.current.signedAtLedger };
      this.mayRaise = await this.record(higher);
      if (this.mayRaise) this.current = higher;
    } catch (error) {
      // The envelope that is out can still land, so it is followed to its end.
      this.mayRaise = false;
      this.note(error);
    }
    return this.mayRaise;
  }

  private note(error: unknown): undefined {
    this.watch.signal.throwIfAborted();
    this.trouble = messageOf(error);
    return undefined;
  }

  private explained(reason: string): string {
    return this.trouble ? `${reason} (${this.trouble})` : reason;
  }

  private cannotLand(taken = false): FlightEnd {
    const last = this.draft.maxLedger - 1;
    const sequenceTaken = taken || this.rejection === "txBadSeq";
    const refused = this.rejection ? `, after the network refused it with ${this.rejection}` : "";
    const reason = sequenceTaken
      ? `Sequence ${this.draft.sequence} of ${this.draft.source} was not this transaction's to use`
      : `The transaction expired at ledger ${last}${refused}`;
    return { kind: "cannot-land", reason: this.explained(reason), hash: this.current.hash, sequenceTaken };
  }

  private undecided(reason: string): FlightEnd {
    if (!this.exposed) return { kind: "cannot-land", reason: this.explained("The transaction reached no node") };
    // The inner hash finds whichever of its fee bumps lands.
    return { kind: "pending", reason: this.explained(reason), hash: this.current.innerHash };
  }
}
