import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Networks } from "@stellar/stellar-sdk";
import { expect, onTestFinished, test } from "vitest";
import { launch } from "../../../src/app/engine/run.js";
import { anchoredScene } from "../../support/anchors.js";
import { apiClient } from "../../support/api.js";
import { eventually } from "../../support/daemon.js";
import { recipe } from "../../support/recipes.js";
import { deployPayroll } from "../../support/sandbox.js";
import { tempDir } from "../../support/temp-dir.js";

test.each([
  ["Cover a worker", undefined],
  ["Limit what it costs", 10_000_000],
])("%s: the backstop pays a payroll whose operator and URL are down", async (heading, budget) => {
  const { sb, operator, job, start, advance, advanceTo } = await anchoredScene({ networkPassphrase: Networks.TESTNET });
  const payroll = await deployPayroll(sb, { period: 40_000 });
  const worker = job({ id: "payroll", targetContractId: payroll.id, functionName: "disburse" });
  const primary = await start({ workers: [worker], server: { publicManifest: true } });
  await advance(2);

  const [config] = recipe("docs/prove/backstops.md", heading).blocks("yaml");
  const path = join(tempDir(), "sidereal.yaml");
  writeFileSync(path, `${config.replace("https://keeper.example.com", primary.url)}server: { port: 0 }\n`);
  const key = sb.createAccount();
  const env = { RPC_URL: sb.url, OPERATOR: operator, PAYROLL: payroll.id, SIDEREAL_OPERATOR_SECRET: key.secret() };
  const backstop = await launch(path, { env });
  onTestFinished(() => backstop.stop());
  const network = backstop.daemon.networks.get("testnet");
  await eventually(() => network.workers.registered[0]?.worker.latencyBoundLedgers).toBe(2);
  expect(network.workers.registered[0].worker.limits?.dailyFeeStroops).toBe(budget);

  await primary.stop();
  await advanceTo(0);
  const deadline = sb.latest.sequence + 2;
  const verdictAfterALedger = async () => {
    await advance();
    await network.context.tip.current();
    return (await apiClient(backstop.url).items("/v1/verdicts"))[0];
  };
  await expect
    .poll(verdictAfterALedger, { timeout: 20_000, interval: 50 })
    .toMatchObject({ status: "missed", settlement: { by: key.publicKey() } });
  expect((await verdictAfterALedger()).settlement.ledger).toBeGreaterThan(deadline + 12);
  expect(Number(await sb.view(payroll.id, "next_due"))).toBe(payroll.firstDue + 40_000);
});
