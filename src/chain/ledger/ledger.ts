import { XdrReader } from "../xdr/reader.js";
import {
  skipExtensionPoint,
  skipLedgerCloseMetaExt,
  skipLedgerEntry,
  skipLedgerHeaderHistoryEntry,
  skipLedgerKey,
  skipScpHistoryEntry,
  skipStellarValue,
  skipTransactionEnvelope,
  skipTransactionMeta,
  skipTransactionResultPair,
  skipUpgradeEntryMeta,
} from "../xdr/skip.generated.js";
import { count, present, type Skip, skipList, unknownArm, viewOf, walk, XdrError } from "../xdr/walk.js";
import { deriveEvents } from "./derive/derive-events.js";
import { type Fees, sorobanFees } from "./derive/fees.js";
import { Envelope } from "./envelope.js";
import { assertHeaderHashes } from "./header-hashes.js";
import { MetaEvents, skipChanges } from "./meta-events.js";
import { type MetaPlaces, metaPlaces, returnValueIn, walkDiagnostics } from "./meta-places.js";
import { Pairing, undecodableLedger } from "./pairing.js";
import { statusOf, Transaction } from "./transaction.js";
import type { EnvelopeView, EventView, LedgerView, TxStatus, XdrPlace } from "./views.js";

class LedgerTransaction extends Transaction {
  private knownHash: string | undefined = undefined;

  constructor(
    readonly order: number,
    private readonly bytes: Buffer,
    /** Where the TransactionResultPair starts: the hash, the fee, the result code. */
    private readonly at: number,
    /** Where the LedgerEntryChanges of the fee start, and the TransactionMeta after them. */
    private readonly feeAt: number,
    private readonly metaAt: number,
    private readonly pairing: Pairing,
    private readonly meta: MetaEvents,
    private readonly closeMetaVersion: number,
  ) {
    super();
  }

  get hash(): string {
    this.knownHash ??= this.bytes.toString("hex", this.at, this.at + 32);
    return this.knownHash;
  }

  get status(): TxStatus {
    return statusOf(viewOf(this.bytes).getInt32(this.at + 40));
  }

  get envelope(): EnvelopeView {
    return this.pairing.envelopeOf(this);
  }

  get events(): readonly EventView[] {
    return this.meta.of(this);
  }

  get diagnostics(): readonly XdrPlace[] {
    const found: XdrPlace[] = [];
    walkDiagnostics(this.bytes, this.metaAt, found);
    return found;
  }

  get returnValue(): XdrPlace | undefined {
    return returnValueIn(this.bytes, this.metaAt);
  }

  changePlaces(): MetaPlaces {
    return metaPlaces(this.bytes, this.metaAt);
  }

  sorobanFees(): Fees {
    const afterAll = this.closeMetaVersion >= 2 ? skipTransactionMeta(viewOf(this.bytes), this.metaAt) : undefined;
    return sorobanFees(this, { ...this.changePlaces(), fee: this.feeAt, afterAll });
  }

  protected result(): XdrReader {
    return new XdrReader(this.bytes, this.at + 32);
  }
}

/** Walks one LedgerCloseMeta from end to end, noting where its envelopes, results and events are. */
export function walkLedger(
  bytes: Buffer,
  start: number,
  passphrase: string,
  checkHashes = false,
): { ledger: LedgerView; end: number } {
  let sequence: number | undefined;
  try {
    const version = new XdrReader(bytes, start).oneOf([0, 1, 2], "LedgerCloseMeta version");
    const headerAt = version === 0 ? start + 4 : walk(bytes, start + 4, skipLedgerCloseMetaExt);
    const setAt = walk(bytes, headerAt, skipLedgerHeaderHistoryEntry);
    const header = readHeader(bytes, headerAt);
    sequence = header.sequence;
    const transactions: LedgerTransaction[] = [];
    const pairing = new Pairing(sequence, passphrase, transactions);
    const meta = new MetaEvents(sequence);

    const results: Buffer[] = [];
    let resultsAt = 0;

    const envelope: Skip = (view, at) => {
      pairing.envelopes.push(new Envelope(bytes, at, pairing));
      return skipTransactionEnvelope(view, at);
    };
    const processing: Skip = (view, itemAt) => {
      const resultAt = version === 2 ? skipExtensionPoint(view, itemAt) : itemAt;
      const feeAt = skipTransactionResultPair(view, resultAt);
      const metaAt = skipChanges(view, feeAt);
      const order = transactions.length + 1;
      const transaction = new LedgerTransaction(order, bytes, resultAt, feeAt, metaAt, pairing, meta, version);
      transactions.push(transaction);
      if (checkHashes) results.push(bytes.subarray(resultAt, feeAt));
      const at = meta.walk(bytes, metaAt, transaction);
      return version === 2 ? skipChanges(view, at) : at;
    };
    const end = walk(bytes, setAt, (view) => {
      resultsAt = version === 0 ? skipList(view, setAt + 32, envelope) : skipPhases(view, setAt, envelope);
      return skipTail(view, skipList(view, resultsAt, processing), version);
    });

    const { envelopes } = pairing;
    if (envelopes.length !== transactions.length) {
      throw new XdrError(`it has ${envelopes.length} envelopes and ${transactions.length} results`);
    }
    if (checkHashes) {
      // A set from before protocol 20 is hashed without its count of envelopes.
      const set =
        version === 0
          ? [bytes.subarray(setAt, setAt + 32), bytes.subarray(setAt + 36, resultsAt)]
          : [bytes.subarray(setAt, resultsAt)];
      assertHeaderHashes(bytes, { headerAt, set, results: [bytes.subarray(resultsAt, resultsAt + 4), ...results] });
    }
    const ledger = { ...header, envelopes, transactions, events: meta.all() };
    const hasAllEvents = meta.hasFees || transactions.length === 0;
    return { ledger: hasAllEvents ? ledger : withDerivedEvents(ledger, passphrase), end };
  } catch (error) {
    throw error instanceof XdrError ? undecodableLedger(sequence, error.message, error) : error;
  }
}

function withDerivedEvents(ledger: LedgerView & { transactions: LedgerTransaction[] }, networkPassphrase: string) {
  const recorded = { ...ledger, networkPassphrase, sorobanFees: (one: LedgerTransaction) => one.sorobanFees() };
  let derived: readonly EventView[] | undefined;
  return {
    ...ledger,
    recordedEvents: ledger.events,
    get events() {
      derived ??= deriveEvents(recorded).events;
      return derived;
    },
  };
}

/** A LedgerHeaderHistoryEntry: hash, protocol, previous hash, the consensus value, two more hashes, sequence. */
function readHeader(bytes: Buffer, at: number) {
  const view = viewOf(bytes);
  return {
    sequence: view.getUint32(skipStellarValue(view, at + 68) + 64),
    closeTime: Number(view.getBigUint64(at + 100)),
    closeTimeMs: readCloseTimeMs(new XdrReader(bytes, at + 108)),
    hash: bytes.toString("hex", at, at + 32),
    previousHash: bytes.toString("hex", at + 36, at + 68),
    protocolVersion: view.getUint32(at + 32),
  };
}

/** After its close time, the consensus value has upgrades and an extension. Arms 3 and 4 start with milliseconds. */
function readCloseTimeMs(reader: XdrReader): number | undefined {
  reader.list(undefined, () => reader.take(reader.length()));
  const arm = reader.int32();
  return arm === 3 || arm === 4 ? Number(reader.uint64()) : undefined;
}

/** A GeneralizedTransactionSet. A phase holds components of envelopes, or stages of clusters of envelopes. */
function skipPhases(view: DataView, start: number, envelope: Skip): number {
  const afterBaseFee = (at: number) => (present(view, at) ? at + 12 : at + 4);
  const cluster: Skip = (_, at) => skipList(view, at, envelope);
  const stage: Skip = (_, at) => skipList(view, at, cluster);
  const component: Skip = (_, at) => {
    if (view.getInt32(at) !== 0) throw unknownArm("TxSetComponent", view, at);
    return cluster(view, afterBaseFee(at + 4));
  };
  if (view.getInt32(start) !== 1) throw unknownArm("GeneralizedTransactionSet", view, start);
  let at = start + 40;
  for (let left = count(view, start + 36); left > 0; left--) {
    const arm = view.getInt32(at);
    if (arm === 0) at = skipList(view, at + 4, component);
    else if (arm === 1) at = skipList(view, afterBaseFee(at + 4), stage);
    else throw unknownArm("TransactionPhase", view, at);
  }
  return at;
}

/** Upgrades and consensus messages; from v1 the state size and evicted keys; in v1 alone, evicted entries. */
function skipTail(view: DataView, start: number, version: number): number {
  let at = skipList(view, skipList(view, start, skipUpgradeEntryMeta), skipScpHistoryEntry);
  if (version > 0) at = skipList(view, at + 8, skipLedgerKey);
  return version === 1 ? skipList(view, at, skipLedgerEntry) : at;
}
