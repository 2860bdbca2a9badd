import { createHash } from "node:crypto";
import { Keypair, Networks } from "@stellar/stellar-sdk";
import type * as SandboxModule from "../../src/sandbox/index.js";

export const PASSPHRASE = Networks.STANDALONE;

/** Keys come from names, so that a test can sign as a recording's operator and no recording holds a key. */
const keyOf = (name: string) => Keypair.fromRawEd25519Seed(createHash("sha256").update(`released ${name}`).digest());

export const operator = keyOf("operator");
export const neighbour = keyOf("neighbour");
export const alice = keyOf("alice");
export const bob = keyOf("bob");

/** The ledgers in which the computation's condition holds. */
const SWEEP_DUE = [1014, 1015];

/** It keeps no state, so it works the same on top of a replay. It accepts a repeated call, so a repeat would show. */
function desk({ ContractError }: typeof SandboxModule): SandboxModule.ScriptedContract {
  const accepted = { run() {} };
  return {
    errors: { Closed: 7 },
    events: { Placed: { prefix: ["placed"], topics: { order: "u64" }, data: { amount: "i128" } } },
    functions: {
      place: {
        inputs: { order: "u64", amount: "i128" },
        run: (env, order: bigint, amount: bigint) => env.publish("Placed", { order, amount }),
      },
      settle: { inputs: { order: "u64" }, run() {} },
      needs_sweep: { output: "bool", run: (env) => SWEEP_DUE.includes(env.ledger.sequence) },
      sweep: accepted,
      pay: accepted,
      close_day: accepted,
      rebalance: accepted,
      harvest: accepted,
      audit: accepted,
      reopen: {
        run() {
          throw new ContractError(7);
        },
      },
    },
  };
}

/** Puts the accounts and contracts on a sandbox, which numbers contracts in the order of their deployment. */
export function setScene(module: typeof SandboxModule, sandbox: SandboxModule.Sandbox) {
  for (const account of [operator, neighbour, alice, bob]) sandbox.fund(account.publicKey());
  const deployOracle = () => sandbox.deploy(module.oracle, { args: [7, 300] });
  return { desk: sandbox.deploy(desk(module)), primaryOracle: deployOracle(), secondaryOracle: deployOracle() };
}

export type Contracts = ReturnType<typeof setScene>;
