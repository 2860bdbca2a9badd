/** The ledger of a TOID, an event id or a getEvents cursor. */
export function ledgerOfCursor(cursor: string): number | undefined {
  const toid = /^\d{1,19}/.exec(cursor)?.[0];
  return toid === undefined ? undefined : Number(BigInt(toid) >> 32n);
}

/** The getTransactions cursor that resumes after this transaction. */
export function transactionCursor(ledger: number, applicationOrder: number): string {
  return String((BigInt(ledger) << 32n) | (BigInt(applicationOrder) << 12n) | 1n);
}
