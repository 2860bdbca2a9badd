import { expect, test } from "vitest";
import { oracle } from "../../../src/sandbox/index.js";
import { eventually } from "../../support/daemon.js";
import { testPagerDuty } from "../../support/pagerduty.js";
import { recipe } from "../../support/recipes.js";
import { scene, XLM } from "./scene.js";

const page = "docs/watch/conditions.md";

async function paging({ start }, heading: string) {
  const pager = await testPagerDuty();
  const daemon = await start(recipe(page, heading).configFile(), { pager: { url: pager.settings.url } });
  const open = () => [...pager.open.values()].map(({ payload }) => payload);
  const alarms = () => daemon.caughtUp().then(() => daemon.items("/v1/notices?type=monitor.alarm"));
  return { open, alarms };
}

test("a silent oracle pages after 11 minutes, whoever else calls it, until its next update", async () => {
  const stage = await scene();
  const { sandbox, env, payer } = stage;
  env.ORACLE = sandbox.deploy(oracle, { args: [14, 300] });
  const { open, alarms } = await paging(stage, "Page when a contract goes silent");
  const update = () => sandbox.call(payer, env.ORACLE, "set_price", [{ tag: "Other", values: ["BTC"] }, 5n, 1n]);
  await update();
  await sandbox.closeLedger({ seconds: 650 });
  await sandbox.call(payer, env.ORACLE, "decimals");
  expect(await alarms()).toEqual([]);
  await sandbox.closeLedger({ seconds: 5 });
  await eventually(open).toMatchObject([{ severity: "critical", summary: expect.stringContaining("oracle-silent") }]);
  await update();
  await eventually(open).toEqual([]);
});

test("the twentieth withdrawal to one recipient pages, until ten minutes have passed", async () => {
  const stage = await scene();
  const { sandbox, owner, payer } = stage;
  const { open, alarms } = await paging(stage, "Page on a burst of activity");
  const withdraw = async (to) => sandbox.confirm(await sandbox.pay(owner, to.publicKey(), 1n));
  for (let count = 0; count < 19; count++) await withdraw(payer);
  await withdraw(sandbox.createAccount());
  expect(await alarms()).toEqual([]);
  await withdraw(payer);
  await eventually(open).toMatchObject([{ custom_details: { key: payer.publicKey() } }]);
  await sandbox.closeLedger({ seconds: 600 });
  await eventually(open).toEqual([]);
});

test("a low balance pages with the fields shown, until it is topped up", async () => {
  const stage = await scene();
  const { sandbox, env, owner, payer, pay } = stage;
  await sandbox.confirm(await sandbox.pay(owner, payer.publicKey(), 9_500n * XLM));
  const { open } = await paging(stage, "Page when a value crosses a threshold");
  await sandbox.closeLedger();
  const balance = `${sandbox.balance(env.ACCOUNT)}`;
  const { data } = JSON.parse(recipe(page, "Handle an alarm in your backend").blocks("json")[0]);
  const ledgers = { raisedIn: expect.any(Number), ledger: expect.any(Number) };
  const shown = { ...data, ...ledgers, result: balance, message: data.message.replace(data.result, balance) };
  await eventually(() => open().map(({ custom_details }) => custom_details)).toEqual([shown]);
  await pay(1_000n * XLM);
  await sandbox.closeLedgers(12);
  await eventually(open).toEqual([]);
});
