import { expect, test } from "vitest";
import { contract, sc } from "../../test/support/ledgers.js";
import { MUXED_CONTRACT } from "../../test/support/muxed-contract.js";
import { testSandbox } from "../../test/support/sandbox.js";
import { readLedger } from "../chain/ledger/read-ledger.js";
import { decodeMuxedContract, encodeMuxedContract } from "../sandbox/ledger/muxed-contract.js";
import { address } from "../sandbox/ledger/values.js";
import { createDecoder } from "./decoder.js";

const { contractId, muxed } = MUXED_CONTRACT;
const sibling = encodeMuxedContract({ ...decodeMuxedContract(muxed), id: 124n });

/** Decodes a ledger with a transfer to the W address by the lumen's contract, and failed ones by four others. */
async function decode(subscription) {
  const sandbox = await testSandbox();
  for (const callee of [contractId, muxed, sibling, contract("other"), sandbox.deployAsset()]) {
    const payer = sandbox.createAccount();
    const args = [address(payer.publicKey()), address(muxed), sc.i128(5n)];
    await sandbox.invoke(payer, callee, "transfer", args, { force: true });
  }
  const { sequence } = await sandbox.closeLedger();
  const { networkPassphrase } = sandbox;
  const decoder = await createDecoder([{ id: "s", ...subscription }], { networkPassphrase });
  const { matches } = decoder.decode(readLedger(sandbox.ledgerXdr(sequence), networkPassphrase));
  return { found: matches.map(({ occurrence }) => occurrence), warnings: decoder.warnings };
}

test.each([
  [[contractId], [contractId, muxed, sibling]],
  [[muxed], [muxed]],
  [
    [muxed, contractId],
    [contractId, muxed, sibling],
  ],
])("a C address covers its W forms, and a W address only itself: %j", async (addresses, expected) => {
  const { found, warnings } = await decode({ select: { functions: ["transfer"], addresses }, includeFailed: true });
  expect([found.map((occurrence) => occurrence.address), warnings]).toEqual([expected, []]);
});

test("a W address in a selector that can never have it gives the filter to use", async () => {
  const { warnings } = await decode({ select: { addresses: [muxed] } });
  expect(warnings).toMatchObject([
    { message: expect.stringContaining(`args.to == "${contractId}" && args.to_muxed_id == 123`) },
  ]);
});

test("the filter for a W address finds the event of a transfer to it", async () => {
  const where = `args.to == "${contractId}" && args.to_muxed_id == 123`;
  const { found } = await decode({ select: { events: ["transfer"] }, where });
  expect(found).toMatchObject([{ schema: "TransferMuxed", args: { amount: 5n } }]);
});

test("a W argument can be filtered on, and has a hex form", async () => {
  const select = { functions: ["transfer"] };
  const { found } = await decode({ select, where: `args.to == "${muxed}"`, addressFormat: "hex" });
  const key = "363eaa3867841fbad0f4ed88c779e4fe66e56a2470dc98c0ec9c073d05c7b103";
  expect(found).toMatchObject([{ args: { to: `0x05${key}000000000000007b` } }]);
  expect((await decode({ select, where: `args.to == "${sibling}"` })).found).toEqual([]);
});
