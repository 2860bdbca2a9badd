import { skipLedgerKey, skipOperationBody, skipSorobanTransactionDataExt } from "../../xdr/skip.generated.js";
import { type Skip, skipList, viewOf } from "../../xdr/walk.js";
import type { OperationView } from "../views.js";

const CONTRACT_DATA = 6;
const CONTRACT_ADDRESS = 1;
const INSTANCE_KEY = 20;

/**
 * Where the id of each contract starts whose instance is in the footprint. No other contract can run in the transaction.
 * The footprint follows the last operation, which a Soroban transaction's only one is. The envelope must have been walked.
 */
export function instancesInFootprint({ bytes, bodyAt }: OperationView): number[] {
  const view = viewOf(bytes);
  const extensionAt = skipOperationBody(view, bodyAt);
  if (view.getInt32(extensionAt) === 0) return [];
  const ids: number[] = [];
  const key: Skip = (_, at) => {
    const isOfContract = view.getInt32(at) === CONTRACT_DATA && view.getInt32(at + 4) === CONTRACT_ADDRESS;
    if (isOfContract && view.getInt32(at + 40) === INSTANCE_KEY) ids.push(at + 8);
    return skipLedgerKey(view, at);
  };
  const readWriteAt = skipList(view, skipSorobanTransactionDataExt(view, extensionAt + 4), key);
  skipList(view, readWriteAt, key);
  return ids;
}
