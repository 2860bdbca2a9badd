import type { OperationResult } from "../../xdr/operations.generated.js";
import { XdrError } from "../../xdr/walk.js";
import type { EnvelopeView, OperationView } from "../views.js";
import type { EntryChanges } from "./entry-changes.js";

/** A classic operation of a successful transaction, with all that the ledger recorded of it. */
export interface AppliedOperation {
  readonly operation: OperationView;
  readonly envelope: EnvelopeView;
  /** The operation's source, in M form if it was given so. */
  readonly source: string;
  readonly result: OperationResult | undefined;
  readonly changes: EntryChanges;
}

/** An entry that the operation cannot have left alone. To guess without it would report a wrong amount. */
export function required<Entry>(entry: Entry | undefined, kind: string): Entry {
  if (entry === undefined) throw new XdrError(`a successful operation's changes lack its ${kind}`);
  return entry;
}
