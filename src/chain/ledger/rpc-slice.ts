import type { RpcEvent, RpcTransaction } from "../rpc/methods.js";
import { tryParseAddress } from "../xdr/address.js";
import { XdrReader } from "../xdr/reader.js";
import {
  skipScVal,
  skipTransactionEnvelope,
  skipTransactionMeta,
  skipTransactionResult,
} from "../xdr/skip.generated.js";
import { UnknownXdrError, walkWhole, XdrError } from "../xdr/walk.js";
import { Envelope, NewerEnvelopeError } from "./envelope.js";
import { operationAt, placeOf } from "./ids.js";
import { MetaEvents } from "./meta-events.js";
import { type MetaPlaces, metaPlaces, returnValueIn, walkDiagnostics } from "./meta-places.js";
import { Transaction } from "./transaction.js";
import type { EnvelopeView, EventView, LedgerSlice, LedgerStamp, TxStatus, XdrPlace } from "./views.js";

/** A node may leave an empty list out. */
type EventItem = Omit<RpcEvent, "topic"> & { topic?: string[] };
type TransactionItem = Omit<RpcTransaction, "diagnosticEventsXdr"> & { diagnosticEventsXdr?: string[] };

/** The ScVal, in base64. */
const VOID = "AAAAAQ==";

function layOut({ contractId, topic = [], value }: EventItem) {
  const contract = contractId ? tryParseAddress(contractId) : undefined;
  if (contractId && contract?.kind !== "contract") throw new XdrError("its contractId is not a contract address");
  const parts = contract ? [contract.payload] : [];
  const offsets: number[] = [];
  let size = contract ? 32 : 0;
  for (const encoded of [...topic, value]) {
    // Each is checked alone, so that a short topic cannot borrow bytes from the next.
    const part = Buffer.from(encoded, "base64");
    walkWhole(part, skipScVal);
    parts.push(part);
    offsets.push(size);
    size += part.length;
  }
  const dataAt = offsets.pop() ?? 0;
  return { bytes: Buffer.concat(parts, size), contractAt: contract ? 0 : -1, topicsAt: offsets, dataAt };
}

/** An item of getEvents. */
class ListedEvent implements EventView {
  readonly id: string;
  readonly type: "contract" | "system";
  readonly contractId: string;
  readonly txHash: string;
  private knownLayout: ReturnType<typeof layOut> | undefined = undefined;

  constructor(private readonly item: EventItem) {
    this.id = item.id;
    this.type = item.type;
    this.contractId = item.contractId;
    this.txHash = item.txHash;
  }

  private get layout() {
    this.knownLayout ??= layOut(this.item);
    return this.knownLayout;
  }

  get head(): EventView {
    return new ListedEvent({ ...this.item, topic: this.item.topic?.slice(0, 1), value: VOID });
  }

  get operation(): number | undefined {
    const { transaction, operation } = placeOf(this.id);
    return operationAt(transaction, operation);
  }

  /** Only successful operations leave events, so a node that no longer sends the flag means success. */
  get txStatus(): TxStatus | undefined {
    if (this.operation === undefined) return undefined;
    return this.item.inSuccessfulContractCall === false ? "FAILED" : "SUCCESS";
  }

  get bytes(): Buffer {
    return this.layout.bytes;
  }

  get contractAt(): number {
    return this.layout.contractAt;
  }

  get topicsAt(): readonly number[] {
    return this.layout.topicsAt;
  }

  get firstTopicAt(): number {
    return this.layout.topicsAt[0] ?? -1;
  }

  get dataAt(): number {
    return this.layout.dataAt;
  }
}

/** An item of getTransactions. */
class ListedTransaction extends Transaction {
  readonly order: number;
  readonly hash: string;
  readonly status: TxStatus;
  private knownEnvelope: Envelope | undefined = undefined;
  private knownMetaBytes: Buffer | undefined = undefined;

  constructor(
    private readonly item: TransactionItem,
    private readonly meta: () => MetaEvents,
  ) {
    super();
    this.order = item.applicationOrder;
    this.hash = item.txHash;
    this.status = item.status;
  }

  get envelope(): EnvelopeView {
    if (!this.knownEnvelope) {
      const bytes = Buffer.from(this.item.envelopeXdr, "base64");
      try {
        walkWhole(bytes, skipTransactionEnvelope);
      } catch (error) {
        throw error instanceof UnknownXdrError ? new NewerEnvelopeError(error, bytes, this) : error;
      }
      this.knownEnvelope = new Envelope(bytes, 0, { transactionOf: () => this });
    }
    return this.knownEnvelope;
  }

  get events(): readonly EventView[] {
    return this.meta().of(this);
  }

  get metaBytes(): Buffer {
    this.knownMetaBytes ??= Buffer.from(this.item.resultMetaXdr, "base64");
    return this.knownMetaBytes;
  }

  changePlaces(): MetaPlaces {
    walkWhole(this.metaBytes, skipTransactionMeta);
    return metaPlaces(this.metaBytes, 0);
  }

  /**
   * stellar-rpc lists the meta's diagnostics a second time. The list serves if a provider has trimmed the meta, or if
   * the meta holds something of a later protocol, which spoils all that follows it there but only one item of the list.
   */
  get diagnostics(): readonly XdrPlace[] {
    const { diagnosticEventsXdr: listed = [] } = this.item;
    const meta = this.metaBytes;
    const inMeta: XdrPlace[] = [];
    try {
      if (meta.length > 0) walkWhole(meta, () => walkDiagnostics(meta, 0, inMeta));
      if (inMeta.length >= listed.length) return inMeta;
    } catch (error) {
      if (!(error instanceof UnknownXdrError) || listed.length === 0) throw error;
    }
    return listed.map((event) => ({ bytes: Buffer.from(event, "base64"), at: 0 }));
  }

  /** A provider may leave the meta out. */
  get returnValue(): XdrPlace | undefined {
    return this.item.resultMetaXdr ? returnValueIn(this.metaBytes, 0) : undefined;
  }

  protected result(): XdrReader {
    const bytes = Buffer.from(this.item.resultXdr, "base64");
    walkWhole(bytes, skipTransactionResult);
    return new XdrReader(bytes);
  }
}

/**
 * One ledger's items from getEvents and getTransactions, as a slice. No XDR is touched until it is read. The ids of a
 * transaction's own fee events count from the ledger's first transaction, so give all of them.
 */
export function rpcSlice(
  { sequence, closeTime }: LedgerStamp,
  items: { readonly events?: readonly EventItem[]; readonly transactions?: readonly TransactionItem[] },
): LedgerSlice {
  const { transactions } = readTransactions(sequence, items.transactions ?? []);
  const events = (items.events ?? []).map((item) => new ListedEvent(item));
  return { sequence, closeTime, transactions, events };
}

/** The metas are walked together, when the first is needed. */
export function readTransactions(sequence: number, items: readonly TransactionItem[]) {
  let walked: MetaEvents | undefined;
  const meta = (): MetaEvents => {
    if (walked) return walked;
    const events = new MetaEvents(sequence);
    for (const transaction of transactions) {
      const bytes = transaction.metaBytes;
      walkWhole(bytes, () => events.walk(bytes, 0, transaction));
    }
    walked = events;
    return events;
  };
  const transactions = items.map((item) => new ListedTransaction(item, meta));
  return { transactions, meta };
}
