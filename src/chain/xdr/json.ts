import { getOrAdd } from "../../base/get-or-add.js";
import { printable } from "../../base/printable.js";

const USUAL_CAPACITY = 64 * 1024;
/** Room for everything in a busy ledger. */
const KEPT_CAPACITY = 4 * 1024 * 1024;
const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const OPENING_BRACE = 0x7b;
// oxlint-disable-next-line typescript/unbound-method -- It is only used through `call`.
const hasOwn = Object.prototype.hasOwnProperty;

/** Where `,"key":value` was last written. */
interface Field {
  readonly key: string;
  value: unknown;
  start: number;
  valueAt: number;
  end: number;
  /** The field that came after it then. */
  next: Field | undefined;
}

/** Lines mostly repeat those above them, and bytes are copied several times faster than strings are read. */
class Repeats {
  private readonly fields = new Map<string, Field>();
  private last: Field = this.fieldNamed("");

  nextField(key: string): Field {
    const { last } = this;
    if (last.next?.key !== key) last.next = this.fieldNamed(key);
    this.last = last.next;
    return last.next;
  }

  private fieldNamed(key: string): Field {
    return getOrAdd(this.fields, key, () => ({ key, value: undefined, start: 0, valueAt: 0, end: 0, next: undefined }));
  }
}

// Joining a record from dozens of small strings costs several times what copying their characters here does.
let buffer: Buffer;
let view: DataView;
let capacity = 0;
let size = 0;
/** Set while lines are written for printing. */
let repeats: Repeats | undefined;

function allocate(bytes: number): void {
  // Whole words are copied, so up to three bytes are written beyond the end.
  const fresh = Buffer.allocUnsafeSlow(bytes + 3);
  if (size > 0) buffer.copy(fresh, 0, 0, size);
  buffer = fresh;
  view = new DataView(fresh.buffer);
  capacity = bytes;
}

allocate(USUAL_CAPACITY);

function reserve(bytes: number): void {
  if (size + bytes > capacity) allocate((size + bytes) * 2);
}

function putAgain(start: number, end: number): void {
  reserve(end - start);
  const words = view;
  const distance = size - start;
  for (let at = start; at < end; at += 4) words.setInt32(at + distance, words.getInt32(at, true), true);
  size = end + distance;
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
  const { length } = text;
  reserve(length + 2);
  const bytes = buffer;
  let at = size;
  bytes[at++] = QUOTE;
  for (let index = 0; index < length; index++) {
    const code = text.charCodeAt(index);
    if (code < 0x20 || code > 0x7e || code === QUOTE || code === BACKSLASH) return putEscaped(text);
    bytes[at++] = code;
  }
  bytes[at++] = QUOTE;
  size = at;
}

function putEscaped(text: string): void {
  // printable() writes \uXXXX, so JSON stays JSON and means the same.
  const json = repeats ? printable(JSON.stringify(text)) : JSON.stringify(text);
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
  const start = size;
  // V8 reads fields fastest in this form of loop, with this form of test.
  for (const key in record) {
    if (!hasOwn.call(record, key)) continue;
    const value = record[key];
    if (value === undefined || typeof value === "function") continue;
    const fieldAt = size;
    if (repeats) putField(repeats.nextField(key), value);
    else {
      putKey(key);
      put(value);
    }
    // A field may have been copied from the start of a record, or from its middle.
    buffer[fieldAt] = fieldAt === start ? OPENING_BRACE : COMMA;
  }
  if (size === start) putMark("{");
  putMark("}");
}

function putKey(key: string): void {
  putMark(",");
  putString(key);
  putMark(":");
}

function putField(field: Field, value: unknown): void {
  if (value === field.value) return putAgain(field.start, field.end);
  const start = size;
  if (field.end > 0) putAgain(field.start, field.valueAt);
  else putKey(field.key);
  const valueAt = size;
  if (typeof value === "string") putString(value);
  else put(value);
  field.value = value;
  field.start = start;
  field.valueAt = valueAt;
  field.end = size;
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
  return written(put, value, undefined).toString();
}

/** Each record as `toJson` gives it, and a line end, in UTF-8 that cannot steer a terminal. */
export function toJsonLines(records: readonly unknown[]): Buffer {
  return Buffer.from(written(putLines, records, new Repeats()));
}

function putLines(records: readonly unknown[]): void {
  for (const record of records) {
    put(record);
    putMark("\n");
  }
}

/** The bytes hold until the next call. */
function written<T>(write: (value: T) => void, value: T, ownRepeats: Repeats | undefined): Buffer {
  // A `toJSON` method may call this again, so each call writes after whatever is there.
  const start = size;
  const outer = repeats;
  repeats = ownRepeats;
  try {
    write(value);
    return buffer.subarray(start, size);
  } finally {
    size = start;
    repeats = outer;
    if (start === 0 && capacity > KEPT_CAPACITY) allocate(USUAL_CAPACITY);
  }
}
