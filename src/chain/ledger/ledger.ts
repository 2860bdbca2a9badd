import { Mark } from "../xdr/marks.js";
import { type Outline, type Outliner, outlinerOf } from "../xdr/outline.js";
import { OutlineSearch } from "../xdr/outline-search.js";
import { XdrReader } from "../xdr/reader.js";
import {
  skipLedgerCloseMetaExt,
  skipLedgerHeaderHistoryEntry,
  skipStellarValue,
  skipTransactionMeta,
} from "../xdr/skip.generated.js";
import { viewOf, walk, XdrError } from "../xdr/walk.js";
import { deriveEvents } from "./derive/derive-events.js";
import { type Fees, sorobanFees } from "./derive/fees.js";
import { Envelope } from "./envelope.js";
import { assertHeaderHashes } from "./header-hashes.js";
import { type EventTest, eventTypeAt, MetaEvents, Stage, stageOf } from "./meta-events.js";
import { type MetaPlaces, metaPlaces, returnValueIn, walkDiagnostics } from "./meta-places.js";
import { Pairing, undecodableLedger } from "./pairing.js";
import { statusOf, Transaction } from "./transaction.js";
import type { EmitterTest, EnvelopeView, EventView, KeySearch, LedgerView, TxStatus, XdrPlace } from "./views.js";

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
    private readonly parts: LedgerParts,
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
    return this.parts.pairing.envelopeOf(this);
  }

  get events(): readonly EventView[] {
    return this.parts.meta.of(this);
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
    const afterAll = this.parts.version >= 2 ? skipTransactionMeta(viewOf(this.bytes), this.metaAt) : undefined;
    return sorobanFees(this, { ...this.changePlaces(), fee: this.feeAt, afterAll });
  }

  protected result(): XdrReader {
    return new XdrReader(this.bytes, this.at + 32);
  }
}

/** The views of a ledger's parts, each made when it is first asked for. A scan may need none of them. */
class LedgerParts {
  private readonly made: LedgerTransaction[] = [];
  private knownPairing: Pairing<LedgerTransaction> | undefined = undefined;
  private knownMeta: MetaEvents | undefined = undefined;
  private knownEvents: EventView[] | undefined = undefined;

  constructor(
    private readonly bytes: Buffer,
    private readonly marks: Int32Array,
    readonly version: number,
    private readonly sequence: number,
    private readonly passphrase: string,
  ) {}

  get pairing(): Pairing<LedgerTransaction> {
    if (this.knownPairing) return this.knownPairing;
    const { bytes, marks } = this;
    const pairing = new Pairing(this.sequence, this.passphrase, this.made);
    let order = 0;
    for (let index = 0; index < marks.length; index += 2) {
      if (marks[index] === Mark.envelope) pairing.envelopes.push(new Envelope(bytes, marks[index + 1]!, pairing));
      else if (marks[index] === Mark.result) this.transactionAt(index, ++order);
    }
    this.knownPairing = pairing;
    return pairing;
  }

  get transactions(): readonly LedgerTransaction[] {
    return this.pairing.transactions;
  }

  get meta(): MetaEvents {
    this.knownMeta ??= this.metaEvents();
    return this.knownMeta;
  }

  get events(): EventView[] {
    this.knownEvents ??= this.meta.all();
    return this.knownEvents;
  }

  metaEvents(isWanted?: EventTest): MetaEvents {
    const { bytes, marks } = this;
    const meta = new MetaEvents(this.sequence, isWanted);
    let order = 0;
    for (let index = 0; index < marks.length; index += 2) {
      const mark = marks[index];
      if (mark === Mark.result) meta.beginTransaction(this.transactionAt(index, ++order));
      else if (mark === Mark.operation) meta.beginOperation();
      else if (mark === Mark.event) meta.addEvent(bytes, marks[index + 1]!);
      else if (mark === Mark.feeEvent) meta.addFeeEvent(bytes, marks[index + 1]!);
    }
    return meta;
  }

  /** The transaction whose result is the mark at `index`. */
  private transactionAt(index: number, order: number): LedgerTransaction {
    const { bytes, marks, made } = this;
    if (order > made.length) {
      made.push(new LedgerTransaction(order, bytes, marks[index + 1]!, marks[index + 3]!, marks[index + 5]!, this));
    }
    return made[order - 1]!;
  }
}

class LedgerSearch extends OutlineSearch implements KeySearch {
  constructor(
    bytes: Buffer,
    outline: Outline,
    private readonly parts: LedgerParts,
  ) {
    super(bytes, outline);
  }

  envelopesAt(places: readonly number[]): readonly EnvelopeView[] {
    const starts = this.startsBefore(places);
    return this.parts.pairing.envelopes.filter(({ at }) => starts.has(at));
  }

  eventsAt(places: readonly number[]): readonly EventView[] {
    const starts = this.startsBefore(places);
    return this.parts.metaEvents((_bytes, _contractAt, at) => starts.has(at)).all();
  }
}

/**
 * Checks what the schema's layout leaves open, and gives whether the ledger was recorded with all its events. One setting
 * gives those of classic operations and the fees, and only stellar-core writes to the list of fee events.
 */
function survey(view: DataView, marks: Int32Array): { hasAllEvents: boolean } {
  let envelopes = 0;
  let results = 0;
  let hasFees = false;
  for (let index = 0; index < marks.length; index += 2) {
    const mark = marks[index];
    const at = marks[index + 1]!;
    if (mark === Mark.envelope) envelopes++;
    else if (mark === Mark.result) results++;
    else if (mark === Mark.event) eventTypeAt(view, at);
    else if (mark === Mark.feeEvent) {
      if (stageOf(view, at) === Stage.beforeAll) hasFees = true;
      eventTypeAt(view, at + 4);
    }
  }
  if (envelopes !== results) throw new XdrError(`it has ${envelopes} envelopes and ${results} results`);
  return { hasAllEvents: hasFees || results === 0 };
}

function hashedParts(bytes: Buffer, marks: Int32Array, version: number, setAt: number) {
  let resultsAt = 0;
  const results: Buffer[] = [];
  for (let index = 0; index < marks.length; index += 2) {
    if (marks[index] === Mark.results) resultsAt = marks[index + 1]!;
    if (marks[index] === Mark.result) results.push(bytes.subarray(marks[index + 1], marks[index + 3]));
  }
  // A set from before protocol 20 is hashed without its count of envelopes.
  const set =
    version === 0
      ? [bytes.subarray(setAt, setAt + 32), bytes.subarray(setAt + 36, resultsAt)]
      : [bytes.subarray(setAt, resultsAt)];
  return { set, results: [bytes.subarray(resultsAt, resultsAt + 4), ...results] };
}

/** Walks the LedgerCloseMeta at `start` from end to end. */
export type WalkLedger = (start: number) => { ledger: LedgerView; end: number };

/** For the ledgers in `bytes`, which must be walked before those of any other buffer are. */
export function ledgerWalker(bytes: Buffer, passphrase: string, checkHashes = false): WalkLedger {
  let outliner: Outliner | undefined;
  return (start) => {
    let sequence: number | undefined;
    try {
      const version = new XdrReader(bytes, start).oneOf([0, 1, 2], "LedgerCloseMeta version");
      const headerAt = version === 0 ? start + 4 : walk(bytes, start + 4, skipLedgerCloseMetaExt);
      const setAt = walk(bytes, headerAt, skipLedgerHeaderHistoryEntry);
      const header = readHeader(bytes, headerAt);
      sequence = header.sequence;
      outliner ??= outlinerOf(bytes);
      const outline = outliner(start);
      const { marks, end } = outline;
      const { hasAllEvents } = survey(viewOf(bytes), marks);
      if (checkHashes) assertHeaderHashes(bytes, { headerAt, ...hashedParts(bytes, marks, version, setAt) });
      const parts = new LedgerParts(bytes, marks, version, sequence, passphrase);
      const ledger = hasAllEvents
        ? recordedLedger(header, parts, new LedgerSearch(bytes, outline, parts))
        : withDerivedEvents(header, parts, passphrase);
      return { ledger, end };
    } catch (error) {
      throw error instanceof XdrError ? undecodableLedger(sequence, error.message, error) : error;
    }
  };
}

type Header = ReturnType<typeof readHeader>;

const PARTS = Symbol("parts");

function fromParts(read: (parts: LedgerParts) => unknown): PropertyDescriptor {
  return {
    enumerable: true,
    get(this: { [PARTS]: LedgerParts }) {
      return read(this[PARTS]);
    },
  };
}

/**
 * Own members, so that a ledger can be spread, but with getters that all ledgers share. V8 keeps the getters of an
 * object literal until a full collection, and with them every view that they can reach.
 */
const LAZY_MEMBERS = {
  envelopes: fromParts((parts) => parts.pairing.envelopes),
  transactions: fromParts((parts) => parts.transactions),
  events: fromParts((parts) => parts.events),
};

function recordedLedger(header: Header, parts: LedgerParts, search: KeySearch): LedgerView {
  const eventsFrom = (isWanted: EmitterTest) => parts.metaEvents(isWanted).all();
  const ledger: Partial<LedgerView> = Object.assign(header, { [PARTS]: parts, search, eventsFrom });
  return Object.defineProperties(ledger, LAZY_MEMBERS) as LedgerView;
}

function withDerivedEvents(header: Header, parts: LedgerParts, networkPassphrase: string): LedgerView {
  const ledger = {
    ...header,
    envelopes: parts.pairing.envelopes,
    transactions: parts.transactions,
    events: parts.events,
  };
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
