import { Keypair, xdr } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { AccountReader } from "./accounts.js";

const [own, other] = [Keypair.random(), Keypair.random()];
const XLM = 10_000_000n;

function entryWith(ext: unknown): Buffer {
  const signers = [
    { key: other.publicKey(), weight: 7 },
    { key: xdr.SignerKey.signerKeyTypeHashX(Buffer.alloc(32, 1)).toJson(), weight: 1 },
  ];
  const account = {
    account_id: own.publicKey(),
    balance: String(100n * XLM),
    seq_num: "9000000000",
    num_sub_entries: 4,
    inflation_dest: other.publicKey(),
    flags: 1,
    home_domain: "a.org",
    thresholds: "01020304",
    signers,
    ext,
  };
  return Buffer.from(xdr.LedgerEntryData.fromJson({ account }).toXdr());
}

async function stateOf(entry: Buffer) {
  const getLedgerEntries = async ([key]) => ({
    entries: [{ key, xdr: entry.toString("base64"), lastModifiedLedgerSeq: 5 }],
    latestLedger: 6,
  });
  return (await new AccountReader({ getLedgerEntries }).read(own.publicKey())).state;
}

const liabilities = { buying: String(50n * XLM), selling: String(10n * XLM) };
const v2 = { num_sponsored: 1, num_sponsoring: 3, signer_sponsoring_i_ds: [null, null], ext: "v0" };

test.each([
  ["no extension", "v0", 97n],
  ["offers", { v1: { liabilities, ext: "v0" } }, 87n],
  ["offers and sponsorships", { v1: { liabilities, ext: { v2 } } }, 86n],
])("an account with %s can spend what its reserves leave", async (_, ext, spendable) => {
  expect(await stateOf(entryWith(ext))).toEqual({
    sequence: 9_000_000_000n,
    balance: 100n * XLM,
    spendable: spendable * XLM,
    lastModifiedLedger: 5,
    weights: new Map([
      [own.publicKey(), 1],
      [other.publicKey(), 7],
    ]),
    signerCount: 3,
    thresholds: { low: 2, medium: 3, high: 4 },
  });
});

test("an extension from a newer protocol does not hide an account", async () => {
  const entry = entryWith({ v1: { liabilities, ext: { v2 } } });
  entry.writeInt32BE(99, entry.length - 4);
  expect((await stateOf(entry)).spendable).toBe(86n * XLM);
});
