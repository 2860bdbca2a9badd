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
} from "../../xdr/skip.generated.js";
import { present, type Skip, skipList, viewOf } from "../../xdr/walk.js";
import { skipChanges } from "../meta-events.js";
import type { DiagnosticView } from "../views.js";

/** Adds the diagnostic events of the TransactionMeta at `start` to `found`, and returns where the meta ends. */
export function walkDiagnostics(bytes: Buffer, start: number, found: DiagnosticView[]): number {
  const view = viewOf(bytes);
  const version = view.getInt32(start);
  if (version !== 3 && version !== 4) return skipTransactionMeta(view, start);
  const diagnostic: Skip = (_, at) => {
    found.push({ bytes, at });
    return skipDiagnosticEvent(view, at);
  };
  const operationsAt = skipChanges(view, skipExtensionPoint(view, start + 4));
  const operationsEnd = skipList(view, operationsAt, version === 3 ? skipOperationMeta : skipOperationMetaV2);
  const sorobanAt = skipChanges(view, operationsEnd);
  const hasSoroban = present(view, sorobanAt);
  if (version === 4) {
    const feeEventsAt = hasSoroban ? skipSorobanTransactionMetaV2(view, sorobanAt + 4) : sorobanAt + 4;
    return skipList(view, skipList(view, feeEventsAt, skipTransactionEvent), diagnostic);
  }
  if (!hasSoroban) return sorobanAt + 4;
  const returnValueAt = skipList(view, skipSorobanTransactionMetaExt(view, sorobanAt + 4), skipContractEvent);
  return skipList(view, skipScVal(view, returnValueAt), diagnostic);
}
