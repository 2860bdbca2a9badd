import { XdrReader } from "../../chain/xdr/reader.js";
import { skipLedgerKey, skipSorobanTransactionDataExt } from "../../chain/xdr/skip.generated.js";
import { walk } from "../../chain/xdr/walk.js";

const EntryType = { contractData: 6, contractCode: 7 };
const PERSISTENT = 1;

function isPersistent(key: Buffer): boolean {
  const type = key.readInt32BE(0);
  // The key of a contract's data ends with its durability.
  return type === EntryType.contractData
    ? key.readInt32BE(key.length - 4) === PERSISTENT
    : type === EntryType.contractCode;
}

/** What a SorobanTransactionData, given in base64, declares. */
export function declaredIn(transactionData: string) {
  const bytes = Buffer.from(transactionData, "base64");
  const reader = new XdrReader(bytes);
  reader.take(walk(bytes, 0, skipSorobanTransactionDataExt));
  const readKey = () => {
    const start = reader.take(walk(bytes, reader.at, skipLedgerKey) - reader.at);
    return bytes.subarray(start, reader.at);
  };
  const readOnly = reader.list(undefined, readKey);
  const readWrite = reader.list(undefined, readKey);
  const keys = [...readOnly, ...readWrite];
  const isClassic = (key: Buffer) => !Object.values(EntryType).includes(key.readInt32BE(0));
  // Live contract entries are in memory, so only the others are read from disk.
  const entries = { readEntries: keys.filter(isClassic).length, writeEntries: readWrite.length };
  return { keys, ...entries, instructions: reader.uint32(), readBytes: reader.uint32(), writeBytes: reader.uint32() };
}

/** The keys of the code and the persistent data in a SorobanTransactionData's footprint. Takes and gives base64. */
export function persistentKeys(transactionData: string): string[] {
  return declaredIn(transactionData)
    .keys.filter(isPersistent)
    .map((key) => key.toString("base64"));
}
