import { gzipSync } from "node:zlib";
import { Asset, Networks, Operation } from "@stellar/stellar-sdk";
import { describe, expect, it } from "vitest";
import {
  account,
  buildBatch,
  buildLedger,
  call,
  contract,
  muxed,
  sc,
  testPassphrase,
} from "../../../test/support/ledgers.js";
import { toid } from "./ids.js";
import { assertNetwork, readLedger, readLedgerBatch, readLedgerFile } from "./read-ledger.js";
import { rpcSlice } from "./rpc-slice.js";

const [alice, bob, carol] = ["alice", "bob", "carol"].map(account);
const payroll = contract("payroll");
const pay = Operation.payment({ destination: bob, asset: Asset.native(), amount: "1" });
const ping = { contract: payroll, topics: [sc.symbol("ping")] };
const merged = { op_inner: { account_merge: { success: "5" } } };
const transactions = [
  { source: alice, operations: [call(payroll, "disburse", [sc.u32(7)])], events: [[ping, ping]], refund: 30n },
  { source: alice, operations: [pay], envelopeVersion: 0 as const, memo: { text: "rent" } },
  {
    source: muxed(alice, 9n),
    feeSource: bob,
    operations: [Operation.accountMerge({ destination: bob })],
    results: [merged],
  },
  { source: alice, feeSource: bob, operations: [call(payroll, "disburse", [], carol)], events: [[ping]], failed: true },
  { source: bob, operations: [call(payroll, "other")] },
  { source: bob, operations: [call(contract("other"), "disburse")] },
];
const built = buildLedger({ transactions });
const withCode = (code, message) => expect.objectContaining({ code, message: expect.stringMatching(message) });

describe("readLedger", () => {
  it.each([
    [0, 0],
    [0, 1],
    [0, 2],
    [0, 4],
    [1, 3],
    [2, 4],
  ] as const)("pairs a shuffled set with its results in ledger v%i with meta v%i", (version, metaVersion) => {
    const { bytes, hashes } = buildLedger({ version, metaVersion, transactions, sequence: 77, closeTime: 1234 });
    const ledger = readLedger(bytes, testPassphrase);
    expect(ledger).toMatchObject({ sequence: 77, closeTime: 1234, protocolVersion: [19, 22, 23][version] });
    expect(ledger.transactions.map(({ hash }) => hash)).toEqual(hashes);
    expect(ledger.transactions.slice(0, 4).map((tx) => [tx.status, tx.source, tx.feeSource, tx.feeCharged])).toEqual([
      ["SUCCESS", alice, alice, 70n],
      ["SUCCESS", alice, alice, 100n],
      ["SUCCESS", alice, bob, 100n],
      ["FAILED", alice, bob, 100n],
    ]);
    expect(ledger.transactions[1].envelope.memo).toEqual({ type: "text", value: "rent", encoding: "utf8" });
    expect(ledger.transactions[2].results).toEqual([{ op_inner: { account_merge: { success: 5n } } }]);
  });

  it("gives a fee bump the hash that its inner transaction has alone", () => {
    const read = (feeSource?: string) =>
      readLedger(buildLedger({ transactions: [{ operations: [pay], feeSource }] }).bytes, testPassphrase)
        .transactions[0];
    expect([read(bob).innerHash, read().innerHash]).toEqual([read().hash, read().hash]);
    expect(read(bob).hash).not.toBe(read().hash);
  });

  it("links each ledger to the one before", () => {
    const [first, second] = [5, 6].map((sequence) => readLedger(buildLedger({ sequence }).bytes, testPassphrase));
    expect(second.previousHash).toBe(first.hash);
    expect(second.hash).not.toBe(first.hash);
  });

  it.each([
    [2, 4, ["0000004294967296000-0000000000", "0000004294967300096-0000000000", "0000004299262259200-0000000000"]],
    [1, 4, ["0000004294967296000-0000000000", "0000004294967300096-0000000000", "0000004294967304191-0000000000"]],
    [1, 3, ["0000004294967296000-0000000000", "0000004294967300096-0000000000"]],
    [0, 2, ["0000004294967296000-0000000000"]],
  ] as const)("numbers events as getEvents does in ledger v%i with meta v%i", (version, metaVersion, ids) => {
    const { bytes } = buildLedger({ version, metaVersion, transactions: [{ ...transactions[0], events: [[ping]] }] });
    expect(readLedger(bytes, testPassphrase).events.map(({ id }) => id)).toEqual(ids);
  });

  it("gives a failed transaction its fee event and none of its diagnostics, from a ledger and from getTransactions", () => {
    for (const slice of [
      readLedger(built.bytes, testPassphrase),
      rpcSlice(built, { transactions: built.transactionItems }),
    ]) {
      expect(slice.transactions[3].events.map(({ id, txStatus, txHash }) => [id, txStatus, txHash])).toEqual([
        ["0000004294967296000-0000000003", undefined, built.hashes[3]],
      ]);
      expect(slice.transactions[0].events.map(({ operation }) => operation)).toEqual([undefined, 0, 0, undefined]);
    }
  });

  it("writes TOIDs beyond 2^53 exactly", () => {
    for (const ledger of [0, 1, 63_092_982, 2 ** 31 - 1]) {
      expect(toid(ledger, 0xfffff, 0xfff)).toBe(`${(BigInt(ledger) << 32n) + 0xffff_ffffn}`.padStart(19, "0"));
    }
  });

  it("names a ledger that is cut short or has bytes after its end", () => {
    const read = (bytes) => () => readLedger(bytes, testPassphrase);
    expect(read(built.bytes.subarray(0, -2))).toThrow(
      withCode("ledger_undecodable", /Ledger 1000 .* ends in the middle/),
    );
    expect(read(Buffer.concat([built.bytes, Buffer.alloc(4)]))).toThrow(/Ledger 1000 .* 4 bytes follow/);
  });
});

describe("readLedgerFile", () => {
  const sequences = (bytes) => readLedgerFile(Buffer.from(bytes), testPassphrase).map(({ sequence }) => sequence);
  const marked = ({ bytes }) => Buffer.concat([Buffer.from((0x8000_0000 + bytes.length).toString(16), "hex"), bytes]);

  it.each([0, 1, 2] as const)("tells bare v%i ledgers, streams and batches apart, even at ledger 2", (version) => {
    const ledgers = [2, 3].map((sequence) => buildLedger({ sequence, version }));
    expect(sequences(new Uint8Array(ledgers[0].bytes))).toEqual([2]);
    expect(sequences(Buffer.concat(ledgers.map(marked)))).toEqual([2, 3]);
    expect(sequences(buildBatch(ledgers))).toEqual([2, 3]);
  });

  it("refuses files that are empty, compressed, text or a cut stream", () => {
    for (const bytes of [
      Buffer.alloc(0),
      gzipSync(built.bytes),
      Buffer.from(built.bytes.toString("base64")),
      marked(built).subarray(0, 900),
    ]) {
      expect(() => sequences(bytes)).toThrow(withCode("ledger_undecodable", /cannot be read/));
    }
  });

  it("refuses a batch whose ledgers repeat", () => {
    const [five, seven] = [5, 7].map((sequence) => buildLedger({ sequence }));
    expect(() => readLedgerBatch(buildBatch([five, five, seven]), testPassphrase)).toThrow(/Ledger 5 .* out of place/);
  });
});

describe("assertNetwork", () => {
  it("names the network that a ledger is really from", () => {
    expect(assertNetwork(readLedger(built.bytes, testPassphrase))).toBe(true);
    expect(assertNetwork(readLedger(buildLedger().bytes, Networks.PUBLIC))).toBe(false);
    expect(() => assertNetwork(readLedger(built.bytes, Networks.PUBLIC))).toThrow(
      withCode("wrong_network", /Ledger 1000 is not from the network mainnet: it is from testnet/),
    );
  });

  it("does not blame the network for one damaged envelope", () => {
    const bytes = Buffer.from(built.bytes);
    bytes[bytes.indexOf("rent")] ^= 1;
    expect(() => readLedger(bytes, testPassphrase).transactions[1].source).toThrow(
      withCode("ledger_undecodable", /hash/),
    );
  });
});
