import { xdr } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { dataWriteIn } from "../src/chain/ledger/derive/data-write.js";
import { rpcSlice } from "../src/chain/ledger/rpc-slice.js";
import { hasCorpus } from "./support/corpus.js";
import { readJson } from "./support/corpus-ledgers.js";

const ACCOUNT = "GBKPPENSICLMFZAVETYMHH5YDWSBREYPGYUST7XFLWOGIPIAWDNKYDLI";
const LEDGER = 39_906;

/** A real transaction that creates, updates and removes one entry, with the meta of only some of those operations. */
function sliceWith(from: number, to: number) {
  const name = "classic-ops--create-data-entry-update-data-entry-remove-data-entry.json";
  const { tx, result, meta } = readJson("transactions", name);
  const whole: any = xdr.TransactionMeta.fromXdr(meta, "base64").value;
  const cut = xdr.TransactionMeta.v2(
    new xdr.TransactionMetaV2({ ...whole, operations: whole.operations.slice(from, to) }),
  );
  const item = { applicationOrder: 1, txHash: "ab", status: "SUCCESS", envelopeXdr: tx, resultXdr: result };
  return rpcSlice(
    { sequence: LEDGER, closeTime: 0 },
    { transactions: [{ ...item, resultMetaXdr: cut.toXdr("base64") } as any] },
  );
}

test.skipIf(!hasCorpus)(
  "stellar-core's meta shows what a data entry held before it was written, and since when",
  () => {
    const entry = (text: string) => ({ value: Buffer.from(text).toString("hex"), lastModifiedLedger: LEDGER });
    const writeOf = (from: number, to: number, name = "test") => dataWriteIn(sliceWith(from, to), ACCOUNT, name);
    expect([writeOf(0, 1), writeOf(1, 2), writeOf(0, 2), writeOf(1, 3), writeOf(0, 3, "other")]).toEqual([
      { before: undefined, after: entry("test"), txHash: "ab" },
      { before: entry("test"), after: entry("test2"), txHash: "ab" },
      { before: undefined, after: entry("test2"), txHash: "ab" },
      { before: entry("test"), after: undefined, txHash: "ab" },
      undefined,
    ]);
    // A provider that trims the meta must not make an anchor look absent.
    expect(() => writeOf(0, 0)).toThrow(expect.objectContaining({ code: "ledger_undecodable" }));
  },
);
