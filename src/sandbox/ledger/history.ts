import { xdr } from "@stellar/stellar-sdk";
import { LRUCache } from "lru-cache";
import { SiderealError } from "../../base/errors.js";
import { getOrAdd } from "../../base/get-or-add.js";
import { hex } from "./bytes.js";
import { hashEnvelope } from "./envelope.js";
import {
  envelopesOf,
  inclusionFees,
  type NumberedEvent,
  numberEvents,
  type Processed,
  withoutClassicEvents,
} from "./read-meta.js";

/** A decoded ledger is some thirty times the size of its bytes, so only the last few in use are kept that way. */
const DECODED_LEDGERS = 24;
/** A ledger that is smaller than this takes only part of a place, so many empty ones are kept. */
const PLACE_BYTES = 44 * 1024;

export interface LedgerSummary {
  sequence: number;
  /** Unix seconds. */
  closeTime: number;
  hash: string;
}

export interface Landed {
  envelope: xdr.TransactionEnvelope;
  processed: Processed;
  /** From 1. */
  order: number;
}

/** Kept for as long as the decoded ledger is. */
const landedIn = new WeakMap<xdr.LedgerCloseMeta, Landed[]>();

export class ClosedLedger implements LedgerSummary {
  readonly sequence: number;
  readonly closeTime: number;
  readonly hash: string;
  readonly protocolVersion: number;
  /** In apply order. A fee bump has two: the outer, then the inner. */
  readonly hashes: string[][];
  readonly fees: ReturnType<typeof inclusionFees>;
  private numbered?: NumberedEvent[];
  private stripped?: ClosedLedger;

  constructor(
    private readonly history: History,
    meta: xdr.LedgerCloseMeta,
    readonly bytes: Uint8Array = Buffer.from(meta.toXdr()),
  ) {
    const { ledgerHeader, txProcessing } = meta.value;
    this.sequence = ledgerHeader.header.ledgerSeq;
    this.closeTime = Number(ledgerHeader.header.scpValue.closeTime);
    this.hash = hex(ledgerHeader.hash.value);
    this.protocolVersion = ledgerHeader.header.ledgerVersion;
    this.fees = inclusionFees(meta);
    this.hashes = txProcessing.map(({ result: pair }) => {
      const { result } = pair.result;
      const pairs = "innerResultPair" in result ? [pair, result.innerResultPair] : [pair];
      return pairs.map((each) => hex(each.transactionHash.value));
    });
    if (txProcessing.length > 0) history.decoded(this, meta);
  }

  get meta(): xdr.LedgerCloseMeta {
    return this.history.decoded(this);
  }

  get events(): NumberedEvent[] {
    this.numbered ??= this.hashes.length > 0 ? numberEvents(this.meta) : [];
    return this.numbered;
  }

  get transactions(): Landed[] {
    return this.hashes.length > 0 ? getOrAdd(landedIn, this.meta, (meta) => this.pair(meta)) : [];
  }

  get withoutClassicEvents(): ClosedLedger {
    this.stripped ??= this.hashes.length > 0 ? new ClosedLedger(this.history, withoutClassicEvents(this.meta)) : this;
    return this.stripped;
  }

  private pair(meta: xdr.LedgerCloseMeta): Landed[] {
    const { passphrase } = this.history;
    const envelopes = new Map(envelopesOf(meta).map((envelope) => [hashEnvelope(envelope, passphrase), envelope]));
    return meta.value.txProcessing.map((processed, index) => {
      const hash = hex(processed.result.transactionHash.value);
      const envelope = envelopes.get(hash);
      if (!envelope) throw new SiderealError("missing_envelope", `Ledger ${this.sequence} has no envelope for ${hash}`);
      return { envelope, processed, order: index + 1 };
    });
  }
}

/** The ledgers that are still retained, consecutive and never empty once the sandbox has started. */
export class History {
  oldest = 0;
  latest = 0;
  private readonly ledgers = new Map<number, ClosedLedger>();
  private readonly places = new Map<string, { sequence: number; index: number }>();
  private readonly recent = new LRUCache<ClosedLedger, xdr.LedgerCloseMeta>({
    maxSize: DECODED_LEDGERS * PLACE_BYTES,
    sizeCalculation: (_decoded, { bytes }) => Math.min(bytes.length, PLACE_BYTES),
  });

  constructor(
    readonly passphrase: string,
    readonly retention: number,
  ) {}

  append(meta: xdr.LedgerCloseMeta, bytes?: Uint8Array): ClosedLedger {
    const ledger = new ClosedLedger(this, meta, bytes);
    const { sequence } = ledger;
    this.ledgers.set(sequence, ledger);
    for (const [index, hashes] of ledger.hashes.entries()) {
      for (const hash of hashes) this.places.set(hash, { sequence, index });
    }
    this.oldest ||= sequence;
    this.latest = sequence;
    if (this.ledgers.size > this.retention) {
      for (const hash of this.at(this.oldest).hashes.flat()) this.places.delete(hash);
      this.ledgers.delete(this.oldest++);
    }
    return ledger;
  }

  at(sequence: number): ClosedLedger {
    const ledger = this.ledgers.get(sequence);
    if (ledger) return ledger;
    throw new SiderealError(
      "no_such_ledger",
      `The sandbox holds ledgers ${this.oldest} to ${this.latest}, not ${sequence}`,
    );
  }

  /** Where a transaction landed, by its outer or inner hash. */
  place(hash: string): { sequence: number; index: number } | undefined {
    return this.places.get(hash);
  }

  decoded(ledger: ClosedLedger, meta?: xdr.LedgerCloseMeta): xdr.LedgerCloseMeta {
    return getOrAdd(this.recent, ledger, () => meta ?? xdr.LedgerCloseMeta.fromXdr(ledger.bytes));
  }
}
