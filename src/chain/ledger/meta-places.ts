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
import { present, type Skip, skipList, viewOf, walk } from "../xdr/walk.js";
import { skipChanges } from "./meta-events.js";
import type { XdrPlace } from "./views.js";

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

/** Where the optional Soroban part of the TransactionMeta at `start` is. Only v3 and v4 have one. */
function sorobanPartAt(bytes: Buffer, start: number): number | undefined {
  const version = viewOf(bytes).getInt32(start);
  const changesAt = version === 3 || version === 4 ? metaPlaces(bytes, start).afterTransaction : undefined;
  return changesAt === undefined ? undefined : skipChanges(viewOf(bytes), changesAt);
}

/** In the Soroban part of meta v3, the return value follows an extension and the events. */
function skipToReturnValue(view: DataView, at: number): number {
  return skipList(view, skipSorobanTransactionMetaExt(view, at), skipContractEvent);
}

/** The ScVal that the host function returned, if the TransactionMeta at `start` has one. Throws XdrError. */
export function returnValueIn(bytes: Buffer, start: number): XdrPlace | undefined {
  let found: XdrPlace | undefined;
  walk(bytes, start, (view) => {
    const sorobanAt = sorobanPartAt(bytes, start);
    if (sorobanAt === undefined || !present(view, sorobanAt)) return start;
    const isOptional = view.getInt32(start) === 4;
    const at = (isOptional ? skipSorobanTransactionMetaExt : skipToReturnValue)(view, sorobanAt + 4);
    if (isOptional && !present(view, at)) return at;
    found = { bytes, at: isOptional ? at + 4 : at };
    return found.at;
  });
  return found;
}

/** Adds the diagnostic events of the TransactionMeta at `start` to `found`, and returns where the meta ends. */
export function walkDiagnostics(bytes: Buffer, start: number, found: XdrPlace[]): number {
  const view = viewOf(bytes);
  const sorobanAt = sorobanPartAt(bytes, start);
  if (sorobanAt === undefined) return skipTransactionMeta(view, start);
  const diagnostic: Skip = (_, at) => {
    found.push({ bytes, at });
    return skipDiagnosticEvent(view, at);
  };
  const hasSoroban = present(view, sorobanAt);
  if (view.getInt32(start) === 4) {
    const feeEventsAt = hasSoroban ? skipSorobanTransactionMetaV2(view, sorobanAt + 4) : sorobanAt + 4;
    return skipList(view, skipList(view, feeEventsAt, skipTransactionEvent), diagnostic);
  }
  if (!hasSoroban) return sorobanAt + 4;
  return skipList(view, skipScVal(view, skipToReturnValue(view, sorobanAt + 4)), diagnostic);
}
