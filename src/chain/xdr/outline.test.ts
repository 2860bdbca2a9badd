import { Asset, Operation } from "@stellar/stellar-sdk";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { hasCorpus } from "../../../test/support/corpus.js";
import { bytesOf, ledgerFiles } from "../../../test/support/corpus-ledgers.js";
import { account, buildLedger, call, contract, muxed, sc, testPassphrase } from "../../../test/support/ledgers.js";
import { loadZstd } from "../../base/zstd.js";
import { unpack } from "../exports/unpack.js";
import { readLedger } from "../ledger/read-ledger.js";
import { Mark } from "./marks.js";
import { outlinedMemory, outlinerOf, placesOfWord } from "./outline.js";
import { skipLedgerCloseMeta } from "./skip.generated.js";
import { walk, XdrError } from "./walk.js";

const vault = contract("vault");
const pay = Operation.payment({ destination: muxed(account("bob"), 9n), asset: Asset.native(), amount: "1" });
const ping = { contract: vault, topics: [sc.symbol("ping")] };
const transactions = [
  { operations: [call(vault, "sweep", [sc.u32(7)])], events: [[ping]], refund: 30n },
  { operations: [pay], feeSource: account("carol"), memo: { text: "rent" } },
];
const { bytes: sample } = buildLedger({ transactions });

/** Where a walk ends, or why it does not. */
function outcome(end: () => number) {
  try {
    return end();
  } catch (error) {
    if (error instanceof XdrError) return error.message;
    throw error;
  }
}

const outlined = (bytes: Buffer) => outcome(() => outlinerOf(bytes)(0).end);
const skipped = (bytes: Buffer) => outcome(() => walk(bytes, 0, skipLedgerCloseMeta));

/** Neighbouring arms, the edges of limits, a value that is small in the other byte order, and lengths that would wrap. */
const WORDS = [0, 1, 2, 3, 17, 33, 101, 256, 1 << 24, -1, -13, 0x3fff_ffff, 0x7fff_fff0, -(2 ** 31)];

function expectAgreement(original: Buffer, stride: number) {
  const bytes = Buffer.from(original);
  for (let at = 0; at < bytes.length; at += 4 * stride) {
    for (const word of WORDS) {
      bytes.writeInt32BE(word, at);
      if (outlined(bytes) !== skipped(bytes)) expect(outlined(bytes), `${word} at ${at}`).toBe(skipped(bytes));
    }
    original.copy(bytes, at, at, at + 4);
  }
  expect(outlined(bytes)).toBe(bytes.length);
}

describe("the outliner accepts what the skipper does", () => {
  test.each([
    [0, 2],
    [1, 3],
    [2, 4],
  ] as const)("with any word of a ledger v%i changed", (version, metaVersion) => {
    expectAgreement(buildLedger({ version, metaVersion, transactions }).bytes, 1);
  });

  test.skipIf(!hasCorpus)("with words of real ledgers changed", async () => {
    const bare = ledgerFiles.filter(({ file }) => /^ledgers\/(pubnet|testnet)\/.*\.xdr$/.test(file));
    const small = (await Promise.all(bare.map(bytesOf))).filter(({ length }) => length < 300_000);
    expect(small.length).toBeGreaterThan(5);
    for (const bytes of small) expectAgreement(bytes, Math.ceil(bytes.length / 100));
  });

  test("however deep a value is", () => {
    const mark = Buffer.from("0000000300c0ffee", "hex");
    const { bytes } = buildLedger({ transactions: [{ operations: [call(vault, "sweep", [sc.u32(0xc0ffee)])] }] });
    const at = bytes.indexOf(mark);
    const nestedIn = (lists: number) =>
      Buffer.concat([
        bytes.subarray(0, at),
        Buffer.from("000000100000000100000001".repeat(lists), "hex"),
        bytes.subarray(at),
      ]);
    expect(outlined(nestedIn(1000))).toBe(bytes.length + 12_000);
    expect(outlined(nestedIn(1001))).toMatch("nested more than 1000 deep");
    expect(outlined(nestedIn(200_000))).toMatch("nested more than 1000 deep");
  });
});

test("a ledger that is cut short is not completed by what its memory held before", () => {
  const lent = outlinedMemory()(sample.length);
  sample.copy(lent);
  for (const bytes of [sample, lent]) {
    expect(outlined(bytes)).toBe(sample.length);
    for (let size = 0; size < bytes.length; size += 4) {
      expect(outlined(bytes.subarray(0, size))).toBe("the data ends in the middle of a value");
    }
  }
});

test("a ledger is outlined beyond the usual room, and its marks outlive the next outline", () => {
  const start = 20 * 1024 * 1024;
  const { marks } = outlinerOf(sample)(0);
  const far = outlinerOf(Buffer.concat([Buffer.alloc(start), sample]))(start);
  outlined(buildLedger().bytes);
  expect(marks.filter((mark, index) => index % 2 === 0 && mark === Mark.envelope)).toHaveLength(2);
  expect(far.marks).toEqual(marks.map((value, index) => (index % 2 === 0 ? value : value + start)));
});

test("an event of an unknown type or stage makes its ledger unreadable, although no event is asked for", () => {
  const { marks } = outlinerOf(sample)(0);
  const firstOf = (mark: number) => marks[marks.findIndex((each, index) => index % 2 === 0 && each === mark) + 1]!;
  for (const [at, type] of [
    [firstOf(Mark.event) + 40, "ContractEventType"],
    [firstOf(Mark.feeEvent), "TransactionEventStage"],
  ] as const) {
    const bytes = Buffer.from(sample);
    bytes.writeInt32BE(3, at);
    expect(() => readLedger(bytes, testPassphrase)).toThrow(`unknown ${type} 3 at byte ${at}`);
  }
});

test("a word is found wherever it lies, in lent memory or not", () => {
  const word = 0x12345678;
  const range = { start: 12, end: 2412 };
  for (const bytes of [Buffer.alloc(2500), outlinedMemory()(2500)]) {
    for (let at = range.start; at < 2408; at += 4) {
      bytes.fill(0);
      for (const outside of [8, 2412]) bytes.writeInt32LE(word, outside);
      expect(placesOfWord(bytes, range, word, 0)).toEqual([]);
      for (const inside of [at, 2408]) bytes.writeInt32LE(word, inside);
      expect(placesOfWord(bytes, range, word, 2)).toEqual([at, 2408]);
      expect(placesOfWord(bytes, range, word, 1)).toBeUndefined();
    }
  }
});

test("without WebAssembly, that is given as the cause, and not the file", async () => {
  const object = { name: "1.xdr.zst", bytes: (await loadZstd()).compress(sample) };
  vi.stubGlobal("WebAssembly", undefined);
  onTestFinished(() => void vi.unstubAllGlobals());
  await expect(unpack(object, testPassphrase, 1, outlinedMemory())).rejects.toMatchObject({ code: "wasm_unavailable" });
});
