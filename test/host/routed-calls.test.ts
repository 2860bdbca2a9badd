import { Asset } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { deployWasmPayroll, type SandboxOptions, startWasmHost } from "../../src/sandbox/index.js";
import { foundInLatest } from "../support/found-calls.js";
import { sc } from "../support/ledgers.js";
import { selectedInLatest, testNestedCalls, treeInLatest } from "../support/nested-calls.js";
import { testRoutedCalls } from "../support/routed-calls.js";
import { deployWasmRouter, sendRoute } from "../support/router.js";
import { testSandbox } from "../support/sandbox.js";
import "./real-host.js";

const PERIOD = 3600;

async function duePayroll(options: SandboxOptions = {}) {
  const sb = await testSandbox({ ...options, host: await startWasmHost() });
  const owner = sb.createAccount();
  const { id, token } = await deployWasmPayroll(sb, owner);
  const recipients = [{ address: sb.createAccount().publicKey(), amount: 100n }];
  await sb.call(owner, id, "configure", [owner.publicKey(), token, recipients, PERIOD]);
  await sb.call(owner, id, "fund", [owner.publicKey(), 1000n]);
  await sb.closeLedger({ seconds: PERIOD });
  return { sb, payroll: id, deployRouter: (deployer) => deployWasmRouter(sb, deployer) };
}

testRoutedCalls(duePayroll);
testNestedCalls(duePayroll);

test("a set_admin that the admin's contract makes is selected by the asset's address", async () => {
  const { sb, deployRouter } = await duePayroll();
  const [issuer, signer] = [sb.createAccount(), sb.createAccount()];
  const token = sb.deployAsset(new Asset("USD", issuer.publicKey()));
  const multisig = await deployRouter(signer);
  await sb.call(issuer, token, "set_admin", [sc.address(multisig)]);
  const handOver = { contractId: token, functionName: "set_admin", args: [sc.address(signer.publicKey())] };
  await sb.confirm(await sendRoute(sb, signer, multisig, [handOver]));
  expect(await selectedInLatest(sb, { select: { functions: ["set_admin"], addresses: [token] } })).toMatchObject({
    calls: [{ schema: "set_admin", args: { new_admin: signer.publicKey() }, caller: multisig, depth: 1 }],
    problems: [],
  });
});

test("a constructor is the first nested call of a deployment, whose result is the new contract", async () => {
  const { sb, payroll } = await duePayroll();
  const deployer = sb.createAccount();
  const id = await deployWasmRouter(sb, deployer, [{ contractId: payroll, functionName: "disburse" }]);
  const functions = ["CreateContractV2", "__constructor", "disburse"];
  expect((await selectedInLatest(sb, { select: { functions } })).calls).toMatchObject([
    { name: "CreateContractV2", result: id },
    { name: "__constructor", address: id, caller: deployer.publicKey(), depth: 1 },
    { name: "disburse", caller: id, depth: 2 },
  ]);
  const ofDeployer = { functions: ["__constructor"], addresses: [deployer.publicKey()] };
  expect((await selectedInLatest(sb, { select: ofDeployer })).calls).toHaveLength(1);
  expect(treeInLatest(sb).call.calls).toMatchObject([{ name: "__constructor", calls: [{ name: "disburse" }] }]);
});

test.each([
  [true, { calls: [{ args: [] }], unseen: [] }],
  [false, { calls: [], unseen: [{ order: 1 }] }],
])("a constructor's call, with diagnostics: %s", async (diagnostics, expected) => {
  const { sb, payroll } = await duePayroll({ diagnostics });
  const disburse = { contractId: payroll, functionName: "disburse" };
  await deployWasmRouter(sb, sb.createAccount(), [disburse]);
  expect(await foundInLatest(sb, disburse)).toMatchObject(expected);
});
