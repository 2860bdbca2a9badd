import { readdirSync, readFileSync } from "node:fs";
import { xdr } from "@stellar/stellar-sdk";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { unpack } from "../src/chain/exports/unpack.js";
import { readLedgerFile } from "../src/chain/ledger/read-ledger.js";
import { toJson } from "../src/chain/xdr/json.js";
import { createDecoder } from "../src/decode/decoder.js";
import { corpusPath, hasCorpus } from "./support/corpus.js";
import { everyOperation } from "./support/every-operation.js";
import { account, buildBatch, buildLedger, testPassphrase } from "./support/ledgers.js";
import { testSandbox } from "./support/sandbox.js";

const ledgers = ([0, 1, 2] as const).map((version) => buildLedger({ version, transactions: everyOperation }));
const files = fc.constantFrom(0, 1, 2, 3).map((index) => Buffer.from(ledgers[index]?.bytes ?? batch));
const batch = buildBatch(ledgers.slice(2));
const decoder = await createDecoder(
  [
    { id: "all", includeFailed: true },
    { id: "bob", select: { addresses: [account("bob")] }, addressFormat: "hex" },
  ],
  { networkPassphrase: testPassphrase },
);

/** "read", or the code of the error. A crash has none. */
function outcome(bytes: Buffer) {
  try {
    for (const ledger of readLedgerFile(bytes, testPassphrase)) toJson(decoder.decode(ledger));
    return "read";
  } catch (error) {
    return error.code ?? error;
  }
}

const uniform = fc.noBias(fc.nat());

describe("a damaged ledger", () => {
  it("that is cut anywhere is refused", () => {
    const property = fc.property(files, uniform, (bytes, place) => {
      expect(outcome(bytes.subarray(0, place % bytes.length))).toBe("ledger_undecodable");
    });
    fc.assert(property, { seed: 6, numRuns: 300 });
  });

  it("with a flipped bit is refused or read, and never crashes the scanner", () => {
    const property = fc.property(files, uniform, fc.nat(7), (bytes, place, bit) => {
      bytes[place % bytes.length] ^= 1 << bit;
      expect(["read", "ledger_undecodable"]).toContain(outcome(bytes));
    });
    fc.assert(property, { seed: 7, numRuns: 400 });
  });

  it("with a huge number in place of a count, length or tag neither hangs nor allocates by it", () => {
    const words = fc.constantFrom(0x7fff_ffff, 0x7fff_ff00, 0x1000_0000, 0x8000_0000, 0xffff_fffc);
    const property = fc.property(files, uniform, words, (bytes, place, word) => {
      let at = (place * 4) % bytes.length;
      while (bytes.readUInt32BE(at) > 100) at = (at + 4) % bytes.length;
      bytes.writeUInt32BE(word, at);
      expect(["read", "ledger_undecodable"]).toContain(outcome(bytes));
    });
    fc.assert(property, { seed: 8, numRuns: 400 });
  });

  it("that is only noise is refused", () => {
    const noise = fc.array(fc.oneof(fc.nat(4), fc.integer()), { maxLength: 300, size: "max" });
    const property = fc.property(noise, (words) => {
      expect(outcome(Buffer.from(Int32Array.from(words).buffer).swap32())).toBe("ledger_undecodable");
    });
    fc.assert(property, { seed: 9, numRuns: 300 });
  });

  it("with an arm that no protocol has yet is refused by name, as the SDK refuses it", () => {
    const bytes = Buffer.from(ledgers[2].bytes);
    const body = Buffer.from(everyOperation[1].operations[0].body.toXdr());
    bytes.writeUInt32BE(99, bytes.indexOf(body));
    expect(xdr.LedgerCloseMeta.validateXdr(bytes)).toBe(false);
    expect(() => readLedgerFile(bytes, testPassphrase)).toThrow(/Ledger 1000 cannot be read: unknown OperationBody 99/);
  });
});

describe("a file without a zstd checksum", () => {
  async function readWhole(name: string, bytes: Buffer) {
    const { failure } = await unpack({ name, bytes }, testPassphrase);
    if (failure) throw failure;
  }

  /** The ledger passes, and no longer does with a bit flipped in its close time, a signature or a result's fee. */
  async function expectGuarded(bytes: Buffer) {
    const read = (content: Buffer) => readWhole("one.xdr", content);
    await read(bytes);
    const { ledgerHeader, txSet, txProcessing } = xdr.LedgerCloseMeta.fromXdr(bytes).value;
    const startOf = (part) => bytes.indexOf(part.toXdr());
    const signature = /"signature":"(\w+)"/.exec(JSON.stringify(txSet.toJson()))[1];
    for (const [at, part] of [
      [startOf(ledgerHeader) + 107, "header"],
      [bytes.indexOf(signature, 0, "hex"), "transactions"],
      [startOf(txProcessing[0].result) + 39, "results"],
    ] as const) {
      const damaged = Buffer.from(bytes);
      damaged[at] ^= 1;
      expect(xdr.LedgerCloseMeta.validateXdr(damaged)).toBe(true);
      await expect(read(damaged)).rejects.toThrow(new RegExp(`one.xdr: Ledger \\d+ .* the hash of its ${part}`));
    }
  }

  it("is checked against the hashes in its header", async () => {
    const sandbox = await testSandbox();
    const { ledger } = await sandbox.confirm(await sandbox.pay(sandbox.createAccount(), account("bob"), 5n));
    await expectGuarded(Buffer.from(sandbox.ledgerXdr(ledger)));
  });

  it.skipIf(!hasCorpus)("is so in real ledgers of every version, none of which is refused undamaged", async () => {
    for (const file of ["pubnet/pubnet-16154623", "testnet/testnet-997", "testnet/testnet-848581"]) {
      await expectGuarded(readFileSync(corpusPath(`ledgers/${file}.xdr`)));
    }
    for (const folder of ["pubnet", "pubnet-reassembled", "testnet", "core-generated"]) {
      for (const name of readdirSync(corpusPath("ledgers", folder))) {
        await readWhole(name, readFileSync(corpusPath("ledgers", folder, name)));
      }
    }
  });
});
