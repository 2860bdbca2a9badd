import { xdr } from "@stellar/stellar-sdk";
import { type ContractEnv, ContractError, defineContract } from "../../../src/sandbox/index.js";
import { sc } from "../../support/ledgers.js";

export const text = (value: string) => xdr.ScVal.scvString(value);

function announce(env: ContractEnv, ...call: string[]): void {
  env.emit([sc.symbol("called")], sc.vec(...call.map(text)));
}

/**
 * Accepts a repeat, so only the runners stand between a window and a second call, and announces each call for the
 * checker. `draw` alone can refuse, which it does while the gate is shut.
 */
export const target = defineContract({
  errors: { Shut: 1 },
  functions: {
    tick: { run: (env) => announce(env, "tick") },
    bump: { inputs: { subject: "string" }, run: (env, subject: string) => announce(env, "bump", subject) },
    pay: {
      inputs: { subject: "string", label: "string" },
      run: (env, subject: string, label: string) => announce(env, "pay", subject, label),
    },
    draw: {
      inputs: { subject: "string" },
      run(env, subject: string) {
        if (env.get("shut")) throw new ContractError(1);
        announce(env, "draw", subject);
      },
    },
    set_shut: { inputs: { shut: "bool" }, run: (env, shut: boolean) => env.set("shut", shut) },
    is_shut: { output: "bool", run: (env) => env.get("shut") ?? false },
  },
});
