import { XdrReader } from "../../xdr/reader.js";
import { XdrError } from "../../xdr/walk.js";
import { INVOKE_HOST_FUNCTION } from "../calls.js";
import { AFTER_ALL_OPERATIONS, AFTER_ALL_TRANSACTIONS, BEFORE_ALL_TRANSACTIONS, indexOf } from "../ids.js";
import { MetaEvent } from "../meta-events.js";
import { undecodableLedger } from "../pairing.js";
import type { EventView, TransactionView } from "../views.js";
import type { ChangePlaces } from "./change-places.js";
import { EntryChanges } from "./entry-changes.js";
import { EventEncoder } from "./event-encoder.js";
import { classicFees, sorobanFees } from "./fees.js";
import { LAST_FAULTY_PROTOCOL, withLumenFaults } from "./lumen-faults.js";
import { inPresentForm } from "./old-asset-events.js";
import { operationEvents } from "./operation-events.js";

const RESTORE_FOOTPRINT = 26;
/** Where these start in a ContractEvent that has a contract id. */
const CONTRACT_AT = 8;
const TYPE_AT = 40;

export interface AppliedTransaction extends TransactionView {
  changePlaces(): ChangePlaces;
}

export interface RecordedLedger {
  readonly bytes: Buffer;
  readonly sequence: number;
  readonly protocolVersion: number;
  readonly networkPassphrase: string;
  readonly transactions: readonly AppliedTransaction[];
}

/** A Soroban operation is alone in its transaction. */
function isSoroban({ envelope }: TransactionView): boolean {
  return envelope.operations.some(({ type }) => type >= INVOKE_HOST_FUNCTION && type <= RESTORE_FOOTPRINT);
}

/**
 * The events of a ledger that recorded no fee event, as stellar-core gives them with EMIT_CLASSIC_EVENTS and
 * BACKFILL_STELLAR_ASSET_EVENTS, in id order. Throws `ledger_undecodable` or `wrong_network`.
 */
export function deriveEvents(ledger: RecordedLedger): EventView[] {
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

class Derivation {
  private readonly charges: EventView[] = [];
  private readonly applied: EventView[] = [];
  private readonly refunds: EventView[] = [];
  private readonly encoder: EventEncoder;

  constructor(private readonly ledger: RecordedLedger) {
    this.encoder = new EventEncoder(ledger.networkPassphrase);
  }

  all(): EventView[] {
    return this.charges.concat(this.applied, this.refunds);
  }

  add(transaction: AppliedTransaction): void {
    // Events that a transaction has are never derived a second time: a ledger whose fees were all zero may have some.
    if (transaction.events.length > 0) this.addRecorded(transaction);
    else if (transaction.status === "SUCCESS") this.addOperations(transaction);
    this.addFees(transaction);
  }

  private addRecorded(transaction: TransactionView): void {
    for (const event of transaction.events) {
      const bytes = inPresentForm(event, this.encoder);
      const place = [transaction.order, event.operation ?? 0, indexOf(event.id)] as const;
      this.applied.push(bytes ? this.view(bytes, transaction, ...place) : event);
    }
  }

  private addOperations(transaction: AppliedTransaction): void {
    if (isSoroban(transaction)) return;
    const { envelope, results, order } = transaction;
    const places = transaction.changePlaces();
    const mayHaveFaults = this.ledger.protocolVersion <= LAST_FAULTY_PROTOCOL;
    for (const operation of envelope.operations) {
      const applied = {
        operation,
        envelope,
        source: new XdrReader(operation.bytes, operation.sourceAt).account(),
        result: results[operation.index],
        changes: new EntryChanges(this.ledger.bytes, places.operations[operation.index]),
      };
      const intended = operationEvents(applied);
      const events = mayHaveFaults ? withLumenFaults(intended, applied) : intended;
      for (const [index, event] of events.entries()) {
        const bytes = this.encoder.assetEvent(event, envelope);
        this.applied.push(this.view(bytes, transaction, order, operation.index, index));
      }
    }
  }

  private addFees(transaction: AppliedTransaction): void {
    const { charges, applied, refunds } = this;
    const fees = isSoroban(transaction)
      ? sorobanFees(transaction, this.ledger.bytes, transaction.changePlaces())
      : classicFees(transaction);
    const add = (list: EventView[], amount: bigint, ...place: Place) => {
      if (amount === 0n) return;
      list.push(this.view(this.encoder.feeEvent(transaction.feeSource, amount), transaction, ...place));
    };
    add(charges, fees.charge, BEFORE_ALL_TRANSACTIONS, 0, charges.length);
    add(applied, -fees.refundAfterTransaction, transaction.order, AFTER_ALL_OPERATIONS, 0);
    add(refunds, -fees.refundAfterAll, AFTER_ALL_TRANSACTIONS, 0, refunds.length);
  }

  private view(bytes: Buffer, transaction: TransactionView, ...place: Place): EventView {
    return new MetaEvent(bytes, CONTRACT_AT, TYPE_AT, transaction, this.ledger.sequence, ...place);
  }
}

/** The three numbers that follow the ledger in an event's id. */
type Place = readonly [transaction: number, operation: number, index: number];
