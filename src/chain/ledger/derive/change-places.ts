import {
  skipExtensionPoint,
  skipOperationMeta,
  skipOperationMetaV2,
  skipTransactionMeta,
  skipTransactionResultPair,
} from "../../xdr/skip.generated.js";
import { skipList, viewOf } from "../../xdr/walk.js";
import { skipChanges } from "../meta-events.js";

/** Where the lists of LedgerEntryChanges in a TransactionMeta start. */
export interface MetaPlaces {
  readonly bytes: Buffer;
  readonly metaVersion: number;
  /** One for each operation, or none if the transaction failed. */
  readonly operations: readonly number[];
  /** From meta v2. It holds a refund before protocol 23. */
  readonly afterTransaction: number | undefined;
}

/** A whole ledger has two more lists for each transaction. */
export interface ChangePlaces extends MetaPlaces {
  /** The charge, made before any transaction of the ledger is applied. */
  readonly fee: number;
  /** From LedgerCloseMeta v2. It holds a refund since protocol 23. */
  readonly afterAll: number | undefined;
}

/** Walks a TransactionResultMeta again, from its result on. Noting these in the first walk would slow every ledger. */
export function changePlaces(bytes: Buffer, resultAt: number, closeMetaVersion: number): ChangePlaces {
  const view = viewOf(bytes);
  const fee = skipTransactionResultPair(view, resultAt);
  const metaAt = skipChanges(view, fee);
  const afterAll = closeMetaVersion >= 2 ? skipTransactionMeta(view, metaAt) : undefined;
  return { ...metaPlaces(bytes, metaAt), fee, afterAll };
}

/** The TransactionMeta must have been walked. */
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
