import { readFileSync, writeFileSync } from "node:fs";
import { Networks } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { defineContract, oracle } from "../../../src/sandbox/index.js";
import { DAY } from "../../support/anchors.js";
import { runHere } from "../../support/cli.js";
import { eventually } from "../../support/daemon.js";
import { recipe } from "../../support/recipes.js";
import { deployPayroll } from "../../support/sandbox.js";
import { printed, recipeScene } from "./scene.js";

const PAGE = "docs/fire/workers.md";

/** It accepts every call, and `done` lists them. */
const note = (env, call: string) => env.set("done", [...(env.get("done") ?? []), call]);
const market = defineContract({
  structs: { Grant: { account: "string", amount: "i128" } },
  events: { Placed: { prefix: ["placed"], data: { order: "u64", amount: "i128" } } },
  functions: {
    done: { output: { vec: "string" }, run: (env) => env.get("done") ?? [] },
    place: {
      inputs: { order: "u64", amount: "i128" },
      run: (env, order, amount) => env.publish("Placed", { order, amount }),
    },
    settle: { inputs: { order: "u64" }, run: (env, order: bigint) => note(env, `settle ${order}`) },
    accrue: { inputs: { amount: "i128" }, run: (env, amount) => env.set("pending", amount) },
    pending: { output: "i128", run: (env) => env.get("pending") ?? 0n },
    harvest: { run: (env) => note(env, "harvest") },
    grant: { inputs: { grants: { vec: "Grant" } }, run: (env, grants) => env.set("grants", grants) },
    claimable: { output: { vec: "Grant" }, run: (env) => env.get("grants") ?? [] },
    claim: { inputs: { account: "string" }, run: (env, account: string) => note(env, `claim ${account}`) },
    rebalance: { run: (env) => note(env, "rebalance") },
  },
});

async function marketScene(passphrase?: string) {
  const scene = await recipeScene(passphrase);
  const { sb } = scene;
  const [id, stranger] = [sb.deploy(market), sb.createAccount()];
  scene.setVariables({ CONTRACT: id });
  await sb.closeLedger();
  const call = async (name: string, ...args: unknown[]) => {
    await sb.invoke(stranger, id, name, args);
    await scene.advance(4);
  };
  return { ...scene, call, done: () => sb.view(id, "done", []) };
}

test("the scheduled payroll passes check, pays at midnight, and pays each day of an outage", async () => {
  const { sb, setVariables, startFile, advance, advanceTo } = await recipeScene();
  await advanceTo(23);
  const { id, recipients } = await deployPayroll(sb, { period: 3_000 });
  setVariables({ PAYROLL: id });
  const { configFile, commands } = recipe(PAGE, "Call a function on a schedule");
  const [file, [check, run]] = [configFile(), commands()];
  await printed(runHere([...check, "--config", file]));
  expect(run).toEqual(["run"]);

  const before = sb.balance(recipients[0].address);
  const daemon = await startFile(file);
  await advanceTo(0, 3);
  expect(sb.balance(recipients[0].address) - before).toBe(100n);
  await eventually(daemon.statuses).toEqual(["fired"]);
  await advance(8, { seconds: 3 * DAY });
  expect(sb.balance(recipients[0].address) - before).toBe(400n);
});

test("the event worker settles the order of 100, and not that of 99", async () => {
  const { startFile, call, done } = await marketScene();
  await startFile(recipe(PAGE, "Call a function after an event").configFile());
  await call("place", 7n, 99n);
  await call("place", 8n, 100n);
  expect(await done()).toEqual(["settle 8"]);
});

test("the computation harvests once at its threshold, and again after the condition has been false", async () => {
  const { startFile, call, done } = await marketScene();
  await startFile(recipe(PAGE, "Call a function when a condition holds").configFile());
  const harvests = [];
  for (const amount of [999n, 1000n, 2000n, 0n, 1000n]) {
    await call("accrue", amount);
    harvests.push((await done()).length);
  }
  expect(harvests).toEqual([0, 1, 1, 1, 2]);
});

test("the list worker claims a large grant once though its amount grows, and skips a small one", async () => {
  const { startFile, call, done } = await marketScene();
  await startFile(recipe("docs/fire/for-each.md", "Claim for every listed account").configFile());
  for (const amount of [10_000_000n, 20_000_000n]) {
    await call("grant", [
      { account: "small", amount: 9_999_999n },
      { account: "large", amount },
    ]);
  }
  expect(await done()).toEqual(["claim large"]);
});

test("the guard's breaker opens after ten minutes without prices, and only the command closes it", async () => {
  const { sb, startFile, advance, advanceTo, done } = await marketScene(Networks.PUBLIC);
  const file = recipe("docs/fire/guards.md", "Hold a call while prices look wrong").configFile();
  const feeds = [];
  const deployFeed = () => feeds[feeds.push(sb.deploy(oracle, { args: [14, 300] })) - 1];
  writeFileSync(file, readFileSync(file, "utf8").replaceAll(/(?<=contractId: )C\w{55}/g, deployFeed));
  await sb.closeLedger();
  const daemon = await startFile(file);
  await advanceTo(13, 2);
  for (const opened of [0, 1]) {
    await advance(5, { seconds: 300 });
    expect(await daemon.notices("worker.breaker_opened")).toHaveLength(opened);
  }

  const { primary, secondary } = daemon.workers[0].guards;
  const assets = [
    { tag: "Other", values: [primary.asset] },
    { tag: "Stellar", values: [secondary.asset] },
  ];
  for (const [index, feed] of feeds.entries()) {
    await sb.invoke(sb.createAccount(), feed, "set_price", [assets[index], 1_000n, sb.latest.closeTime]);
  }
  await advance(14);
  expect(await done()).toEqual([]);
  await printed(daemon.cli(...recipe("docs/fire/guards.md", "Re-enable a breaker").commands()[0]));
  await advance(13);
  expect(await done()).toEqual(["rebalance"]);
});
