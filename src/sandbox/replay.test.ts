import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Networks, xdr } from "@stellar/stellar-sdk";
import { describe, expect, it, onTestFinished } from "vitest";
import { corpusPath, hasCorpus } from "../../test/support/corpus.js";
import { testSandbox } from "../../test/support/sandbox.js";
import { ask, sandboxWithClient } from "../../test/support/sandbox-client.js";

/** Ledgers 63999 to 64001, which straddle two partitions, with a payment in the middle one. */
async function exported() {
  const folder = mkdtempSync(join(tmpdir(), "sidereal-sandbox-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const store = join(folder, "store");
  const options = { exportDir: store, startLedger: 63_999, networkPassphrase: Networks.TESTNET };
  const { sandbox, alice, bob } = await sandboxWithClient(options);
  await sandbox.pay(alice, bob.publicKey(), 1n);
  await sandbox.closeLedgers(2);
  const write = (name, bytes) => {
    writeFileSync(join(folder, name), bytes);
    return join(folder, name);
  };
  return { sandbox, store, write };
}

it("exports a SEP-54 store, whose replay gives the same answers", async () => {
  const { sandbox, store } = await exported();
  expect(
    readdirSync(store, { recursive: true, encoding: "utf8" })
      .filter((name) => name.includes("."))
      .sort(),
  ).toEqual([
    ".config.json",
    "FFFF05FF--64000-127999/FFFF05FE--64001.xdr.zst",
    "FFFF05FF--64000-127999/FFFF05FF--64000.xdr.zst",
    "FFFFFFFF--0-63999/FFFF0600--63999.xdr.zst",
  ]);
  const replay = await testSandbox({ replay: [store] });
  for (const method of ["getLedgers", "getTransactions", "getEvents"]) {
    const { result } = await ask(sandbox.node, method, { startLedger: 63_999 });
    expect((await ask(replay.node, method, { startLedger: 63_999 })).result).toEqual(result);
  }
  await expect(testSandbox({ exportDir: store })).rejects.toThrow("already holds an export");
});

it("replays batch files and bare ledgers, finds their network, and can go on from them", async () => {
  const { sandbox, write } = await exported();
  const ledgerCloseMetas = [63_999, 64_000].map((sequence) => xdr.LedgerCloseMeta.fromXdr(sandbox.ledgerXdr(sequence)));
  const batch = new xdr.LedgerCloseMetaBatch({ startSequence: 63_999, endSequence: 64_000, ledgerCloseMetas });
  const replay = await testSandbox({
    replay: [write("last.xdr", sandbox.ledgerXdr(64_001)), write("batch.xdr", batch.toXdr())],
  });
  expect(replay.networkPassphrase).toBe(Networks.TESTNET);
  expect(replay.ledgerXdr(64_000)).toEqual(sandbox.ledgerXdr(64_000));
  expect(await replay.closeLedger()).toEqual(await sandbox.closeLedger());
});

it("replays a stream of length-marked ledgers, as stellar-core writes them", async () => {
  const { sandbox, write } = await exported();
  const marked = [64_000, 64_001].flatMap((sequence) => {
    const mark = Buffer.alloc(4);
    mark.writeUInt32BE(0x8000_0000 + sandbox.ledgerXdr(sequence).length);
    return [mark, sandbox.ledgerXdr(sequence)];
  });
  const stream = Buffer.concat(marked);
  expect((await testSandbox({ replay: [write("meta.xdr", stream)] })).latest).toEqual(sandbox.latest);
  await expect(testSandbox({ replay: [write("cut.xdr", stream.subarray(0, -4))] })).rejects.toThrow("wrong length");
});

it("names the file, the ledger or the network that is wrong", async () => {
  const { sandbox, store, write } = await exported();
  const ends = [63_999, 64_001].map((sequence) => write(`${sequence}.xdr`, sandbox.ledgerXdr(sequence)));
  await expect(testSandbox({ replay: ends })).rejects.toThrow("Ledger 64000 is missing");
  await expect(testSandbox({ replay: [write("cut.xdr", sandbox.ledgerXdr(64_000).subarray(0, 500))] })).rejects.toThrow(
    "cut.xdr",
  );
  await expect(testSandbox({ replay: [join(store, "absent")] })).rejects.toThrow("absent");
  await expect(testSandbox({ replay: [store], networkPassphrase: Networks.PUBLIC })).rejects.toThrow(
    "not from the network",
  );
});

describe.skipIf(!hasCorpus)("real ledgers", () => {
  it("serves each version of close meta with its own bytes, and pairs every envelope", async () => {
    const folder = corpusPath("ledgers", "pubnet");
    const files = readdirSync(folder).map((name) => [join(folder, name), readFileSync(join(folder, name))]);
    // The smallest file of each LedgerCloseMeta version.
    const chosen = new Map(
      files.sort(([, a], [, b]) => b.length - a.length).map((file) => [file[1].readUInt32BE(0), file]),
    );
    expect(chosen.size).toBe(3);
    for (const [path, bytes] of chosen.values()) {
      const { node, latest } = await testSandbox({ replay: [path] });
      const page = { startLedger: latest.sequence, pagination: { limit: 200 } };
      expect((await ask(node, "getLedgers", page)).result.ledgers[0].metadataXdr).toBe(bytes.toString("base64"));
      const { length } = xdr.LedgerCloseMeta.fromXdr(bytes).value.txProcessing;
      expect((await ask(node, "getTransactions", page)).result.transactions).toHaveLength(Math.min(200, length));
    }
  });
});
