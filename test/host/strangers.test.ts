import { expect, test } from "vitest";
import { RpcHistory } from "../../src/chain/feed/rpc-history.js";
import { deployWasmPayroll, startWasmHost } from "../../src/sandbox/index.js";
import { SqlVerdictStore } from "../../src/store/verify/verdict-store.js";
import { verifyWindows } from "../../src/verify/verdicts/verify-windows.js";
import { fingerprintVerdicts } from "../../src/verify/verdicts/window-verdict.js";
import { eventually, testDaemon } from "../support/daemon.js";
import { deployWasmRouter, rehearse, routeArgs } from "../support/router.js";
import { testSandbox } from "../support/sandbox.js";
import "./real-host.js";

const PERIOD = 3600;

test("strangers who pay in the ledger that is due, directly and through a router, cost the operator nothing", async () => {
  const sb = await testSandbox({ host: await startWasmHost() });
  const [owner, operator, stranger, employee] = Array.from({ length: 4 }, () => sb.createAccount());
  const routerId = await deployWasmRouter(sb, stranger);
  const { id, token } = await deployWasmPayroll(sb, owner);
  await sb.call(owner, id, "configure", [
    owner.publicKey(),
    token,
    [{ address: employee.publicKey(), amount: 100n }],
    PERIOD,
  ]);
  await sb.call(owner, id, "fund", [owner.publicKey(), 1000n]);
  const [firstDue, before] = [Number(await sb.view(id, "next_due")), sb.balance(employee.publicKey())];
  const worker = {
    id: "payroll",
    network: "local",
    operator: operator.publicKey(),
    targetContractId: id,
    functionName: "disburse",
    trigger: {
      kind: "time",
      schedule: { kind: "interval", everyMs: PERIOD * 1000, startAt: firstDue * 1000, timezone: "UTC" },
    },
    catchUp: "fire-all",
    notDueErrors: [3],
  };
  const { network } = await testDaemon(
    sb,
    { workers: [worker] },
    { env: { SIDEREAL_OPERATOR_SECRET: operator.secret() } },
  );
  const stored = async () => (await new SqlVerdictStore(network.context.database).list({ limit: 9 })).items;
  const settled = async () => (await stored()).filter(({ settlement }) => settlement).length;

  const strangers = new Map<number, () => Promise<string>>();
  for (let period = 0, sent = 0; period < 6; period++) {
    await strangers.get(period)?.();
    await sb.closeLedger({ seconds: firstDue + period * PERIOD - sb.latest.closeTime });
    if (period === 0) {
      const steps = routeArgs([{ contractId: id, functionName: "disburse" }]);
      strangers.set(1, await rehearse(sb, stranger, id, "disburse"));
      strangers.set(3, await rehearse(sb, stranger, routerId, "route", steps));
    }
    if (!strangers.has(period)) await eventually(() => sb.node.count("sendTransaction")).toBe(++sent);
    await sb.closeLedger();
    await eventually(settled).toBe(period + 1);
  }

  const revisions = network.workers.registered[0].revisions;
  const { verdicts, fingerprint } = await verifyWindows({ revisions, history: new RpcHistory(network.context.client) });
  expect(verdicts.map(({ status }) => status)).toEqual(["fired", "not-due", "fired", "not-due", "fired", "fired"]);
  for (const { settlement, conditionLedger } of [verdicts[1], verdicts[3]]) {
    expect(settlement).toMatchObject({ by: stranger.publicKey(), ledger: conditionLedger });
  }
  expect(fingerprintVerdicts(await stored())).toBe(fingerprint);
  expect([sb.balance(employee.publicKey()) - before, sb.node.count("sendTransaction")]).toEqual([600n, 4]);
});
