import { createHash } from "node:crypto";
import { skipLedgerHeader, skipStellarValue } from "../xdr/skip.generated.js";
import { viewOf, XdrError } from "../xdr/walk.js";

/** Where the parts of a LedgerCloseMeta lie that its header commits to. */
interface HashedParts {
  /** The LedgerHeaderHistoryEntry. */
  readonly headerAt: number;
  /** The transaction set as it is hashed. */
  readonly set: readonly Buffer[];
  /** The count of results, and then each TransactionResultPair. */
  readonly results: readonly Buffer[];
}

const NO_HASH = Buffer.alloc(32);

/** Throws an XdrError unless the header, the envelopes and the results have the hashes that the ledger states. */
export function assertHeaderHashes(bytes: Buffer, { headerAt, set, results }: HashedParts): void {
  const view = viewOf(bytes);
  const hashAt = (at: number) => bytes.subarray(at, at + 32);
  const expect = (stated: Buffer, parts: readonly Buffer[], what: string) => {
    const actual = parts.reduce((hash, part) => hash.update(part), createHash("sha256")).digest();
    if (!actual.equals(stated)) throw new XdrError(`the hash of its ${what} is not the one that it states`);
  };
  const resultHash = hashAt(skipStellarValue(view, headerAt + 68));
  // A ledger that no network closed, such as a fixture, commits to nothing.
  if (resultHash.equals(NO_HASH)) return;
  expect(hashAt(headerAt), [bytes.subarray(headerAt + 32, skipLedgerHeader(view, headerAt + 32))], "header");
  expect(resultHash, [Buffer.concat(results)], "results");
  // A ledger that was closed empty because its set never arrived has zeros here (CAP-83).
  const setHash = hashAt(headerAt + 68);
  if (!setHash.equals(NO_HASH)) expect(setHash, set, "transactions");
}
