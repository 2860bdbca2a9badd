// The values that a condition reads straight from ledger entries.
import { SiderealError } from "../../base/errors.js";
import { addressToXdr, assetContractId, assetToXdr, parseAddress } from "../../chain/xdr/address.js";
import { words } from "../../chain/xdr/encode.js";
import { XdrReader } from "../../chain/xdr/reader.js";
import { readScVal, scValEnd } from "../../chain/xdr/scval.js";
import type { Value } from "../../chain/xdr/value.js";
import {
  dataKey,
  instanceKey,
  instanceStorageAt,
  storedValueAt,
  TEMPORARY,
} from "../../decode/specs/imports/code-entries.js";
import { contractEntries } from "../../decode/specs/imports/contract-entries.js";
import { ValueEncoder } from "../../decode/specs/values/encode-value.js";

const EntryType = { account: 0, trustline: 1 };

export interface LiveEntry {
  readonly key: string;
  /** LedgerEntryData in base64. */
  readonly xdr: string;
  /** For how many more ledgers a contract's entry lives. */
  readonly ledgersLeft: number;
}

/** Gives the entries under these keys, each undefined if the chain has none. */
export type GetEntries = (keys: readonly string[]) => Promise<(LiveEntry | undefined)[]>;

/** `missing` says what the chain does not have. */
export type EntryRead = (get: GetEntries) => Promise<{ value: Value } | { missing: string }>;

const bytesOf = ({ xdr }: LiveEntry) => Buffer.from(xdr, "base64");
const scAddress = (address: string) => addressToXdr(parseAddress(address));

/** Bare text is an address if it looks like one, so that a mistyped one is told about its checksum. */
function typedKey(key: unknown, textAs: "symbol" | "string"): unknown {
  if (Array.isArray(key)) return key.map((item) => typedKey(item, textAs));
  if (typeof key !== "string") return key;
  if (/^[GC][A-Z2-7]{50,60}$/.test(key)) return { address: key };
  return { [/^\w{0,32}$/.test(key) ? textAs : "string"]: key };
}

function encodeKey(key: unknown, textAs: "symbol" | "string" = "symbol"): Buffer {
  return new ValueEncoder(new Map()).encode("val", typedKey(key, textAs), "key");
}

function inInstance(entry: Buffer, scVals: readonly Buffer[]): number | undefined {
  const storage = instanceStorageAt(entry);
  for (let left = storage?.count ?? 0, at = storage?.at ?? 0; left > 0; left--) {
    const valueAt = scValEnd(entry, at);
    if (scVals.some((scVal) => scVal.equals(entry.subarray(at, valueAt)))) return valueAt;
    at = scValEnd(entry, valueAt);
  }
  return undefined;
}

/** Looks in all three kinds of storage, since few who read a contract know which it uses. */
export function storedValueRead(contractId: string, key: unknown): EntryRead {
  // `DataKey::Admin` is stored as a list of one symbol, and people write it as the name.
  const scVals = [encodeKey(key), ...(typeof key === "string" ? [encodeKey([key])] : []), encodeKey(key, "string")];
  const contract = scAddress(contractId);
  const keys = scVals.flatMap((each) => [dataKey(contract, each), dataKey(contract, each, TEMPORARY)]);
  return async (get) => {
    const [instance, ...entries] = await get([instanceKey(contract), ...keys]);
    if (!instance) throw new SiderealError("not_found", `There is no contract ${contractId}`);
    const own = entries.find((entry) => entry !== undefined);
    const bytes = bytesOf(own ?? instance);
    const at = own ? storedValueAt(bytes) : inInstance(bytes, scVals);
    return at === undefined
      ? { missing: `${contractId} stores nothing under that key` }
      : { value: readScVal(bytes, at) };
  };
}

/** The fewest ledgers that are left to anything that a call of the contract needs. */
export function ttlRead(contractId: string): EntryRead {
  return async (get) => {
    const found = await contractEntries(contractId, async (key) => (await get([key]))[0]);
    if ("missing" in found) return { missing: `The chain does not have ${found.missing}` };
    return { value: Math.min(...found.entries.map(({ ledgersLeft }) => ledgersLeft)) };
  };
}

/** An asset's contract keeps the balances of other contracts, and has no entry for one that never held any. */
function contractBalanceRead(holder: string, tokenId: string): EntryRead {
  const key = encodeKey(["Balance", holder]);
  const keys = [instanceKey(scAddress(holder)), instanceKey(scAddress(tokenId)), dataKey(scAddress(tokenId), key)];
  return async (get) => {
    const [instance, token, entry] = await get(keys);
    if (!token) return { missing: `The asset has no contract, ${tokenId}, so no contract can hold it` };
    if (!entry) return instance ? { value: 0n } : { missing: `There is no contract ${holder}` };
    const bytes = bytesOf(entry);
    const { amount }: { amount?: unknown } = Object(readScVal(bytes, storedValueAt(bytes)));
    if (typeof amount === "bigint") return { value: amount };
    throw new SiderealError("rpc_inconsistent", "The balance's entry has no amount");
  };
}

/** In stroops. */
export function balanceRead(holder: string, asset: string, networkPassphrase: string): EntryRead {
  const { kind, payload } = parseAddress(holder);
  if (kind === "contract") return contractBalanceRead(holder, assetContractId(asset, networkPassphrase) ?? "");
  const line = asset === "native" ? undefined : assetToXdr(asset);
  const type = line ? EntryType.trustline : EntryType.account;
  const key = Buffer.concat([words(type, 0), payload, ...(line ? [line] : [])]);
  return async (get) => {
    const [entry] = await get([key.toString("base64")]);
    if (!entry) return { missing: line ? `${holder} has no trustline for ${asset}` : `There is no account ${holder}` };
    // Both kinds of entry begin as their key does, and go on with the balance.
    return { value: new XdrReader(bytesOf(entry), key.length).int64() };
  };
}
