/** The parts of a LedgerCloseMeta whose start an outline notes. */
export const Mark = {
  envelope: 0,
  /** The list of what each transaction did. */
  results: 1,
  /** For each transaction, these three follow one another: its TransactionResultPair, its fee's changes, its meta. */
  result: 2,
  fee: 3,
  meta: 4,
  /** The list of one operation's events. */
  operation: 5,
  event: 6,
  /** A TransactionEvent: a stage, then an event. */
  feeEvent: 7,
} as const;

/** Where the generator puts each mark: at a type, at a field, or at each element of a field. */
export const MARKED_PLACES: ReadonlyMap<string, number> = new Map([
  ["TransactionEnvelope", Mark.envelope],
  ...["V0", "V1", "V2"].map((version) => [`LedgerCloseMeta${version}.txProcessing`, Mark.results] as const),
  ...["TransactionResultMeta", "TransactionResultMetaV1"].flatMap((type) => [
    [`${type}.result`, Mark.result] as const,
    [`${type}.feeProcessing`, Mark.fee] as const,
    [`${type}.txApplyProcessing`, Mark.meta] as const,
  ]),
  // Meta v3 has events only for a contract call, which is its transaction's one operation.
  ...["SorobanTransactionMeta", "OperationMetaV2"].flatMap((type) => [
    [`${type}.events`, Mark.operation] as const,
    [`${type}.events[]`, Mark.event] as const,
  ]),
  ["TransactionMetaV4.events[]", Mark.feeEvent],
]);
