/** The places that getEvents gives to fee events, which belong to no operation. */
export const BEFORE_ALL_TRANSACTIONS = 0;
export const AFTER_ALL_TRANSACTIONS = 0xf_ffff;
export const AFTER_ALL_OPERATIONS = 0xfff;

const THREE_DIGITS = Array.from({ length: 1000 }, (_, value) => `${value}`.padStart(3, "0"));

function sixDigits(value: number): string {
  return THREE_DIGITS[Math.floor(value / 1000)]! + THREE_DIGITS[value % 1000]!;
}

/** The upper digits of the last TOID, which hundreds of transactions in a row share. */
let upper = { value: -1, digits: "" };

/** The 19 digits that place an operation on the chain: 32 bits of ledger, 20 of transaction and 12 of operation. */
export function toid(ledger: number, transaction: number, operation: number): string {
  // The sum is beyond 2^53, so it is worked out in two decimal halves, using 2^32 = 4294 * 10^6 + 967296.
  const low = ledger * 967_296 + transaction * 4096 + operation;
  const carry = Math.floor(low / 1e6);
  const value = ledger * 4294 + carry;
  if (value !== upper.value) upper = { value, digits: `${value}`.padStart(13, "0") };
  return upper.digits + sixDigits((low - carry * 1e6) | 0);
}

/** What follows the TOID in the id of one of several things at a place. */
export function indexSuffix(index: number): string {
  return index < 1000 ? `-0000000${THREE_DIGITS[index]}` : `-${`${index}`.padStart(10, "0")}`;
}

export function eventId(ledger: number, transaction: number, operation: number, index: number): string {
  // A sum of strings is left in pieces, and costs more to read than this does to join.
  return [toid(ledger, transaction, operation), indexSuffix(index)].join("");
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
