import { readSigner, type Signer } from "../../chain/xdr/operations.generated.js";
import { XdrReader } from "../../chain/xdr/reader.js";

const ACCOUNT = 0;

export interface AccountEntry {
  balance: bigint;
  sequence: bigint;
  subentries: number;
  masterWeight: number;
  thresholds: { low: number; medium: number; high: number };
  signers: Signer[];
  sellingLiabilities: bigint;
  /** The reserves that it pays for others, less those that others pay for it. */
  sponsorships: number;
}

/** Each version of the extension is nested in the one before. Those after the second hold nothing about funds. */
function readExtension(reader: XdrReader): Pick<AccountEntry, "sellingLiabilities" | "sponsorships"> {
  if (reader.int32() !== 1) return { sellingLiabilities: 0n, sponsorships: 0 };
  // Buying liabilities.
  reader.int64();
  const sellingLiabilities = reader.int64();
  if (reader.int32() !== 2) return { sellingLiabilities, sponsorships: 0 };
  const sponsored = reader.uint32();
  return { sellingLiabilities, sponsorships: reader.uint32() - sponsored };
}

/** Takes a LedgerEntryData in base64. Undefined for an entry of another kind. Throws XdrError. */
export function readAccountEntry(entryXdr: string): AccountEntry | undefined {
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
  const thresholds = { low, medium, high };
  return { balance, sequence, subentries, masterWeight, thresholds, signers, ...readExtension(reader) };
}
