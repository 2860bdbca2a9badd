import { StrKey, xdr } from "@stellar/stellar-sdk";
import { base64, hex } from "./bytes.js";

export const LAST_TRANSACTION = 1_048_575;
export const LAST_OPERATION = 4095;

export type Processed = xdr.TransactionResultMeta | xdr.TransactionResultMetaV1;

export const toid = (ledger: number, tx: number, operation: number): bigint =>
  (BigInt(ledger) << 32n) + (BigInt(tx) << 12n) + BigInt(operation);

export const eventId = (position: bigint, index: number): string =>
  `${String(position).padStart(19, "0")}-${String(index).padStart(10, "0")}`;

export const succeeded = ({ result }: Processed): boolean =>
  result.result.result.type === "txSuccess" || result.result.result.type === "txFeeBumpInnerSuccess";

export function envelopesOf(meta: xdr.LedgerCloseMeta): xdr.TransactionEnvelope[] {
  if (meta.type === "v0") return meta.v0.txSet.txs;
  return meta.value.txSet.v1TxSet.phases.flatMap((phase) =>
    phase.type === "v0Components"
      ? phase.v0Components.flatMap((component) => component.txsMaybeDiscountedFee.txs)
      : phase.parallelTxsComponent.executionStages.flat(2),
  );
}

/** The events in any version of transaction meta. */
export function eventsOf(meta: xdr.TransactionMeta) {
  if (meta.type === "v4") {
    const { events, operations, diagnosticEvents } = meta.v4;
    return { fees: events, operations: operations.map((operation) => operation.events), diagnosticEvents };
  }
  const soroban = meta.type === "v3" ? meta.v3.sorobanMeta : null;
  return { fees: [], operations: soroban ? [soroban.events] : [], diagnosticEvents: soroban?.diagnosticEvents ?? [] };
}

export const sorobanMetaOf = ({ txApplyProcessing: meta }: Processed) =>
  meta.type === "v3" || meta.type === "v4" ? meta.value.sorobanMeta : null;

/** An event as getEvents gives it. */
export type NumberedEvent = ReturnType<typeof numberEvents>[number];

/** A transaction's events, each with the transaction and the operation that its id names. `order` counts from 1. */
function* placeEvents({ txApplyProcessing }: Processed, order: number): Generator<[xdr.ContractEvent, number, number]> {
  const { fees, operations } = eventsOf(txApplyProcessing);
  for (const { stage, event } of fees) {
    if (stage === xdr.TransactionEventStage.transactionEventStageBeforeAllTxs) yield [event, 0, 0];
    else if (stage === xdr.TransactionEventStage.transactionEventStageAfterTx) yield [event, order, LAST_OPERATION];
    else yield [event, LAST_TRANSACTION, 0];
  }
  for (const [operation, events] of operations.entries()) for (const event of events) yield [event, order, operation];
}

/** A ledger's events in id order: every charge, then each transaction's own, then every refund. */
export function numberEvents(meta: xdr.LedgerCloseMeta) {
  const { ledgerSeq: ledger, scpValue } = meta.value.ledgerHeader.header;
  const ledgerClosedAt = new Date(Number(scpValue.closeTime) * 1000).toISOString().replace(".000", "");
  const counters = new Map<bigint, number>();
  const numbered = [];
  for (const [index, processed] of meta.value.txProcessing.entries()) {
    for (const [event, transactionIndex, operationIndex] of placeEvents(processed, index + 1)) {
      const position = toid(ledger, transactionIndex, operationIndex);
      const count = counters.get(position) ?? 0;
      counters.set(position, count + 1);
      const { topics, data } = event.body.v0;
      numbered.push({
        type: event.type.name,
        ledger,
        ledgerClosedAt,
        contractId: event.contractId ? StrKey.encodeContract(event.contractId.value) : "",
        id: eventId(position, count),
        operationIndex,
        transactionIndex,
        txHash: hex(processed.result.transactionHash.value),
        inSuccessfulContractCall: succeeded(processed),
        topic: topics.length > 0 ? topics.map(base64) : undefined,
        value: base64(data),
      });
    }
  }
  return numbered.sort((a, b) => (a.id < b.id ? -1 : 1));
}

/** What getFeeStats counts: the inclusion fee of each Soroban transaction, and of each classic one by operation. */
export function inclusionFees(meta: xdr.LedgerCloseMeta): { classic: number[]; soroban: number[] } {
  const fees = { classic: [] as number[], soroban: [] as number[] };
  for (const processed of meta.value.txProcessing) {
    const { feeCharged, result } = processed.result.result;
    const ext = sorobanMetaOf(processed)?.ext;
    if (ext?.type === "v1") {
      const resources = ext.v1.totalNonRefundableResourceFeeCharged + ext.v1.totalRefundableResourceFeeCharged;
      fees.soroban.push(Number(feeCharged - resources));
    } else if (!ext) {
      const inner = "innerResultPair" in result ? result.innerResultPair.result.result : result;
      fees.classic.push(Math.floor(Number(feeCharged) / ("results" in inner ? inner.results.length || 1 : 1)));
    }
  }
  return fees;
}

/** The ledger as a node without EMIT_CLASSIC_EVENTS would have recorded it. */
export function withoutClassicEvents(meta: xdr.LedgerCloseMeta): xdr.LedgerCloseMeta {
  const wire = meta.toXdrObject();
  const { txProcessing } = "v0" in wire ? wire.v0 : "v1" in wire ? wire.v1 : wire.v2;
  for (const { txApplyProcessing: applied } of txProcessing) {
    if (!("v4" in applied)) continue;
    applied.v4.events = [];
    if (!applied.v4.sorobanMeta) for (const operation of applied.v4.operations) operation.events = [];
  }
  return xdr.LedgerCloseMeta.fromXdrObject(wire);
}
