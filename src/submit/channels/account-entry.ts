import { readSigner } from "../../chain/xdr/operations.generated.js";
import { XdrReader } from "../../chain/xdr/reader.js";

/** The public networks' reserve for each entry that an account holds. */
export const BASE_RESERVE_STROOPS = 5_000_000n;
const ACCOUNT = 0;

export interface AccountState {
  sequence: bigint;
  balance: bigint;
  /** The balance above the reserve and open offers: what can pay fees. */
  spendable: bigint;
  lastModifiedLedger: number;
  /** The weight of each key, the account's own included. */
  weights: ReadonlyMap<string, number>;
  /** How many signers of any kind have a weight, the account's own key included. */
  signerCount: number;
  thresholds: { low: number; medium: number; high: number };
}

/** Each version of the extension is nested in the one before. Those after the second hold nothing about funds. */
function readExtension(reader: XdrReader) {
  if (reader.int32() !== 1) return { sellingLiabilities: 0n, sponsorships: 0 };
  // Buying liabilities.
  reader.int64();
  const sellingLiabilities = reader.int64();
  if (reader.int32() !== 2) return { sellingLiabilities, sponsorships: 0 };
  // An account pays the reserves that it sponsors for others, and not those that others sponsor for it.
  const sponsored = reader.uint32();
  return { sellingLiabilities, sponsorships: reader.uint32() - sponsored };
}

/** Takes a LedgerEntryData in base64. Undefined for an entry of another kind. Throws XdrError. */
export function readAccountState(id: string, entryXdr: string, lastModifiedLedger: number): AccountState | undefined {
  const reader = new XdrReader(Buffer.from(entryXdr, "base64"));
  if (reader.int32() !== ACCOUNT) return undefined;
  // Its own id.
  reader.account();
  const balance = reader.int64();
  const sequence = reader.int64();
  const subentries = reader.uint32();
  // The inflation destination, the flags and the home domain.
  if (reader.bool()) reader.account();
  reader.uint32();
  reader.take(reader.length());
  const [masterWeight = 0, low = 0, medium = 0, high = 0] = reader.bytes.subarray(reader.take(4), reader.at);
  const signers = reader.list(undefined, readSigner);
  const { sellingLiabilities, sponsorships } = readExtension(reader);

  const keys = signers.filter(({ key }) => key.startsWith("G")).map(({ key, weight }) => [key, weight] as const);
  const weights = new Map([[id, masterWeight], ...keys]);
  const locked = BigInt(2 + subentries + sponsorships) * BASE_RESERVE_STROOPS + sellingLiabilities;
  const spendable = balance > locked ? balance - locked : 0n;
  const signerCount = signers.length + Math.sign(masterWeight);
  return { sequence, balance, spendable, lastModifiedLedger, weights, signerCount, thresholds: { low, medium, high } };
}
