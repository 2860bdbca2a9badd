import { XdrReader } from "./reader.js";
import { readContractExecutable, readScError } from "./scval-parts.generated.js";
import { skipScVal } from "./skip.generated.js";
import type { AddressFormat, Value } from "./value.js";
import { viewOf, walk } from "./walk.js";

/** The first word of an ScVal. */
export const ScType = {
  bool: 0,
  void: 1,
  error: 2,
  u32: 3,
  i32: 4,
  u64: 5,
  i64: 6,
  timepoint: 7,
  duration: 8,
  u128: 9,
  i128: 10,
  u256: 11,
  i256: 12,
  bytes: 13,
  string: 14,
  symbol: 15,
  vec: 16,
  map: 17,
  address: 18,
  contractInstance: 19,
  ledgerKeyContractInstance: 20,
  ledgerKeyNonce: 21,
  executableTag: 22,
} as const;

/**
 * The untyped value of the ScVal at `at`. Throws XdrError if it is malformed or nested too deep.
 *
 * @example
 * readScVal(Buffer.from("AAAAAwAAAAc=", "base64")); // 7
 */
export function readScVal(bytes: Buffer, at = 0, format: AddressFormat = "strkey"): Value {
  return takeScVal(new XdrReader(bytes, at, format));
}

/** Where the ScVal at `at` ends. */
export function scValEnd(bytes: Buffer, at: number): number {
  return walk(bytes, at, skipScVal);
}

/** Where each ScVal of the list at `start` starts, and where the last one ends. */
export function scValsAt(bytes: Buffer, start: number): { starts: number[]; end: number } {
  const view = viewOf(bytes);
  const count = view.getInt32(start);
  // The first push would make room for 17. A count that has not been walked may be anything.
  const starts = count > 0 && count < 17 ? Array<number>(count) : [];
  let end = start + 4;
  for (let index = 0; index < count; index++) {
    starts[index] = end;
    end = skipScVal(view, end);
  }
  return { starts, end };
}

/** The text of the Symbol or String at `at`; undefined for any other ScVal. */
export function scValText(bytes: Buffer, at: number): string | undefined {
  const reader = new XdrReader(bytes, at);
  const type = reader.int32();
  return type === ScType.symbol || type === ScType.string ? reader.text(reader.length()) : undefined;
}

/** Adds a field whose name came from the chain. Plain assignment to `__proto__` would set the prototype instead. */
export function setField(record: Record<string, Value>, key: string, value: Value): void {
  if (key !== "__proto__") record[key] = value;
  else Object.defineProperty(record, key, { value, enumerable: true, writable: true, configurable: true });
}

/** Reads the ScVal under the reader, and moves past it. */
export function takeScVal(reader: XdrReader): Value {
  switch (reader.int32()) {
    case ScType.bool:
      return reader.bool();
    case ScType.void:
      return null;
    case ScType.error:
      return { error: readScError(reader) };
    case ScType.u32:
      return reader.uint32();
    case ScType.i32:
      return reader.int32();
    case ScType.u64:
    case ScType.timepoint:
    case ScType.duration:
      return reader.uint64();
    case ScType.i64:
      return reader.int64();
    case ScType.u128:
      return reader.wide(2, false);
    case ScType.i128:
      return reader.wide(2, true);
    case ScType.u256:
      return reader.wide(4, false);
    case ScType.i256:
      return reader.wide(4, true);
    case ScType.bytes:
      return reader.hex(reader.length());
    case ScType.string:
      return reader.text(reader.length());
    case ScType.symbol:
      return reader.text(reader.length(32));
    case ScType.vec:
      return takeVec(reader);
    case ScType.map:
      return takeMap(reader);
    case ScType.address:
      return reader.address();
    case ScType.contractInstance:
      return { contract_instance: { executable: readContractExecutable(reader), storage: takeMap(reader) } };
    case ScType.ledgerKeyContractInstance:
      return { ledger_key_contract_instance: null };
    case ScType.ledgerKeyNonce:
      return { ledger_key_nonce: reader.int64() };
    case ScType.executableTag:
      return { executable_tag: reader.text(reader.length()) };
    default:
      throw reader.unknown("ScVal");
  }
}

function takeVec(reader: XdrReader): Value {
  if (!reader.bool()) return null;
  reader.enter();
  const items = reader.list(undefined, takeScVal);
  reader.leave();
  return items;
}

/** A record when the keys are distinct Symbols or Strings; otherwise the entries, so that no key loses its type. */
function takeMap(reader: XdrReader): Value {
  if (!reader.bool()) return null;
  reader.enter();
  let record: Record<string, Value> | undefined = {};
  const entries: Value[] = [];
  for (let left = reader.length(); left > 0; left--) {
    const type = reader.bytes[reader.at + 3];
    const key = takeScVal(reader);
    const value = takeScVal(reader);
    entries.push({ key, value });
    const isText = typeof key === "string" && (type === ScType.symbol || type === ScType.string);
    if (record && isText && !Object.hasOwn(record, key)) setField(record, key, value);
    else record = undefined;
  }
  reader.leave();
  return record ?? entries;
}
