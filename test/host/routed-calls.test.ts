import { expect, test } from "vitest";
import { deployWasmPayroll, type SandboxOptions, startWasmHost } from "../../src/sandbox/index.js";
import { foundInLatest } from "../support/found-calls.js";
import { testRoutedCalls } from "../support/routed-calls.js";
import { deployWasmRouter } from "../support/router.js";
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

test.each([
  [true, { calls: [{ args: [] }], unseen: [] }],
  [false, { calls: [], unseen: [{ order: 1 }] }],
])("a constructor's call, with diagnostics: %s", async (diagnostics, expected) => {
  const { sb, payroll } = await duePayroll({ diagnostics });
  const disburse = { contractId: payroll, functionName: "disburse" };
  await deployWasmRouter(sb, sb.createAccount(), [disburse]);
  expect(await foundInLatest(sb, disburse)).toMatchObject(expected);
});
