// The ledger entries that lead from a contract to its code. Each is read only as far as that takes, so whatever else a
// contract stores, of this protocol or a later one, cannot hide its spec.
import { XdrReader } from "../../../chain/xdr/reader.js";
import { ScType } from "../../../chain/xdr/scval.js";
import {
  skipContractCodeEntryExt,
  skipContractExecutable,
  skipScAddress,
  skipScVal,
} from "../../../chain/xdr/skip.generated.js";
import { type Skip, walk } from "../../../chain/xdr/walk.js";
import { words, writeOpaque } from "../values/scval-writer.js";

const EntryType = { contractData: 6, contractCode: 7 };
const ExecutableType = { wasm: 0, stellarAsset: 1, externalRef: 2 };
export const TEMPORARY = 0;
const PERSISTENT = 1;
const HASH_SIZE = 32;

type Executable =
  | { readonly kind: "wasm"; readonly hash: Buffer }
  | { readonly kind: "asset" }
  /** `key` names the entry that holds the hash. */
  | { readonly kind: "reference"; readonly key: string };

export function dataKey(scAddress: Buffer, scVal: Buffer, durability = PERSISTENT): string {
  return Buffer.concat([words(EntryType.contractData), scAddress, scVal, words(durability)]).toString("base64");
}

export function instanceKey(scAddress: Buffer): string {
  return dataKey(scAddress, words(ScType.ledgerKeyContractInstance));
}

export function codeKey(hash: Buffer): string {
  return Buffer.concat([words(EntryType.contractCode), hash]).toString("base64");
}

function takeBytes(reader: XdrReader, size: number): Buffer {
  const at = reader.take(size);
  return reader.bytes.subarray(at, at + size);
}

function takeValue(reader: XdrReader, skip: Skip): Buffer {
  return takeBytes(reader, walk(reader.bytes, reader.at, skip) - reader.at);
}

/** Where the value of a contract's data entry starts, if the entry is one. */
export function storedValueAt(entry: Buffer): number | undefined {
  const reader = new XdrReader(entry);
  if (reader.int32() !== EntryType.contractData) return undefined;
  reader.expect(0, "ExtensionPoint");
  takeValue(reader, skipScAddress);
  takeValue(reader, skipScVal);
  reader.oneOf([TEMPORARY, PERSISTENT], "ContractDataDurability");
  return reader.at;
}

/** A reader inside that value, if it has this type. */
function storedValue(entry: Buffer, scType: number): XdrReader | undefined {
  const at = storedValueAt(entry);
  const reader = at === undefined ? undefined : new XdrReader(entry, at);
  return reader?.int32() === scType ? reader : undefined;
}

// The next four take a LedgerEntryData. They give undefined for an entry of another kind, and throw XdrError.

export function executableIn(entry: Buffer): Executable | undefined {
  const reader = storedValue(entry, ScType.contractInstance);
  if (!reader) return undefined;
  const type = reader.oneOf(Object.values(ExecutableType), "ContractExecutable");
  if (type === ExecutableType.stellarAsset) return { kind: "asset" };
  if (type === ExecutableType.wasm) return { kind: "wasm", hash: takeBytes(reader, HASH_SIZE) };
  const owner = takeValue(reader, skipScAddress);
  const tag = takeBytes(reader, reader.length());
  return { kind: "reference", key: dataKey(owner, writeOpaque(ScType.executableTag, tag)) };
}

/** Where the keys and values of an instance's own storage start, and how many pairs there are. */
export function instanceStorageAt(entry: Buffer): { at: number; count: number } | undefined {
  const reader = storedValue(entry, ScType.contractInstance);
  if (!reader) return undefined;
  takeValue(reader, skipContractExecutable);
  const count = reader.bool() ? reader.length() : 0;
  return { at: reader.at, count };
}

export function hashIn(entry: Buffer): Buffer | undefined {
  const reader = storedValue(entry, ScType.bytes);
  return reader?.length() === HASH_SIZE ? takeBytes(reader, HASH_SIZE) : undefined;
}

export function codeIn(entry: Buffer): Buffer | undefined {
  const reader = new XdrReader(entry);
  if (reader.int32() !== EntryType.contractCode) return undefined;
  takeValue(reader, skipContractCodeEntryExt);
  reader.take(HASH_SIZE);
  return takeBytes(reader, reader.length());
}
