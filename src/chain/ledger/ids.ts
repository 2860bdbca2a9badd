/** The places that getEvents gives to fee events, which belong to no operation. */
export const BEFORE_ALL_TRANSACTIONS = 0;
export const AFTER_ALL_TRANSACTIONS = 0xf_ffff;
export const AFTER_ALL_OPERATIONS = 0xfff;

/** The 19 digits that place an operation on the chain: 32 bits of ledger, 20 of transaction and 12 of operation. */
export function toid(ledger: number, transaction: number, operation: number): string {
  // The sum is beyond 2^53, so it is worked out in two decimal halves, using 2^32 = 4294 * 10^6 + 967296.
  const low = ledger * 967_296 + transaction * 4096 + operation;
  const carry = Math.floor(low / 1e6);
  return `${ledger * 4294 + carry}`.padStart(13, "0") + `${low - carry * 1e6}`.padStart(6, "0");
}

export function eventId(ledger: number, transaction: number, operation: number, index: number): string {
  return `${toid(ledger, transaction, operation)}-${`${index}`.padStart(10, "0")}`;
}

/** The ledger of a TOID, an event id or a getEvents cursor. */
export function ledgerOfCursor(cursor: string): number | undefined {
  const digits = /^\d{1,19}/.exec(cursor)?.[0];
  return digits === undefined ? undefined : Number(BigInt(digits) >> 32n);
}

/** Where in its ledger an event's id puts it. */
export function placeOf(id: string): { transaction: number; operation: number } {
  const place = Number(BigInt.asUintN(32, BigInt(id.slice(0, 19))));
  return { transaction: place >>> 12, operation: place & 0xfff };
}

/** An event's position among those of its place. */
export function indexOf(id: string): number {
  return Number(id.slice(20));
}

/** The operation that an event's place names; undefined for a fee event's. */
export function operationAt(transaction: number, operation: number): number | undefined {
  const isFee =
    transaction === BEFORE_ALL_TRANSACTIONS ||
    transaction === AFTER_ALL_TRANSACTIONS ||
    operation === AFTER_ALL_OPERATIONS;
  return isFee ? undefined : operation;
}
