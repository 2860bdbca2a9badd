import { execFileSync } from "node:child_process";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readLedger } from "../../src/chain/ledger/read-ledger.js";
import { createDecoder } from "../../src/decode/decoder.js";
import { startWasmHost } from "../../src/sandbox/index.js";
import { MUXED_CONTRACT } from "../support/muxed-contract.js";
import { START_TIME, testSandbox } from "../support/sandbox.js";
import { ROOT } from "../support/snippets.js";
import { tempDir } from "../support/temp-dir.js";
import "./real-host.js";

function readWithCrate(ledgers) {
  const { CARGO_TARGET_DIR = join(homedir(), ".cache/sidereal/target") } = process.env;
  const args = ["run", "--quiet", "--locked", "--target-dir", CARGO_TARGET_DIR, "--example", "read_ledgers"];
  const input = ledgers.map((bytes) => `${bytes.toString("base64")}\n`).join("");
  const lines = execFileSync("cargo", args, { cwd: join(ROOT, "host"), input, encoding: "utf8" });
  return lines
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

test.each([
  ["scripted", async () => undefined],
  ["real", startWasmHost],
])("the stellar-xdr crate reads what the sandbox writes and replays on the %s host", async (_name, startHost) => {
  const exportDir = tempDir();
  const { muxed, contractId, id } = MUXED_CONTRACT;
  const first = await testSandbox({ host: await startHost(), exportDir });
  const hashes = [first.latest.hash];
  const transfer = (sandbox, payer = sandbox.createAccount()) =>
    sandbox.invoke(payer, sandbox.deployAsset(), "transfer", [payer.publicKey(), muxed, 70n]);
  await transfer(first);
  hashes.push((await first.closeLedger({ emptyTxSet: true })).hash, (await first.closeLedger({ seconds: 0 })).hash);
  expect(first.balance(contractId)).toBe(70n);

  const second = await testSandbox({ host: await startHost(), replay: [exportDir] });
  await transfer(second);
  hashes.push((await second.closeLedger()).hash);

  const ledgers = [1000, 1001, 1002, 1003].map((sequence) => second.ledgerXdr(sequence));
  const paid = [expect.stringMatching(/^G/), muxed];
  const at = (ms) => START_TIME * 1000 + ms;
  expect(readWithCrate(ledgers)).toEqual([
    { hash: hashes[0], protocol: 30, value: "SignedMs", closeTimeMs: at(0), addresses: [] },
    { hash: hashes[1], protocol: 30, value: "EmptyTxSetMs", closeTimeMs: at(5000), addresses: [] },
    { hash: hashes[2], protocol: 30, value: "SignedMs", closeTimeMs: at(5001), addresses: paid },
    { hash: hashes[3], protocol: 30, value: "SignedMs", closeTimeMs: at(10_000), addresses: paid },
  ]);

  const { networkPassphrase } = first;
  const select = { events: ["transfer"], functions: ["transfer"] };
  const decoder = await createDecoder([{ id: "all", select }], { networkPassphrase });
  const { matches } = decoder.decode(readLedger(ledgers[2], networkPassphrase, { checkHashes: true }));
  expect(matches.map(({ occurrence }) => occurrence)).toMatchObject([
    { kind: "function_call", args: { to: muxed, amount: 70n } },
    { schema: "TransferMuxed", args: { to: contractId, to_muxed_id: id, to_muxed_id_type: "id", amount: 70n } },
  ]);
});
