import { resolve } from "node:path";
import { nativeToScVal, xdr } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { loadConfig } from "../src/app/config/load-config.js";
import { ContractError, defineContract, oracle } from "../src/sandbox/index.js";
import { deployPayroll } from "./support/sandbox.js";
import { testFleet } from "./support/workers.js";

const DAY = 86_400;

/** An example's workers, moved to the sandbox's network. */
async function example(name: string, { key }, variables: object = {}) {
  const env = { OPERATOR: key.publicKey(), RPC_URL: "https://rpc.example.com", ...variables };
  const { workers } = await loadConfig(resolve(import.meta.dirname, `../examples/${name}.yaml`), { env });
  return workers.map((worker) => ({ ...worker, network: "local" }));
}

test("payroll.yaml waits quietly for the contract's hour, then pays", async () => {
  const world = await testFleet();
  const { sb, fleet, run } = world;
  const { id, recipients } = await deployPayroll(sb, { period: DAY });
  const before = sb.balance(recipients[0].address);
  await run(await example("payroll", world, { PAYROLL: id }));
  await fleet.advance(1, { seconds: DAY - 10 });
  await fleet.advance(5);
  expect(fleet.reports[0].status).toBe("contract_rejected");
  expect([sb.balance(recipients[0].address) - before, fleet.notices]).toEqual([100n, []]);
});

test("event-triggered.yaml settles the large orders", async () => {
  const world = await testFleet();
  const { sb, fleet, database, run } = world;
  const market = sb.deploy(
    defineContract({
      functions: {
        settle: { inputs: { order: "u64" }, run: (env, order) => env.set("last", order) },
        last: { output: "u64", run: (env) => env.get("last") },
      },
    }),
  );
  const { runner } = await run(await example("event-triggered", world, { MARKET: market }));
  for (const [order, amount] of [
    [7n, 100n],
    [8n, 99n],
  ]) {
    const topics = [xdr.ScVal.scvSymbol("placed"), nativeToScVal(order, { type: "u64" })];
    await sb.emit(market, topics, xdr.ScVal.scvVec([nativeToScVal(amount, { type: "i128" })]));
  }
  await fleet.advance();
  await fleet.ingest(runner, database);
  await fleet.advance(3);
  expect([await sb.view(market, "last", []), fleet.reports.length]).toEqual([7n, 1]);
});

test("guarded.yaml holds back while its oracles have no price", async () => {
  const world = await testFleet();
  const { sb, fleet, run } = world;
  const pool = sb.deploy(defineContract({ functions: { rebalance: { run() {} } } }));
  const [worker] = await example("guarded", world, { POOL: pool });
  for (const feed of [worker.guards.primary, worker.guards.secondary])
    feed.contractId = sb.deploy(oracle, { args: [14, 300] });
  await run([worker]);
  await fleet.advance(1, { seconds: 3600 });
  expect(fleet.reports).toMatchObject([{ status: "guarded" }]);
});

test("blend-emissions.yaml makes its three calls in order, day after day", async () => {
  const world = await testFleet();
  const { sb, fleet, run, channels } = world;
  const workers = await example("blend-emissions", world);
  const distribute = {
    run(env) {
      if (env.ledger.closeTime < (env.get("last") ?? 0) + DAY) throw new ContractError(1000);
      env.set("last", env.ledger.closeTime);
    },
  };
  const stand = defineContract({ functions: { distribute, gulp_emissions: distribute } });
  await run(
    workers.map((worker) => ({ ...worker, targetContractId: sb.deploy(stand) })),
    { channels: await channels(3) },
  );
  for (let day = 0; day < 3; day++) {
    await fleet.advance(1, { seconds: DAY });
    await fleet.advance(4);
  }
  const order = ["blend-emitter", "blend-backstop", "blend-pool"].map((id) => `${id} submitted`);
  expect(fleet.reports.map(({ workerId, status }) => `${workerId} ${status}`)).toEqual([...order, ...order, ...order]);
  expect(new Set(fleet.reports.map(({ ledger }) => ledger)).size).toBe(9);
});
