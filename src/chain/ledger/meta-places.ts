import {
  skipContractEvent,
  skipDiagnosticEvent,
  skipExtensionPoint,
  skipOperationMeta,
  skipOperationMetaV2,
  skipScVal,
  skipSorobanTransactionMetaExt,
  skipSorobanTransactionMetaV2,
  skipTransactionEvent,
  skipTransactionMeta,
} from "../xdr/skip.generated.js";
import { present, type Skip, skipList, viewOf } from "../xdr/walk.js";
import { skipChanges } from "./meta-events.js";
import type { DiagnosticView } from "./views.js";

/** Where the lists of LedgerEntryChanges in a TransactionMeta start. */
export interface MetaPlaces {
  readonly bytes: Buffer;
  readonly metaVersion: number;
  /** One for each operation, or none if the transaction failed. */
  readonly operations: readonly number[];
  /** From meta v2. It holds a refund before protocol 23. */
  readonly afterTransaction: number | undefined;
}

/** Walks a TransactionMeta again. Few are asked about, and noting these in the first walk would slow every ledger. */
export function metaPlaces(bytes: Buffer, metaAt: number): MetaPlaces {
  const view = viewOf(bytes);
  const version = view.getInt32(metaAt);
  let at = metaAt + 4;
  if (version >= 3) at = skipExtensionPoint(view, at);
  if (version >= 1) at = skipChanges(view, at);

  const operations: number[] = [];
  const operationsEnd = skipList(view, at, (_, operationAt) => {
    operations.push(version === 4 ? skipExtensionPoint(view, operationAt) : operationAt);
    return (version === 4 ? skipOperationMetaV2 : skipOperationMeta)(view, operationAt);
  });
  return { bytes, metaVersion: version, operations, afterTransaction: version >= 2 ? operationsEnd : undefined };
}

/** Adds the diagnostic events of the TransactionMeta at `start` to `found`, and returns where the meta ends. */
export function walkDiagnostics(bytes: Buffer, start: number, found: DiagnosticView[]): number {
  const view = viewOf(bytes);
  const version = view.getInt32(start);
  const changesAt = version === 3 || version === 4 ? metaPlaces(bytes, start).afterTransaction : undefined;
  if (changesAt === undefined) return skipTransactionMeta(view, start);
  const diagnostic: Skip = (_, at) => {
    found.push({ bytes, at });
    return skipDiagnosticEvent(view, at);
  };
  const sorobanAt = skipChanges(view, changesAt);
  const hasSoroban = present(view, sorobanAt);
  if (version === 4) {
    const feeEventsAt = hasSoroban ? skipSorobanTransactionMetaV2(view, sorobanAt + 4) : sorobanAt + 4;
    return skipList(view, skipList(view, feeEventsAt, skipTransactionEvent), diagnostic);
  }
  if (!hasSoroban) return sorobanAt + 4;
  const returnValueAt = skipList(view, skipSorobanTransactionMetaExt(view, sorobanAt + 4), skipContractEvent);
  return skipList(view, skipScVal(view, returnValueAt), diagnostic);
}
