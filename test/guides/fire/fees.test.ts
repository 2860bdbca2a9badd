import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { runHere } from "../../support/cli.js";
import { eventually } from "../../support/daemon.js";
import { untilConcerns } from "../../support/health.js";
import { recipe } from "../../support/recipes.js";
import { deployPayroll } from "../../support/sandbox.js";
import { printed, recipeScene } from "./scene.js";

const PAGE = "docs/fire/fees.md";
const XLM = 10_000_000n;
const capped = recipe(PAGE, "Cap what a worker spends");

async function payrollScene() {
  const scene = await recipeScene();
  const { id, recipients } = await deployPayroll(scene.sb);
  scene.setVariables({ PAYROLL: id });
  const before = scene.sb.balance(recipients[0].address);
  return { ...scene, paid: () => scene.sb.balance(recipients[0].address) - before };
}

test("cost prices a daily worker's month without a key", async () => {
  const { setVariables, operator } = await payrollScene();
  setVariables({ SIDEREAL_OPERATOR_SECRET: undefined });
  const [cost] = recipe(PAGE, "See what a month costs").commands();
  const rows = await printed(runHere([...cost, "--config", capped.configFile()]));
  expect(rows[0]).toMatchObject({ kind: "worker", id: "payroll", callsPerMonth: 30 });
  expect(rows[0].stroopsPerMonth).toBeGreaterThan(0);
  expect(rows.at(-1)).toMatchObject({ kind: "account", id: operator, basis: "sum" });
});

test.each([
  { limit: "the limits shown", from: "", to: "", pays: 100n },
  { limit: "a low cap", from: /(?<=maxFeeStroops: )\d+/, to: "200", notice: "worker.failed", pays: 0n },
  { limit: "a low budget", from: /(?<=dailyFeeStroops: )\d+/, to: "200", notice: "worker.budget", pays: 0n },
])("under $limit the payroll pays $pays", async ({ from, to, notice, pays }) => {
  const { startFile, advance, advanceTo, paid } = await payrollScene();
  const file = capped.configFile();
  writeFileSync(file, readFileSync(file, "utf8").replace(from, to));
  const daemon = await startFile(file);
  await advanceTo(0, notice ? 8 : 3);
  expect(paid()).toBe(pays);
  if (notice) await eventually(() => daemon.notices(notice)).toHaveLength(1);
  if (notice !== "worker.budget") return;
  await untilConcerns(daemon, notice, /cannot pay for its call: .*200/);
  await daemon.edit({ ...daemon.workers[0], limits: { dailyFeeStroops: Number(XLM) } });
  await daemon.post("/v1/workers/payroll/retry");
  await advance(3);
  expect(paid()).toBe(100n);
  await untilConcerns(daemon, notice);
});

test("three channels take 6 XLM, are listed, and give it back when merged", async () => {
  const { sb, operator } = await payrollScene();
  const [create, list] = recipe(PAGE, "Fire many calls in one ledger").commands();
  const [merge] = recipe(PAGE, "Get the channels' money back").commands();
  const file = capped.configFile();
  const before = sb.balance(operator);
  const lockedXlm = () => (before - sb.balance(operator)) / XLM;
  sb.closeEvery(20);
  const channels = (await printed(runHere([...create, "--config", file]))).map(({ account }) => account);
  expect([channels.length, lockedXlm()]).toEqual([3, 6n]);

  writeFileSync(
    file,
    readFileSync(file, "utf8").replace("    rpc:", `    channels: [${channels.join(", ")}]\n    rpc:`),
  );
  expect(await printed(runHere([...list, "--config", file]))).toMatchObject(channels.map((account) => ({ account })));
  await printed(runHere([...merge, "--config", file]));
  expect(lockedXlm()).toBe(0n);
});

test("keepAlive takes a contract from 7 days to between 30 and 37, as check says", async () => {
  const { contractId, setVariables, startFile, advance } = await recipeScene();
  setVariables({ CONTRACT: contractId });
  const { configFile, commands } = recipe("docs/fire/keep-alive.md", "Pay a contract's rent ahead");
  const file = configFile();
  const daysLeft = async () => {
    const findings = JSON.stringify(await printed(runHere([...commands()[0], "--config", file])));
    return Number(/has ([\d.]+) days left.*XLM a day/.exec(findings)[1]);
  };
  expect(await daysLeft()).toBeCloseTo(7, 0);
  await startFile(file);
  await eventually(() => advance(2).then(daysLeft)).toBeGreaterThanOrEqual(30);
  expect(await daysLeft()).toBeLessThanOrEqual(37);
});
