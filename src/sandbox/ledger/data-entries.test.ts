import { Operation } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { testSandbox } from "../../../test/support/sandbox.js";

const XLM = 10_000_000n;

test("a data entry takes a reserve while it exists, and keeps its account from being merged", async () => {
  const sandbox = await testSandbox();
  const [owner, other] = [sandbox.createAccount(XLM + XLM / 2n + 10_000n), sandbox.createAccount()];
  const codeOf = async (operation) => (await sandbox.confirm(await sandbox.send(owner, [operation]))).codes[1];
  const write = (name, value) => codeOf(Operation.manageData({ name, value }));
  const merge = () => codeOf(Operation.accountMerge({ destination: other.publicKey() }));
  expect([
    ...[await write("a", null), await write("a", "1"), await write("a", "2"), await write("b", "1"), await merge()],
    ...[await write("a", null), await merge()],
  ]).toEqual([
    ...["manageDataNameNotFound", "manageDataSuccess", "manageDataSuccess", "manageDataLowReserve"],
    ...["accountMergeHasSubEntries", "manageDataSuccess", "accountMergeSuccess"],
  ]);
  await expect(sandbox.send(other, [Operation.manageData({ name: "a\n", value: "1" })])).rejects.toThrow("InvalidName");
});
