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

/** Where the type of the ContractEvent at `at` is, which has been walked. Throws XdrError for one that is not known. */
export function eventTypeAt(view: DataView, at: number): number {
  const typeAt = view.getInt32(at + 4) === 1 ? at + 40 : at + 8;
  if (view.getUint32(typeAt) > DIAGNOSTIC) throw unknownArm("ContractEventType", view, typeAt);
  return typeAt;
}

export const Stage = { beforeAll: 0, afterTransaction: 1, afterAll: 2 } as const;

/** The stage of the TransactionEvent at `at`. Throws XdrError for one that is not known. */
export function stageOf(view: DataView, at: number): number {
  const stage = view.getUint32(at);
  if (stage > Stage.afterAll) throw unknownArm("TransactionEventStage", view, at);
  return stage;
}

/** An `EmitterTest` that is also told where the ContractEvent starts. */
export type EventTest = (bytes: Buffer, contractAt: number, at: number) => boolean;

/** Takes the events of one ledger's TransactionMeta, in apply order, and numbers them as getEvents does. */
export class MetaEvents {
  private readonly charges: MetaEvent[] = [];
  private readonly applied: MetaEvent[] = [];
  private readonly refunds: MetaEvent[] = [];
  private chargeCount = 0;
  private refundCount = 0;
  private transaction!: TransactionView;
  private operation = -1;
  /** The events so far of the present operation, and of the present transaction's own stage. */
  private operationCount = 0;
  private ownCount = 0;
  private byTransaction: Map<TransactionView, EventView[]> | undefined;

  /** An event that `isWanted` refuses is counted, and left out. */
  constructor(
    private readonly ledger: number,
    private readonly isWanted?: EventTest,
  ) {}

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

  beginTransaction(transaction: TransactionView): void {
    this.transaction = transaction;
    this.operation = -1;
    this.ownCount = 0;
  }

  beginOperation(): void {
    this.operation++;
    this.operationCount = 0;
  }

  /** A ContractEvent of the present operation, which has been walked. */
  addEvent(bytes: Buffer, at: number): void {
    this.add(this.applied, bytes, at, this.transaction.order, this.operation, this.operationCount++);
  }

  /** A TransactionEvent of the present transaction, which has been walked. */
  addFeeEvent(bytes: Buffer, at: number): void {
    const stage = stageOf(viewOf(bytes), at);
    if (stage === Stage.beforeAll) {
      this.add(this.charges, bytes, at + 4, BEFORE_ALL_TRANSACTIONS, 0, this.chargeCount++);
    } else if (stage === Stage.afterTransaction) {
      this.add(this.applied, bytes, at + 4, this.transaction.order, AFTER_ALL_OPERATIONS, this.ownCount++);
    } else {
      this.add(this.refunds, bytes, at + 4, AFTER_ALL_TRANSACTIONS, 0, this.refundCount++);
    }
  }

  /**
   * For a TransactionMeta that came without its ledger, and so has no outline. Returns where it ends. Its own version
   * decides the layout, not the protocol.
   */
  walk(bytes: Buffer, start: number, transaction: TransactionView): number {
    const view = viewOf(bytes);
    const version = view.getInt32(start);
    if (version !== 3 && version !== 4) return skipTransactionMeta(view, start);
    this.beginTransaction(transaction);
    let at = skipChanges(view, skipExtensionPoint(view, start + 4));
    if (version === 3) {
      at = skipChanges(view, skipList(view, at, skipOperationMeta));
      if (!present(view, at)) return at + 4;
      at = this.operationEvents(bytes, skipSorobanTransactionMetaExt(view, at + 4));
      return skipList(view, skipScVal(view, at), skipDiagnosticEvent);
    }
    const operations = count(view, at);
    at += 4;
    for (let operation = 0; operation < operations; operation++) {
      at = this.operationEvents(bytes, skipChanges(view, skipExtensionPoint(view, at)));
    }
    at = skipChanges(view, at);
    at = present(view, at) ? skipSorobanTransactionMetaV2(view, at + 4) : at + 4;
    // Diagnostics repeat the events, rolled-back ones too, and are never reported.
    return skipList(view, this.feeEvents(bytes, at), skipDiagnosticEvent);
  }

  private operationEvents(bytes: Buffer, start: number): number {
    this.beginOperation();
    return skipList(viewOf(bytes), start, (view, at) => {
      const end = skipContractEvent(view, at);
      this.addEvent(bytes, at);
      return end;
    });
  }

  private feeEvents(bytes: Buffer, start: number): number {
    return skipList(viewOf(bytes), start, (view, at) => {
      const end = skipContractEvent(view, at + 4);
      this.addFeeEvent(bytes, at);
      return end;
    });
  }

  private add(list: MetaEvent[], bytes: Buffer, at: number, txPlace: number, opPlace: number, index: number): void {
    const view = viewOf(bytes);
    const typeAt = eventTypeAt(view, at);
    if (view.getInt32(typeAt) === DIAGNOSTIC) return;
    const contractAt = typeAt === at + 8 ? -1 : at + 8;
    if (this.isWanted?.(bytes, contractAt, at) === false) return;
    list.push(new MetaEvent(bytes, contractAt, typeAt, this.transaction, this.ledger, txPlace, opPlace, index));
  }
}

/** Most of a ledger is these lists, so they get a loop with a direct call. */
export function skipChanges(view: DataView, start: number): number {
  let at = start + 4;
  for (let left = count(view, start); left > 0; left--) at = skipLedgerEntryChange(view, at);
  return at;
}
