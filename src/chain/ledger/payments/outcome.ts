import type { OperationResult } from "../../xdr/operations.generated.js";
import { walkWhole } from "../../xdr/walk.js";
import { EntryChanges } from "../derive/entry-changes.js";
import { MetaEvents } from "../meta-events.js";
import type { MetaPlaces } from "../meta-places.js";
import { Transaction } from "../transaction.js";
import type { EnvelopeView, EventView, OperationView } from "../views.js";

/** What came of an envelope. Each part is read when first needed, and once for all its operations. */
export class Outcome {
  private results: readonly OperationResult[] | undefined = undefined;
  private places: MetaPlaces | undefined = undefined;

  constructor(readonly envelope: EnvelopeView) {}

  /** A failed transaction may show successful results, all of which were undone. */
  get succeeded(): boolean {
    return this.envelope.transaction.status === "SUCCESS";
  }

  resultOf({ index }: OperationView): OperationResult | undefined {
    this.results ??= this.envelope.transaction.results;
    return this.results[index];
  }

  changesOf({ bytes, index }: OperationView): EntryChanges {
    const { transaction } = this.envelope;
    if (transaction instanceof Transaction) this.places ??= transaction.changePlaces();
    return new EntryChanges(this.places?.bytes ?? bytes, this.places?.operations[index]);
  }

  /** What contracts emitted, which every node records. Of their ids, only the index can be relied on. */
  contractEvents(): EventView[] {
    const { transaction } = this.envelope;
    const ofOperations = (events: readonly EventView[]) => events.filter(({ operation }) => operation !== undefined);
    if (!("metaBytes" in transaction && Buffer.isBuffer(transaction.metaBytes)))
      return ofOperations(transaction.events);
    // An item of getTransactions would walk its whole ledger's metas, and fail for a stranger's that cannot be read.
    const { metaBytes } = transaction;
    const own = new MetaEvents(0);
    walkWhole(metaBytes, () => own.walk(metaBytes, 0, transaction));
    return ofOperations(own.all());
  }
}
