import { printable } from "../../base/printable.js";

const USUAL_CAPACITY = 64 * 1024;
/** Room for everything in a busy ledger. */
const KEPT_CAPACITY = 4 * 1024 * 1024;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
// oxlint-disable-next-line typescript/unbound-method -- It is only used through `call`.
const hasOwn = Object.prototype.hasOwnProperty;

// Joining a record from dozens of small strings costs several times what copying their characters here does.
let buffer = Buffer.allocUnsafe(USUAL_CAPACITY);
let size = 0;
let isForPrinting = false;

function reserve(bytes: number): void {
  if (size + bytes <= buffer.length) return;
  const larger = Buffer.allocUnsafe((size + bytes) * 2);
  buffer.copy(larger, 0, 0, size);
  buffer = larger;
}

function putMark(mark: string): void {
  reserve(1);
  buffer[size++] = mark.charCodeAt(0);
}

function putAscii(text: string): void {
  reserve(text.length);
  for (let index = 0; index < text.length; index++) buffer[size++] = text.charCodeAt(index);
}

function putString(text: string): void {
  reserve(text.length + 2);
  const bytes = buffer;
  let at = size;
  bytes[at++] = QUOTE;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code < 0x20 || code > 0x7e || code === QUOTE || code === BACKSLASH) return putEscaped(text);
    bytes[at++] = code;
  }
  bytes[at++] = QUOTE;
  size = at;
}

function putEscaped(text: string): void {
  // printable() writes \uXXXX, so JSON stays JSON and means the same.
  const json = isForPrinting ? printable(JSON.stringify(text)) : JSON.stringify(text);
  reserve(json.length * 3);
  size += buffer.write(json, size);
}

function putList(items: readonly unknown[]): void {
  putMark("[");
  for (let index = 0; index < items.length; index++) {
    if (index > 0) putMark(",");
    put(items[index]);
  }
  putMark("]");
}

function putRecord(record: Record<string, unknown>): void {
  if (typeof record.toJSON === "function") return put(record.toJSON());
  let opening = "{";
  // V8 reads fields fastest in this form of loop, with this form of test.
  for (const key in record) {
    if (!hasOwn.call(record, key)) continue;
    const field = record[key];
    if (field === undefined || typeof field === "function") continue;
    putMark(opening);
    putString(key);
    putMark(":");
    put(field);
    opening = ",";
  }
  putAscii(opening === "{" ? "{}" : "}");
}

function put(value: unknown): void {
  if (typeof value === "string") putString(value);
  else if (typeof value === "bigint") putString(value.toString());
  else if (typeof value === "boolean" || Number.isFinite(value)) putAscii(String(value));
  else if (typeof value !== "object" || value === null) putAscii("null");
  else if (Array.isArray(value)) putList(value);
  else putRecord(value as Record<string, unknown>);
}

/**
 * JSON.stringify, with each bigint as a decimal string. A replacer would do the same at a fraction of the speed.
 *
 * @example
 * toJson({ amount: 100n }); // '{"amount":"100"}'
 */
export function toJson(value: unknown): string {
  return written(put, value, false).toString();
}

/** Each record as `toJson` gives it, and a line end, in UTF-8 that cannot steer a terminal. */
export function toJsonLines(records: readonly unknown[]): Buffer {
  return Buffer.from(written(putLines, records, true));
}

function putLines(records: readonly unknown[]): void {
  for (const record of records) {
    put(record);
    putMark("\n");
  }
}

/** The bytes hold until the next call. */
function written<T>(write: (value: T) => void, value: T, forPrinting: boolean): Buffer {
  // A `toJSON` method may call this again, so each call writes after whatever is there.
  const start = size;
  const outer = isForPrinting;
  isForPrinting = forPrinting;
  try {
    write(value);
    return buffer.subarray(start, size);
  } finally {
    size = start;
    isForPrinting = outer;
    if (start === 0 && buffer.length > KEPT_CAPACITY) buffer = Buffer.allocUnsafe(USUAL_CAPACITY);
  }
}
