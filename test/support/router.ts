// Contracts that call other contracts on request, with the same functions on both hosts.
import { readFile } from "node:fs/promises";
import { Account, Contract, type Keypair, rpc, TransactionBuilder, xdr } from "@stellar/stellar-sdk";
import { defineContract, type Sandbox } from "../../src/sandbox/index.js";
import { buildCrate } from "../../src/sandbox/wasm/cargo.js";
import { sc } from "./ledgers.js";

export interface Step {
  contractId: string;
  functionName: string;
  args?: xdr.ScVal[];
  /** Carry on if the call fails. */
  swallow?: boolean;
}

const encodeSteps = (steps: Step[]) =>
  sc.vec(
    ...steps.map(({ contractId, functionName, args = [], swallow = false }) =>
      sc.vec(sc.address(contractId), sc.symbol(functionName), sc.vec(...args), xdr.ScVal.scvBool(swallow)),
    ),
  );

/**
 * The arguments of a router's `route`, which makes the calls in order. With `thenFail` it traps after the last.
 *
 * @example
 * await sandbox.call(stranger, router, "route", routeArgs([{ contractId: payroll, functionName: "disburse" }]));
 */
export const routeArgs = (steps: Step[], { thenFail = false } = {}) => [
  encodeSteps(steps),
  xdr.ScVal.scvBool(thenFail),
];

/** A step in which `inner`, a second router, makes the calls and then fails, so that they succeed and are undone. */
export const rolledBack = (inner: string, steps: Step[]): Step => ({
  contractId: inner,
  functionName: "route",
  args: routeArgs(steps, { thenFail: true }),
  swallow: true,
});

/**
 * Simulates a call now, and gives the function that queues it later, with room to spare and no new simulation. That is
 * how a stranger lands a call in the very ledger in which it falls due.
 */
export async function rehearse(
  sandbox: Sandbox,
  source: Keypair,
  contractId: string,
  name: string,
  args: xdr.ScVal[] = [],
) {
  const draft = () => {
    const account = new Account(source.publicKey(), String(sandbox.sequence(source.publicKey())));
    return new TransactionBuilder(account, { fee: "100", networkPassphrase: sandbox.networkPassphrase })
      .addOperation(new Contract(contractId).call(name, ...args))
      .setTimeout(0)
      .build();
  };
  const simulation = await new rpc.Server(sandbox.url, { allowHttp: true }).simulateTransaction(draft());
  if (!rpc.Api.isSimulationSuccess(simulation)) throw new Error(simulation.error);
  const { resources, resourceFee } = simulation.transactionData.build();
  simulation.transactionData
    .setResources(2 * resources.instructions, resources.diskReadBytes + 10_000, resources.writeBytes + 10_000)
    .setResourceFee(2n * resourceFee + 1_000_000n);
  return () => {
    const transaction = rpc.assembleTransaction(draft(), simulation).build();
    transaction.sign(source);
    return sandbox.submit(transaction);
  };
}

/**
 * Queues a router's `route`, and returns the hash. The real host's simulation leaves out the bytes of writes that were
 * rolled back, though a ledger counts them, so there `sandbox.invoke` cannot land a `rolledBack` step.
 */
export async function sendRoute(sandbox: Sandbox, source: Keypair, routerId: string, steps: Step[]) {
  return (await rehearse(sandbox, source, routerId, "route", routeArgs(steps)))();
}

/** For `sandbox.deploy`. `publish` emits any event, and `take_one` and `take_two` accept any arguments. */
export const router = defineContract({
  functions: {
    route: {
      inputs: { steps: { vec: { tuple: ["address", "symbol", { vec: "val" }, "bool"] } }, then_fail: "bool" },
      run(env, steps: [string, string, xdr.ScVal[], boolean][], thenFail: boolean) {
        for (const [contractId, functionName, args, swallow] of steps) {
          try {
            env.call(contractId, functionName, args);
          } catch (error) {
            if (!swallow) throw error;
          }
        }
        if (thenFail) throw new Error("asked to fail");
      },
    },
    publish: {
      inputs: { topics: { vec: "val" }, data: "val" },
      run: (env, topics: xdr.ScVal[], data: xdr.ScVal) => env.emit(topics, data),
    },
    take_one: { inputs: { value: "val" }, run() {} },
    take_two: { inputs: { first: "val", second: "val" }, run() {} },
  },
});

/** Deploys the router of test/host/probe on the real host, in two ledgers. Its constructor makes the calls of `steps`. */
export async function deployWasmRouter(sandbox: Sandbox, deployer: Keypair, steps: Step[] = []) {
  const path = await buildCrate({
    directory: "test/host/probe",
    name: "probe",
    kind: "contract",
    features: ["router"],
  });
  return sandbox.deployWasm(deployer, await readFile(path), [encodeSteps(steps)]);
}
