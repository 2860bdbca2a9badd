import { XdrReader } from "../../xdr/reader.js";
import { XdrError } from "../../xdr/walk.js";
import { INVOKE_HOST_FUNCTION } from "../calls/calls.js";
import { AFTER_ALL_OPERATIONS, AFTER_ALL_TRANSACTIONS, BEFORE_ALL_TRANSACTIONS, indexOf } from "../ids.js";
import { MetaEvent } from "../meta-events.js";
import type { MetaPlaces } from "../meta-places.js";
import { undecodableLedger } from "../pairing.js";
import type { EventView, LedgerSlice, TransactionView } from "../views.js";
import { EntryChanges } from "./entry-changes.js";
import { EventEncoder } from "./event-encoder.js";
import { classicFees, type Fees } from "./fees.js";
import { LAST_FAULTY_PROTOCOL, mayBeEarly, withLumenFaults } from "./lumen-faults.js";
import { inPresentForm } from "./old-asset-events.js";
import { operationEvents } from "./operation-events.js";

const RESTORE_FOOTPRINT = 26;
/** Where these start in a ContractEvent that has a contract id. */
const CONTRACT_AT = 8;
const TYPE_AT = 40;

export interface AppliedTransaction extends TransactionView {
  changePlaces(): MetaPlaces;
}

export interface RecordedLedger<Applied extends AppliedTransaction> {
  readonly sequence: number;
  /** getTransactions does not give it. */
  readonly protocolVersion?: number;
  readonly networkPassphrase: string;
  readonly transactions: readonly Applied[];
  /** Called once for each Soroban transaction, in apply order. */
  sorobanFees(transaction: Applied): Fees;
}

export type DerivedEvents = Required<Pick<LedgerSlice, "events" | "unknownFees">>;

/** A Soroban operation is alone in its transaction. */
function isSoroban({ envelope }: TransactionView): boolean {
  return envelope.operations.some(({ type }) => type >= INVOKE_HOST_FUNCTION && type <= RESTORE_FOOTPRINT);
}

/**
 * The events of a ledger that recorded no fee event, as stellar-core gives them with EMIT_CLASSIC_EVENTS and
 * BACKFILL_STELLAR_ASSET_EVENTS, in id order. Throws `ledger_undecodable` or `wrong_network`.
 */
export function deriveEvents<Applied extends AppliedTransaction>(ledger: RecordedLedger<Applied>): DerivedEvents {
  const derivation = new Derivation(ledger);
  for (const transaction of ledger.transactions) {
    try {
      derivation.add(transaction);
    } catch (error) {
      if (!(error instanceof XdrError)) throw error;
      const reason = `the asset events of transaction ${transaction.hash} cannot be derived: ${error.message}`;
      throw undecodableLedger(ledger.sequence, reason, error);
    }
  }
  return derivation.all();
}

class Derivation<Applied extends AppliedTransaction> {
  private readonly charges: EventView[] = [];
  private readonly applied: EventView[] = [];
  private readonly refunds: EventView[] = [];
  private readonly unknownFees: EventView[] = [];
  private chargeCount = 0;
  private canNumberRefunds = true;
  private readonly encoder: EventEncoder;

  constructor(private readonly ledger: RecordedLedger<Applied>) {
    this.encoder = new EventEncoder(ledger.networkPassphrase);
  }

  all(): DerivedEvents {
    return { events: this.charges.concat(this.applied, this.refunds), unknownFees: this.unknownFees };
  }

  add(transaction: Applied): void {
    // Events that a transaction has are never derived a second time: a ledger whose fees were all zero may have some.
    const recorded = transaction.events.filter(({ operation }) => operation !== undefined);
    if (recorded.length > 0) this.addRecorded(transaction, recorded);
    else if (transaction.status === "SUCCESS") this.addOperations(transaction);
    this.addFees(transaction);
  }

  private addRecorded(transaction: TransactionView, events: readonly EventView[]): void {
    for (const event of events) {
      const bytes = inPresentForm(event, this.encoder);
      const place = [transaction.order, event.operation ?? 0, indexOf(event.id)] as const;
      this.applied.push(bytes ? this.view(bytes, transaction, ...place) : event);
    }
  }

  private addOperations(transaction: AppliedTransaction): void {
    if (isSoroban(transaction)) return;
    const { envelope, results, order } = transaction;
    const places = transaction.changePlaces();
    const { protocolVersion } = this.ledger;
    for (const operation of envelope.operations) {
      const applied = {
        operation,
        envelope,
        source: new XdrReader(operation.bytes, operation.sourceAt).account(),
        result: results[operation.index],
        changes: new EntryChanges(places.bytes, places.operations[operation.index]),
      };
      const intended = operationEvents(applied);
      const mayHaveFaults =
        protocolVersion === undefined
          ? mayBeEarly(applied, places.metaVersion)
          : protocolVersion <= LAST_FAULTY_PROTOCOL;
      const events = mayHaveFaults ? withLumenFaults(intended, applied) : intended;
      for (const [index, event] of events.entries()) {
        const bytes = this.encoder.assetEvent(event, envelope);
        this.applied.push(this.view(bytes, transaction, order, operation.index, index));
      }
    }
  }

  private addFees(transaction: Applied): void {
    const fees = isSoroban(transaction) ? this.ledger.sorobanFees(transaction) : classicFees(transaction);
    const event = (amount: bigint, ...place: Place) =>
      this.view(this.encoder.feeEvent(transaction.feeSource, amount), transaction, ...place);

    // A charge of unknown size still takes its number. A refund of unknown size may be zero and take none, so the ids
    // of all later refunds are unknown too.
    const chargePlace = [BEFORE_ALL_TRANSACTIONS, 0, this.chargeCount] as const;
    if (fees.charge !== 0n) this.chargeCount++;
    if (fees.refundAfterAll === undefined) this.canNumberRefunds = false;

    if (fees.charge) this.charges.push(event(fees.charge, ...chargePlace));
    if (fees.refundAfterTransaction) {
      this.applied.push(event(-fees.refundAfterTransaction, transaction.order, AFTER_ALL_OPERATIONS, 0));
    }
    if (fees.refundAfterAll && this.canNumberRefunds) {
      this.refunds.push(event(-fees.refundAfterAll, AFTER_ALL_TRANSACTIONS, 0, this.refunds.length));
    }
    const lacksRefund = fees.refundAfterAll !== 0n && !this.canNumberRefunds;
    if (fees.charge === undefined || lacksRefund) this.unknownFees.push(event(0n, ...chargePlace));
  }

  private view(bytes: Buffer, transaction: TransactionView, ...place: Place): EventView {
    return new MetaEvent(bytes, CONTRACT_AT, TYPE_AT, transaction, this.ledger.sequence, ...place);
  }
}

/** The three numbers that follow the ledger in an event's id. */
type Place = readonly [transaction: number, operation: number, index: number];
