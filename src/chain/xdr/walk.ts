import { SiderealError } from "../../base/errors.js";

/** stellar-core reads no deeper than this, so nothing that reached a ledger is refused. */
export const MAX_WALK_DEPTH = 1000;

/** Bytes that are not the XDR that they should be. */
export class XdrError extends SiderealError {
  constructor(message: string) {
    super("malformed_xdr", message);
  }
}

/** An arm that the schema lacks, or a length over its limit: what the XDR of a later protocol looks like. */
export class UnknownXdrError extends XdrError {}

export function endsEarly(): XdrError {
  return new XdrError("the data ends in the middle of a value");
}

export function tooDeep(limit: number, at: number): XdrError {
  return new XdrError(`values are nested more than ${limit} deep at byte ${at}`);
}

export function unknownArm(type: string, view: DataView, at: number): XdrError {
  return new UnknownXdrError(`unknown ${type} ${view.getInt32(at)} at byte ${at}`);
}

/** The length or count at `at`. Nothing is allocated by it: a walk that runs off the end throws at its next read. */
export function length(view: DataView, at: number, limit: number): number {
  const value = view.getInt32(at);
  if (value < 0 || value > limit) throw tooLong(value, limit, at);
  return value;
}

function tooLong(value: number, limit: number, at: number): XdrError {
  return new UnknownXdrError(`the length ${value >>> 0} at byte ${at} is over the limit of ${limit}`);
}

/** The flag of an optional value. */
export function present(view: DataView, at: number): boolean {
  const flag = view.getInt32(at);
  if (flag >>> 1 !== 0) throw unknownArm("flag", view, at);
  return flag === 1;
}

let lastBytes: Uint8Array | undefined;
let lastView: DataView = new DataView(new ArrayBuffer(0));

/** A DataView reads a big-endian word in one instruction but is slow to make, and callers stay on one buffer. */
export function viewOf(bytes: Uint8Array): DataView {
  if (bytes !== lastBytes) {
    lastView = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    lastBytes = bytes;
  }
  return lastView;
}

/** Moves past one value and returns where it ends, which may lie beyond the view: call it through `walk`. */
export type Skip = (view: DataView, at: number) => number;

/** Where the value at `at` ends. Throws XdrError unless all of it is there. */
export function walk(bytes: Uint8Array, at: number, skip: Skip): number {
  let end: number;
  try {
    end = skip(viewOf(bytes), at);
  } catch (error) {
    // The view's own bounds check is the skippers' length check.
    throw error instanceof RangeError ? endsEarly() : error;
  }
  if (end > bytes.length) throw endsEarly();
  return end;
}

/** Throws XdrError unless `bytes` is exactly one value. */
export function walkWhole(bytes: Uint8Array, skip: Skip): void {
  const end = walk(bytes, 0, skip);
  if (end < bytes.length) throw new XdrError(`${bytes.length - end} bytes are left over after byte ${end}`);
}

/** The count of an array that has no stated limit. */
export function count(view: DataView, at: number): number {
  return length(view, at, 0x7fff_fff0);
}

export function skipList(view: DataView, start: number, skip: Skip): number {
  let at = start + 4;
  for (let left = count(view, start); left > 0; left--) at = skip(view, at);
  return at;
}
