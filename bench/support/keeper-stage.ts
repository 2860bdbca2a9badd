import { ContractError, defineContract, startSandbox } from "../../dist/sandbox/index.js";
import { BusyNode } from "./busy-node.js";
import { openChannels } from "./channels.js";
import { networkOf, startDaemon } from "./daemon.js";
import { scratchPath } from "./scratch.js";

const OUT_OF_FUNDS = 4;

const jobs = defineContract({
  errors: { OutOfFunds: OUT_OF_FUNDS },
  events: { Ordered: { prefix: ["ordered"], data: { job: "u32" } } },
  functions: {
    work: { inputs: { job: "u32" }, run: (env, job: number) => env.set(job, (env.get<number>(job) ?? 0) + 1) },
    calls: { inputs: { job: "u32" }, output: "u32", run: (env, job: number) => env.get<number>(job) ?? 0 },
    refuse: {
      inputs: { job: "u32" },
      run() {
        throw new ContractError(OUT_OF_FUNDS);
      },
    },
    order: {
      inputs: { first: "u32", count: "u32" },
      run(env, first: number, count: number) {
        for (let job = first; job < first + count; job++) env.publish("Ordered", { job });
      },
    },
  },
});

export function interval(everySeconds: number, firstDue: number) {
  const schedule = { kind: "interval", everyMs: everySeconds * 1000, startAt: firstDue * 1000, timezone: "UTC" };
  return { kind: "time", schedule };
}

/** An operator with channels and a store, and a contract with jobs for it. Unless `quiet`, ledgers are of mainnet's size. */
export async function stageKeeper({ channels: count = 20, quiet = false } = {}) {
  const sandbox = await startSandbox({ retention: 200_000 });
  const operator = sandbox.createAccount();
  const contractId = sandbox.deploy(jobs);
  const channels = await openChannels(sandbox, operator, count);
  const node = await BusyNode.start(sandbox);
  await sandbox.closeLedgers(2);
  const store = scratchPath("store.db");
  const networks = { local: { ...networkOf(sandbox, quiet ? sandbox.url : node.url), channels } };
  return {
    sandbox,
    node,
    store,
    contractId,
    worker: (job: number, fields: object) => ({
      id: `worker-${job}`,
      network: "local",
      operator: operator.publicKey(),
      targetContractId: contractId,
      functionName: "work",
      args: { job },
      catchUp: "fire-all",
      ...fields,
    }),
    /** Every daemon of a stage has the same store, so the second is a restart. */
    start: (config: object) => startDaemon({ store, networks, ...config }, { operator, stalls: true }),
    /** How many calls of `work` have succeeded for a job. */
    calls: async (job: number) => Number(await sandbox.view(contractId, "calls", [job])),
    async stop() {
      node.stop();
      await sandbox.stop();
    },
  };
}

export type KeeperStage = Awaited<ReturnType<typeof stageKeeper>>;
