import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { contract, nativeToScVal, xdr } from "@stellar/stellar-sdk";
import { expect, test } from "vitest";
import { loadConfig } from "../src/app/config/load-config.js";
import { ContractError, defineContract, oracle } from "../src/sandbox/index.js";
import { corpusPath, hasCorpus } from "./support/corpus.js";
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

/** Stand-ins that refuse as Blend's contracts do. `pool.refusal` makes the pool answer with that code. */
function deployBlend(sb) {
  const onceIn = (seconds: number) => (env) => {
    if (env.ledger.closeTime < (env.get("last") ?? 0) + seconds) throw new ContractError(1000);
    env.set("last", env.ledger.closeTime);
  };
  const pool = { refusal: undefined };
  const gulp = (env) => {
    if (pool.refusal) throw new ContractError(pool.refusal);
    onceIn(DAY)(env);
  };
  const variables = {
    BLEND_EMITTER: sb.deploy(defineContract({ functions: { distribute: { run() {} } } })),
    BLEND_BACKSTOP: sb.deploy(defineContract({ functions: { distribute: { run: onceIn(3600) } } })),
    BLEND_POOL: sb.deploy(defineContract({ functions: { gulp_emissions: { run: gulp } } })),
  };
  return { pool, variables };
}

test("blend-emissions.yaml makes its three calls in order, day after day", async () => {
  const world = await testFleet();
  const { sb, fleet, run, channels } = world;
  const { variables } = deployBlend(sb);
  const workers = await example("blend-emissions", world, variables);
  expect(workers.map(({ targetContractId }) => targetContractId)).toEqual(Object.values(variables));
  await run(workers, { channels: await channels(3) });
  for (let day = 0; day < 3; day++) {
    await fleet.advance(1, { seconds: DAY });
    await fleet.advance(4);
  }
  const order = ["blend-emitter", "blend-backstop", "blend-pool"].map((id) => `${id} submitted`);
  expect(fleet.reports.map(({ workerId, status }) => `${workerId} ${status}`)).toEqual([...order, ...order, ...order]);
  expect(new Set(fleet.reports.map(({ ledger }) => ledger)).size).toBe(9);
});

test.each([
  [1000, false],
  [1200, false],
  [1206, true],
])("under blend-emissions.yaml, a pool that answers %i alerts: %s", async (code, alerts) => {
  const world = await testFleet();
  const { sb, fleet, run, channels } = world;
  const { pool, variables } = deployBlend(sb);
  pool.refusal = code;
  await run(await example("blend-emissions", world, variables), { channels: await channels(3) });
  await fleet.advance(1, { seconds: DAY });
  await fleet.advance(4);
  expect(fleet.reports.at(-1)).toMatchObject({ workerId: "blend-pool", status: "contract_rejected" });
  expect(fleet.notices.some(({ type }) => type === "worker.rejected")).toBe(alerts);
});

test.skipIf(!hasCorpus)("blend-emissions.yaml waits only on errors that Blend's contracts declare", async () => {
  const world = await testFleet();
  const declared = (name: string) =>
    new contract.Spec(readFileSync(corpusPath(`specs/blend-${name}.spec.xdr`))).errorCases().map(({ value }) => value);
  const [emitter, backstop, pool] = await example("blend-emissions", world, deployBlend(world.sb).variables);
  expect(declared("v1-emitter")).toEqual(expect.arrayContaining(emitter.notDueErrors ?? []));
  expect(declared("v2-backstop")).toEqual(expect.arrayContaining(backstop.notDueErrors));
  // The pool calls the backstop, and passes its refusal on.
  expect([...declared("v2-pool"), ...declared("v2-backstop")]).toEqual(expect.arrayContaining(pool.notDueErrors));
});
