import { expect, test } from "vitest";
import { SorobanRpcClient } from "../../src/chain/rpc/client.js";
import { deployWasmPayroll, startWasmHost } from "../../src/sandbox/index.js";
import { NOBODY, simulateCall } from "../../src/submit/simulation/simulate.js";
import { deployWasmRouter, routeArgs } from "../support/router.js";
import { testSandbox } from "../support/sandbox.js";
import "./real-host.js";

test("a refusal is laid to the contract that raised it, and not to one whose like error was caught", async () => {
  const sb = await testSandbox({ host: await startWasmHost() });
  const owner = sb.createAccount();
  const [caught, other] = [(await deployWasmPayroll(sb, owner)).id, (await deployWasmPayroll(sb, owner)).id];
  const router = await deployWasmRouter(sb, owner);
  const client = new SorobanRpcClient({ url: sb.url });
  const simulate = (contractId, functionName, args = []) => {
    const encodedArgs = args.map((arg) => Buffer.from(arg.toXdr()).toString("base64"));
    return simulateCall(client, { source: NOBODY, contractId, functionName, encodedArgs });
  };

  const own = await simulate(other, "disburse");
  expect([own.status, own.raisedBy, own.untraced]).toEqual(["contract_rejected", undefined, undefined]);
  const steps = [
    { contractId: caught, functionName: "disburse", swallow: true },
    { contractId: other, functionName: "disburse" },
  ];
  expect(await simulate(router, "route", routeArgs(steps))).toMatchObject({ code: own.code, raisedBy: other });
});
