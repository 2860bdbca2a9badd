import { backoff } from "../../base/backoff.js";
import { messageOf, SiderealError } from "../../base/errors.js";
import type { LedgerStamp } from "../../chain/ledger/views.js";
import { NEVER, NOW } from "../../chain/rpc/tip/doze.js";
import type { Notice, Notify } from "../../notify/notice.js";
import { failureOf } from "../../submit/sending/submission.js";
import { CheckedSigner } from "../../submit/signers/checked-signer.js";
import {
  type ContractLife,
  inDays,
  isArchived,
  type KeepTerms,
  type Levels,
  ledgersLeft,
  levelsOf,
  ownLife,
  paysAhead,
} from "../forecast/keeping.js";
import { DAY_MS } from "../forecast/rent-settings.js";
import { Surveyor } from "../forecast/survey.js";
import { hasTakenEffect, nextSlice, type Slice } from "./slice.js";
import { SliceSender, type SliceSenderOptions } from "./slice-sender.js";
import { noRoomTrouble, standingTroubles, type Trouble, troubleNotice } from "./troubles.js";

const HOUR_MS = 3_600_000;
/** When a contract is looked at again, in ledger time. The pause after a slice leaves the account to anchors and channels. */
const AGAIN_AFTER_MS = { well: HOUR_MS, blocked: HOUR_MS / 6, slice: 10_000 };
const AFTER_FAILURE_MS = { first: 10_000, most: HOUR_MS };
const FAILURES_BEFORE_NOTICE = 3;
/** The first tries can land only in the next ledger, so the account is free again before any call can want it. */
const SHORT_TRIES = 2;
const LOOKS_PER_LEDGER = 5;

export interface ContractKeeperOptions extends Omit<SliceSenderOptions, "signer"> {
  /** Without one it still looks, and tells of what it cannot extend. */
  signer: SliceSenderOptions["signer"] | undefined;
  contracts: readonly KeepTerms[];
  /** The longest time between two scheduled calls of a contract. */
  periodMs: (contractId: string, tip: LedgerStamp) => number;
  /** For how many ledgers a slice may hold an account, once short tries have failed. */
  ledgersToHold: (tip: LedgerStamp) => number;
  notify: Notify;
}

interface Kept {
  readonly terms: KeepTerms;
  lookAtMs: number;
  /** In a row. */
  failures: number;
  /** Since when it has been due and has had no account. */
  waitingSinceMs?: number | undefined;
  /** It is due, and is looked at as soon as the signer works. */
  awaitsSigner?: boolean;
  /** The slices in a row that the signer failed at, though it had signed something else before each. */
  unsigned: number;
  /** As last read. */
  life?: ContractLife | undefined;
  /** What is wrong with its terms, as last read. */
  standing?: Notice | undefined;
  /** What kept it from being extended, until it is. */
  trouble?: Notice | undefined;
}

const dayOf = ({ closeTime }: LedgerStamp) => Math.floor((closeTime * 1000) / DAY_MS);

/** Keeps the contracts of a network's `keepAlive` from being archived. Replicas may all run it. */
export class ContractKeeper {
  private readonly sender: SliceSender | undefined;
  private readonly kept: Kept[];
  /** The last ledger that it has finished with. */
  doneThrough = 0;
  /** Whether the last round found a slice in flight, or a contract to look at. */
  private isBusy = false;

  constructor(private readonly options: ContractKeeperOptions) {
    const { signer, contracts } = options;
    this.sender = signer && new SliceSender({ ...options, signer });
    this.kept = contracts.map((terms) => ({ terms, lookAtMs: 0, failures: 0, unsigned: 0 }));
  }

  /** It runs with no contracts too, since a slice from before they were taken off the list may still hold an account. */
  async run(signal: AbortSignal): Promise<void> {
    const { tip, network, logger } = this.options;
    for (let problem: string | undefined; !signal.aborted; ) {
      const latest = await tip.after(this.doneThrough, signal, () => (this.isBusy ? NOW : NEVER));
      try {
        await this.round(latest, signal);
        problem = undefined;
      } catch (cause) {
        const error = messageOf(cause);
        if (error !== problem && !signal.aborted)
          logger.warn({ network, error }, "Cannot keep contracts alive for now");
        problem = error;
      }
      this.doneThrough = latest.sequence;
    }
  }

  troubles(): Notice[] {
    return this.kept.flatMap(({ trouble, standing }) => trouble ?? standing ?? []);
  }

  /** The signer's own watch asks it until it signs again, and tells of the outage. */
  private get isSignerDown(): boolean {
    const { signer } = this.options;
    return signer instanceof CheckedSigner && signer.problem !== undefined;
  }

  private async round(tip: LedgerStamp, signal: AbortSignal): Promise<void> {
    this.isBusy = (await this.sender?.isInFlight(tip.sequence, signal)) ?? false;
    if (this.isBusy) return;
    const nowMs = tip.closeTime * 1000;
    const isDue = ({ lookAtMs, awaitsSigner }: Kept) => lookAtMs <= nowMs || (awaitsSigner && !this.isSignerDown);
    // The longest unseen goes first, so that a contract which needs many slices takes turns with the others.
    const due = this.kept.filter(isDue).sort((a, b) => a.lookAtMs - b.lookAtMs);
    this.isBusy = due.length > 0;
    for (const kept of due.slice(0, LOOKS_PER_LEDGER)) {
      const waitMs = await this.tend(kept, tip, signal).catch((error: unknown) => {
        signal.throwIfAborted();
        return this.failed(kept, { cause: "failure", reason: messageOf(error) }, tip);
      });
      kept.lookAtMs = nowMs + waitMs;
      if ((this.options.tip.latest?.sequence ?? 0) > tip.sequence) return;
    }
  }

  /** Does the next thing that a contract needs, and gives the time until it is to be looked at again. */
  private async tend(kept: Kept, tip: LedgerStamp, signal: AbortSignal): Promise<number> {
    const { sender } = this;
    const { terms } = kept;
    kept.awaitsSigner = false;
    // Calls that wait for the signer keep their turn at the accounts, which more channels would not mend.
    if (this.isSignerDown) kept.waitingSinceMs = undefined;
    // While a backlog has every account, there is no use in reading the contract's code again in each ledger.
    if (kept.waitingSinceMs !== undefined && !(await sender?.freeAccount(tip.sequence, signal))) {
      return this.waiting(kept, tip);
    }
    const contract = await this.read(kept, tip.sequence, signal);
    if (typeof contract === "string") return this.blocked(kept, { cause: "missing", reason: contract }, tip);
    const standing = standingTroubles(contract, terms).map((one) =>
      troubleNotice(terms.contractId, one, dayOf(tip), contract),
    );
    kept.standing = standing[0];
    for (const notice of standing) await this.options.notify(notice);
    const { floor, target } = await this.levels(contract, terms, tip);
    if (ledgersLeft(contract) >= floor && !contract.entries.some(isArchived)) {
      Object.assign(kept, { failures: 0, unsigned: 0, waitingSinceMs: undefined, trouble: undefined });
      return AGAIN_AFTER_MS.well;
    }
    if (!sender) return this.blocked(kept, { cause: "no_key", reason: "The daemon has no key to pay with" }, tip);
    if (this.isSignerDown) return this.awaitSigner(kept, tip);

    const validFor = kept.failures >= SHORT_TRIES ? this.options.ledgersToHold(tip) : 1;
    const attempt = { terms, readAt: contract.ledger, day: dayOf(tip), validFor, signal };
    const request = { contract, target, operator: sender.owner.operator, minLedger: contract.ledger, signal };
    const slice = await nextSlice(this.options.client, { ...request, ...(await sender.room(attempt)) });
    if (slice.kind === "no-room") {
      // What another replica has in flight counts at its full offer, most of which may come back.
      if (await sender.isInFlight(tip.sequence, signal)) return AGAIN_AFTER_MS.slice;
      return this.blocked(kept, noRoomTrouble(slice, terms), tip);
    }

    const account = await sender.freeAccount(tip.sequence, signal);
    const end = account === undefined ? undefined : await sender.send(slice, account, attempt);
    if (!end) return this.waiting(kept, tip);
    kept.waitingSinceMs = undefined;
    const isUnsigned = end.kind !== "landed" && end.signerFailed;
    kept.unsigned = isUnsigned ? kept.unsigned + 1 : 0;
    // A signer that passes its probes is never reported as down.
    if (isUnsigned && kept.unsigned >= FAILURES_BEFORE_NOTICE)
      await this.tell(kept, { cause: "failure", reason: end.reason }, tip);
    if (isUnsigned || (end.kind !== "landed" && this.isSignerDown)) return this.awaitSigner(kept, tip);
    if (end.kind === "landed" && end.successful) return this.readBack(kept, slice, end, tip, signal);
    const { reason } = failureOf(end, slice.kind === "extend" ? "extension" : "restore");
    return this.failed(kept, { cause: "failure", reason }, tip);
  }

  /** Gives text if the chain lacks the contract or a part of it. */
  private async read(kept: Kept, minLedger: number, signal: AbortSignal): Promise<ContractLife | string> {
    try {
      kept.life = await new Surveyor(this.options.client, { minLedger, signal }).contract(kept.terms.contractId);
      return kept.life;
    } catch (error) {
      if (!(error instanceof SiderealError && error.code === "not_found")) throw error;
      kept.life = undefined;
      return error.message;
    }
  }

  private async levels(contract: ContractLife, terms: KeepTerms, tip: LedgerStamp): Promise<Levels> {
    const { network, store } = this.options;
    const periodMs = this.options.periodMs(terms.contractId, tip);
    if (!paysAhead(contract, terms, periodMs)) return levelsOf(contract, terms);
    const known = await store.ownLife(network, terms.contractId);
    const own = ownLife(contract, periodMs, known);
    if (own !== known) await store.saveOwnLife(network, terms.contractId, own);
    return levelsOf(contract, terms, own);
  }

  /** The network passes over an entry that is archived or missing, and still calls the transaction a success. */
  private async readBack(
    kept: Kept,
    slice: Slice,
    { ledger, hash, feeCharged }: { ledger: number; hash: string; feeCharged: number },
    tip: LedgerStamp,
    signal: AbortSignal,
  ): Promise<number> {
    const { network, logger } = this.options;
    const after = await this.read(kept, ledger, signal);
    if (typeof after === "string") return this.blocked(kept, { cause: "missing", reason: after }, tip);
    if (!hasTakenEffect(slice, ledger, after)) {
      const reason = `Transaction ${hash} succeeded and passed over an entry. It will be tried again`;
      await this.tell(kept, { cause: "skipped", reason }, tip);
      return backoff(AFTER_FAILURE_MS, ++kept.failures);
    }
    kept.failures = 0;
    kept.trouble = undefined;
    const daysLeft = inDays(ledgersLeft(after), after.settings);
    const done = slice.kind === "extend" ? "Extended a contract" : "Restored an entry of a contract";
    logger.info({ network, contractId: kept.terms.contractId, hash, feeCharged, daysLeft }, done);
    return AGAIN_AFTER_MS.slice;
  }

  private async waiting(kept: Kept, tip: LedgerStamp): Promise<number> {
    const nowMs = tip.closeTime * 1000;
    kept.waitingSinceMs ??= nowMs;
    if (nowMs - kept.waitingSinceMs >= HOUR_MS) {
      const reason = "It has waited over an hour for an account that no call wants. List more channels";
      await this.tell(kept, { cause: "busy", reason }, tip);
    }
    return 0;
  }

  private async awaitSigner(kept: Kept, tip: LedgerStamp): Promise<number> {
    kept.awaitsSigner = true;
    if (kept.life?.entries.some(isArchived)) {
      const reason = "It cannot be restored until the signer signs again";
      await this.tell(kept, { cause: "signer", reason }, tip);
    }
    return AGAIN_AFTER_MS.blocked;
  }

  private async blocked(kept: Kept, trouble: Trouble, tip: LedgerStamp): Promise<number> {
    kept.waitingSinceMs = undefined;
    await this.tell(kept, trouble, tip);
    return AGAIN_AFTER_MS.blocked;
  }

  private async failed(kept: Kept, trouble: Trouble, tip: LedgerStamp): Promise<number> {
    const { network, logger } = this.options;
    logger.debug({ network, contractId: kept.terms.contractId, error: trouble.reason }, "Cannot extend a contract");
    if (++kept.failures >= FAILURES_BEFORE_NOTICE) await this.tell(kept, trouble, tip);
    return backoff(AFTER_FAILURE_MS, kept.failures);
  }

  private tell(kept: Kept, trouble: Trouble, tip: LedgerStamp): Promise<void> {
    kept.trouble = troubleNotice(kept.terms.contractId, trouble, dayOf(tip), kept.life);
    return this.options.notify(kept.trouble);
  }
}
