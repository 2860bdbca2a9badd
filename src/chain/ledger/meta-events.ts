import { getOrAdd } from "../../base/get-or-add.js";
import { addressAt } from "../xdr/address.js";
import { scValsAt } from "../xdr/scval.js";
import {
  skipContractEvent,
  skipDiagnosticEvent,
  skipExtensionPoint,
  skipLedgerEntryChange,
  skipOperationMeta,
  skipScVal,
  skipSorobanTransactionMetaExt,
  skipSorobanTransactionMetaV2,
  skipTransactionMeta,
} from "../xdr/skip.generated.js";
import { count, present, skipList, unknownArm, viewOf } from "../xdr/walk.js";
import { AFTER_ALL_OPERATIONS, AFTER_ALL_TRANSACTIONS, BEFORE_ALL_TRANSACTIONS, eventId, operationAt } from "./ids.js";
import type { EventView, TransactionView, TxStatus } from "./views.js";

const DIAGNOSTIC = 2;

/** A ContractEvent that has already been walked: ext, optional contract id, type, body version, topics, data. */
export class MetaEvent implements EventView {
  private knownTopics: ReturnType<typeof scValsAt> | undefined = undefined;
  private knownContractId: string | undefined = undefined;

  constructor(
    readonly bytes: Buffer,
    readonly contractAt: number,
    private readonly typeAt: number,
    readonly transaction: TransactionView,
    private readonly ledger: number,
    private readonly txPlace: number,
    private readonly opPlace: number,
    private readonly index: number,
  ) {}

  get id(): string {
    return eventId(this.ledger, this.txPlace, this.opPlace, this.index);
  }

  get type(): "contract" | "system" {
    return this.bytes[this.typeAt + 3] === 0 ? "system" : "contract";
  }

  get contractId(): string {
    this.knownContractId ??= this.contractAt < 0 ? "" : addressAt("contract", this.bytes, this.contractAt);
    return this.knownContractId;
  }

  get operation(): number | undefined {
    return operationAt(this.txPlace, this.opPlace);
  }

  get txHash(): string {
    return this.transaction.hash;
  }

  get txStatus(): TxStatus | undefined {
    return this.operation === undefined ? undefined : this.transaction.status;
  }

  get firstTopicAt(): number {
    return viewOf(this.bytes).getInt32(this.typeAt + 8) === 0 ? -1 : this.typeAt + 12;
  }

  get topicsAt(): readonly number[] {
    return this.topics.starts;
  }

  get dataAt(): number {
    return this.topics.end;
  }

  private get topics() {
    this.knownTopics ??= scValsAt(this.bytes, this.typeAt + 8);
    return this.knownTopics;
  }
}

/** Walks the TransactionMeta of one ledger, in apply order, and numbers their events as getEvents does. */
export class MetaEvents {
  private readonly charges: MetaEvent[] = [];
  private readonly applied: MetaEvent[] = [];
  private readonly refunds: MetaEvent[] = [];
  private chargeCount = 0;
  private refundCount = 0;
  private byTransaction: Map<TransactionView, EventView[]> | undefined;

  constructor(private readonly ledger: number) {}

  /**
   * Whether the ledger was recorded with the events of classic operations, since one setting gives those and the fees.
   * A fee event lies in a list that only stellar-core writes to, so no contract's look-alike counts.
   */
  get hasFees(): boolean {
    return this.chargeCount > 0;
  }

  /** In id order. */
  all(): MetaEvent[] {
    return this.charges.concat(this.applied, this.refunds);
  }

  of(transaction: TransactionView): readonly EventView[] {
    if (!this.byTransaction) {
      this.byTransaction = new Map();
      for (const event of this.all()) getOrAdd(this.byTransaction, event.transaction, () => []).push(event);
    }
    return this.byTransaction.get(transaction) ?? [];
  }

  /** Returns where the TransactionMeta at `start` ends. Its own version decides the layout, not the protocol. */
  walk(bytes: Buffer, start: number, transaction: TransactionView): number {
    const view = viewOf(bytes);
    const version = view.getInt32(start);
    if (version !== 3 && version !== 4) return skipTransactionMeta(view, start);
    let at = skipChanges(view, skipExtensionPoint(view, start + 4));
    if (version === 3) {
      at = skipChanges(view, skipList(view, at, skipOperationMeta));
      if (!present(view, at)) return at + 4;
      at = this.operationEvents(bytes, skipSorobanTransactionMetaExt(view, at + 4), transaction, 0);
      return skipList(view, skipScVal(view, at), skipDiagnosticEvent);
    }
    const operations = count(view, at);
    at += 4;
    for (let operation = 0; operation < operations; operation++) {
      at = this.operationEvents(bytes, skipChanges(view, skipExtensionPoint(view, at)), transaction, operation);
    }
    at = skipChanges(view, at);
    at = present(view, at) ? skipSorobanTransactionMetaV2(view, at + 4) : at + 4;
    // Diagnostics repeat the events, rolled-back ones too, and are never reported.
    return skipList(view, this.feeEvents(bytes, at, transaction), skipDiagnosticEvent);
  }

  private operationEvents(bytes: Buffer, start: number, transaction: TransactionView, operation: number): number {
    let at = start + 4;
    for (let index = 0, total = count(viewOf(bytes), start); index < total; index++) {
      at = this.add(this.applied, bytes, at, transaction, transaction.order, operation, index);
    }
    return at;
  }

  private feeEvents(bytes: Buffer, start: number, transaction: TransactionView): number {
    const view = viewOf(bytes);
    let at = start + 4;
    let own = 0;
    for (let left = count(view, start); left > 0; left--) {
      const stage = view.getInt32(at);
      if (stage === 0) {
        at = this.add(this.charges, bytes, at + 4, transaction, BEFORE_ALL_TRANSACTIONS, 0, this.chargeCount++);
      } else if (stage === 1) {
        at = this.add(this.applied, bytes, at + 4, transaction, transaction.order, AFTER_ALL_OPERATIONS, own++);
      } else if (stage === 2) {
        at = this.add(this.refunds, bytes, at + 4, transaction, AFTER_ALL_TRANSACTIONS, 0, this.refundCount++);
      } else {
        throw unknownArm("TransactionEventStage", view, at);
      }
    }
    return at;
  }

  private add(
    list: MetaEvent[],
    bytes: Buffer,
    at: number,
    transaction: TransactionView,
    txPlace: number,
    opPlace: number,
    index: number,
  ): number {
    const view = viewOf(bytes);
    const end = skipContractEvent(view, at);
    const hasContract = view.getInt32(at + 4) === 1;
    const typeAt = hasContract ? at + 40 : at + 8;
    const type = view.getUint32(typeAt);
    if (type > DIAGNOSTIC) throw unknownArm("ContractEventType", view, typeAt);
    if (type === DIAGNOSTIC) return end;
    list.push(
      new MetaEvent(bytes, hasContract ? at + 8 : -1, typeAt, transaction, this.ledger, txPlace, opPlace, index),
    );
    return end;
  }
}

/** Most of a ledger is these lists, so they get a loop with a direct call. */
export function skipChanges(view: DataView, start: number): number {
  let at = start + 4;
  for (let left = count(view, start); left > 0; left--) at = skipLedgerEntryChange(view, at);
  return at;
}
