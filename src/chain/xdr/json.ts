import { getOrAdd } from "../../base/get-or-add.js";
import { printable } from "../../base/printable.js";

/** Room for everything in a busy ledger. Memory that is never written to costs nothing. */
const CAPACITY = 4 * 1024 * 1024;
const LINE_END = 0x0a;
const QUOTE = 0x22;
const COMMA = 0x2c;
const COLON = 0x3a;
const OPENING_BRACKET = 0x5b;
const BACKSLASH = 0x5c;
const CLOSING_BRACKET = 0x5d;
const OPENING_BRACE = 0x7b;
const CLOSING_BRACE = 0x7d;
// oxlint-disable-next-line typescript/unbound-method -- It is only used through `call`.
const hasOwn = Object.prototype.hasOwnProperty;

/** 1 for each UTF-16 code unit that is not written as one byte of the same value. */
const IS_SPECIAL = new Uint8Array(0x1_0000).fill(1).fill(0, 0x20, 0x7f);
IS_SPECIAL[QUOTE] = 1;
IS_SPECIAL[BACKSLASH] = 1;

// Joining a record from dozens of small strings costs several times what copying their characters here does. The buffer
// never grows, since V8 compiles a constant one's address into the code. Beyond its end, a write is lost or throws.
const buffer = Buffer.allocUnsafeSlow(CAPACITY);
const view = new DataView(buffer.buffer);
/** A `toJSON` method or a getter may ask for JSON in the middle of a value. */
let isInUse = false;

/**
 * Where `,"key":value` was last written. Lines mostly repeat those above them, and bytes are copied several times faster
 * than strings are read.
 */
class Field {
  value: unknown = undefined;
  start = 0;
  valueAt = 0;
  end = 0;
  /** The field that came first in its value then, and the one that came after it. */
  private first: Field = this;
  private next: Field = this;

  constructor(
    readonly key = "",
    private readonly byKey = new Map<string, Field>(),
  ) {}

  firstIn(key: string): Field {
    if (this.first.key !== key) this.first = this.named(key);
    return this.first;
  }

  followedBy(key: string): Field {
    if (this.next.key !== key) this.next = this.named(key);
    return this.next;
  }

  private named(key: string): Field {
    return getOrAdd(this.byKey, key, () => new Field(key, this.byKey));
  }
}

// Each of these writes from `start` and gives where it stopped. `parent` is set while lines are written for printing.

function putAgain(start: number, from: number, to: number): number {
  const distance = start - from;
  for (let at = from; at < to; at += 8) {
    view.setInt32(at + distance, view.getInt32(at, true), true);
    view.setInt32(at + distance + 4, view.getInt32(at + 4, true), true);
  }
  return to + distance;
}

function putAscii(start: number, text: string): number {
  for (let index = 0; index < text.length; index++) buffer[start + index] = text.charCodeAt(index);
  return start + text.length;
}

function putString(start: number, text: string, parent: Field | undefined): number {
  const { length } = text;
  let special = 0;
  let index = 0;
  for (; index + 4 <= length; index += 4) {
    const first = text.charCodeAt(index);
    const second = text.charCodeAt(index + 1);
    const third = text.charCodeAt(index + 2);
    const fourth = text.charCodeAt(index + 3);
    special |= IS_SPECIAL[first]! | IS_SPECIAL[second]! | IS_SPECIAL[third]! | IS_SPECIAL[fourth]!;
    view.setInt32(start + 1 + index, first | (second << 8) | (third << 16) | (fourth << 24), true);
  }
  for (; index < length; index++) {
    const code = text.charCodeAt(index);
    special |= IS_SPECIAL[code]!;
    buffer[start + 1 + index] = code;
  }
  if (special !== 0) return putEscaped(start, text, parent);
  buffer[start] = QUOTE;
  buffer[start + 1 + length] = QUOTE;
  return start + length + 2;
}

function putEscaped(start: number, text: string, parent: Field | undefined): number {
  // printable() writes \uXXXX, so JSON stays JSON and means the same.
  const json = parent ? printable(JSON.stringify(text)) : JSON.stringify(text);
  buffer.write(json, start);
  return start + Buffer.byteLength(json);
}

function putList(start: number, items: readonly unknown[], parent: Field | undefined): number {
  buffer[start] = OPENING_BRACKET;
  let at = start + 1;
  for (let index = 0; index < items.length; index++) {
    if (index > 0) buffer[at++] = COMMA;
    at = put(at, items[index], parent);
  }
  buffer[at] = CLOSING_BRACKET;
  return at + 1;
}

function putRecord(start: number, record: Record<string, unknown>, parent: Field | undefined): number {
  if (typeof record.toJSON === "function") return put(start, record.toJSON(), parent);
  let at = start;
  let field: Field | undefined;
  // V8 reads fields fastest in this form of loop, with this form of test.
  for (const key in record) {
    if (!hasOwn.call(record, key)) continue;
    const value = record[key];
    if (value === undefined || typeof value === "function") continue;
    const fieldAt = at;
    field = field ? field.followedBy(key) : parent?.firstIn(key);
    at = field ? putField(at, field, value) : put(putKey(at, key, undefined), value, undefined);
    // A field may have been copied from the start of a record, or from its middle.
    buffer[fieldAt] = fieldAt === start ? OPENING_BRACE : COMMA;
  }
  if (at === start) buffer[at++] = OPENING_BRACE;
  buffer[at] = CLOSING_BRACE;
  return at + 1;
}

/** It leaves a byte for the brace or comma. */
function putKey(start: number, key: string, parent: Field | undefined): number {
  const at = putString(start + 1, key, parent);
  buffer[at] = COLON;
  return at + 1;
}

function putField(start: number, field: Field, value: unknown): number {
  if (value === field.value) return putAgain(start, field.start, field.end);
  const valueAt = field.end > 0 ? putAgain(start, field.start, field.valueAt) : putKey(start, field.key, field);
  const end = typeof value === "string" ? putString(valueAt, value, field) : put(valueAt, value, field);
  field.value = value;
  field.start = start;
  field.valueAt = valueAt;
  field.end = end;
  return end;
}

function put(start: number, value: unknown, parent: Field | undefined): number {
  if (typeof value === "string") return putString(start, value, parent);
  if (typeof value === "bigint") return putString(start, value.toString(), parent);
  if (typeof value === "boolean" || Number.isFinite(value)) return putAscii(start, String(value));
  if (typeof value !== "object" || value === null) return putAscii(start, "null");
  if (Array.isArray(value)) return putList(start, value, parent);
  return putRecord(start, value as Record<string, unknown>, parent);
}

/** Undefined if the buffer is in use, or has no room for the value and a byte more. */
function tryPut(start: number, value: unknown, parent: Field | undefined): number | undefined {
  if (isInUse) return undefined;
  isInUse = true;
  try {
    const end = put(start, value, parent);
    return end < CAPACITY ? end : undefined;
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  } finally {
    isInUse = false;
  }
}

function withReplacer(value: unknown): string {
  return JSON.stringify(value, (_key, field: unknown) => (typeof field === "bigint" ? `${field}` : field)) ?? "null";
}

/**
 * JSON.stringify, with each bigint as a decimal string. A replacer does the same at a fraction of the speed.
 *
 * @example
 * toJson({ amount: 100n }); // '{"amount":"100"}'
 */
export function toJson(value: unknown): string {
  const end = tryPut(0, value, undefined);
  return end === undefined ? withReplacer(value) : buffer.toString("utf8", 0, end);
}

/** Each record as `toJson` gives it, and a line end, in UTF-8 that cannot steer a terminal. */
export function toJsonLines(records: readonly unknown[]): Buffer {
  const earlier: Buffer[] = [];
  let root = new Field();
  let size = 0;
  for (const record of records) {
    const end = tryPut(size, record, root);
    if (end === undefined) {
      earlier.push(Buffer.from(buffer.subarray(0, size)), Buffer.from(`${printable(withReplacer(record))}\n`));
      root = new Field();
      size = 0;
    } else {
      buffer[end] = LINE_END;
      size = end + 1;
    }
  }
  return Buffer.concat([...earlier, buffer.subarray(0, size)]);
}
