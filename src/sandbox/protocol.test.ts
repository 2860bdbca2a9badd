import { xdr } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { MUXED_CONTRACT } from "../../test/support/muxed-contract.js";
import { testSandbox } from "../../test/support/sandbox.js";
import { defineContract } from "./index.js";

const { muxed } = MUXED_CONTRACT;

test.each([
  [undefined, 30, "stellarValueSignedMs", "stellarValueEmptyTxSetMs"],
  [28, 28, "stellarValueSigned", "stellarValueEmptyTxSet"],
])("with protocolVersion %s, headers are those of protocol %i", async (protocolVersion, stated, usual, empty) => {
  const sandbox = await testSandbox({ protocolVersion });
  const hash = await sandbox.pay(sandbox.createAccount(), sandbox.createAccount().publicKey(), 1n);
  const closed = [await sandbox.closeLedger({ emptyTxSet: true }), await sandbox.closeLedger()];
  const headers = closed.map(
    ({ sequence }) => xdr.LedgerCloseMeta.fromXdr(sandbox.ledgerXdr(sequence)).value.ledgerHeader.header,
  );
  expect(headers).toMatchObject([
    { ledgerVersion: stated, scpValue: { ext: { type: empty }, txSetHash: new xdr.Hash(new Uint8Array(32)) } },
    { ledgerVersion: stated, scpValue: { ext: { type: usual } } },
  ]);
  expect(sandbox.transaction(hash).ledger).toBe(closed[1].sequence);
});

test("refuses a ledger that its protocol could not close", async () => {
  const sandbox = await testSandbox({ protocolVersion: 27 });
  await expect(sandbox.closeLedger({ seconds: 0 })).rejects.toThrow("only from protocol 30");
  await expect(sandbox.closeLedger({ emptyTxSet: true })).rejects.toThrow("needs protocol 28");
  sandbox.conditions.protocolVersion = 30;
  await expect(sandbox.closeLedgers(1000, { seconds: 0 })).rejects.toThrow("At most 1,000");
  expect(sandbox.latest.sequence).toBe(1999);
});

test("a scripted contract takes and returns a W address, but only where it declares a muxed one", async () => {
  const sandbox = await testSandbox();
  const list = { vec: "muxed_address" };
  const functions = {
    echo: { inputs: { all: list }, output: list, run: (_env, all) => all },
    plain: { inputs: { one: "address" }, run() {} },
  };
  const id = sandbox.deploy(defineContract({ functions }));
  const user = sandbox.createAccount();
  expect(await sandbox.call(user, id, "echo", [[muxed, id]])).toEqual([muxed, id]);
  const { returnValue } = await sandbox.confirm(await sandbox.invoke(user, id, "echo", [[muxed]]));
  await expect(sandbox.view(id, "plain", returnValue.vec)).rejects.toThrow("WasmVm, InvalidAction");
});
